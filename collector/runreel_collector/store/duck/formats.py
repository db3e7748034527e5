"""The tables of each stored format. The steps that upgrade an old store also make a new one."""

_ROWS = """(
    trace_id VARCHAR NOT NULL, revision BIGINT NOT NULL, position INTEGER NOT NULL,
    key BLOB NOT NULL, time_ns UBIGINT NOT NULL, record BLOB NOT NULL USING COMPRESSION zstd
)"""
_FORMAT_1 = f"""
CREATE TABLE db.meta (name VARCHAR NOT NULL, value VARCHAR NOT NULL);
INSERT INTO db.meta VALUES ('format_version', '1');
CREATE TABLE db.traces (
    trace_id VARCHAR NOT NULL, first_revision BIGINT NOT NULL, revision BIGINT NOT NULL,
    received_ns BIGINT NOT NULL, span_count BIGINT NOT NULL
);
CREATE TABLE db.spans {_ROWS};
CREATE TABLE db.logs {_ROWS};
CREATE TABLE db.pieces (
    trace_id VARCHAR NOT NULL, revision BIGINT NOT NULL,
    key BLOB NOT NULL, record BLOB NOT NULL USING COMPRESSION zstd
);
"""
_FORMAT_2 = """
CREATE TABLE db.notes (
    note_id VARCHAR NOT NULL, trace_id VARCHAR NOT NULL, anchor VARCHAR NOT NULL,
    text VARCHAR NOT NULL, created_ns BIGINT NOT NULL, edited_ns BIGINT
);
CREATE TABLE db.verdicts (
    trace_id VARCHAR NOT NULL, verdict VARCHAR NOT NULL, set_ns BIGINT NOT NULL
);
CREATE TABLE db.reviews (trace_id VARCHAR NOT NULL, revision BIGINT NOT NULL);
CREATE TABLE db.alert_rules (rule VARCHAR NOT NULL, since_ns BIGINT NOT NULL);
CREATE TABLE db.alert_checks (
    rule VARCHAR NOT NULL, trace_id VARCHAR NOT NULL, revision BIGINT NOT NULL,
    received_ns BIGINT NOT NULL, again_ns BIGINT
);
CREATE TABLE db.alert_memory (
    rule VARCHAR NOT NULL, agent VARCHAR NOT NULL, item VARCHAR NOT NULL, trace_id VARCHAR NOT NULL
);
CREATE TABLE db.alerts (
    rule VARCHAR NOT NULL, trace_id VARCHAR NOT NULL, state VARCHAR NOT NULL, body VARCHAR,
    raised_ns BIGINT NOT NULL, due_ns BIGINT NOT NULL, attempts INTEGER NOT NULL
);
"""
_FORMAT_3 = """
CREATE TABLE db.seals (
    trace_id VARCHAR NOT NULL, revision BIGINT NOT NULL, sealed_ns BIGINT NOT NULL,
    record BLOB NOT NULL USING COMPRESSION zstd
);
CREATE TABLE db.pins (trace_id VARCHAR NOT NULL, pinned_ns BIGINT NOT NULL);
CREATE TABLE db.deletions (
    deleted_ns BIGINT NOT NULL, reason VARCHAR NOT NULL, episode_count BIGINT NOT NULL,
    span_count BIGINT NOT NULL, first_ns BIGINT NOT NULL, last_ns BIGINT NOT NULL,
    revision BIGINT NOT NULL
);
"""
_FORMAT_4 = """
CREATE TABLE db.loans (
    trace_id VARCHAR NOT NULL, revision BIGINT NOT NULL, sources BIGINT[] NOT NULL,
    keys VARCHAR NOT NULL USING COMPRESSION zstd, size_bytes BIGINT NOT NULL
);
DROP TABLE IF EXISTS db.texts;
DELETE FROM db.meta WHERE name = 'index_version';
"""
_STEPS = (_FORMAT_1, _FORMAT_2, _FORMAT_3, _FORMAT_4)

FORMAT_VERSION = len(_STEPS)


def definition_of(version: int) -> str:
    return "".join(_STEPS[:version])


def upgrade_from(version: int) -> str:
    """One transaction, so that a crash leaves the older format whole. An empty file is 0."""
    mark = f"UPDATE db.meta SET value = '{FORMAT_VERSION}' WHERE name = 'format_version';"
    return f"BEGIN; {''.join(_STEPS[version:])} {mark} COMMIT;"
