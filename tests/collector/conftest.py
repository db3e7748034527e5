import os
from contextlib import closing

import pytest

from runreel_collector.episodes import reading
from runreel_collector.store.duck import DuckStore

# A query costs ClickHouse ten times as much, so the other users of `store` meet it only on request.
ALWAYS_ON_BOTH = ("test_store_contract.py", "test_store_parts.py", "test_store.py")


def pytest_generate_tests(metafunc):
    if "open_store" in metafunc.fixturenames:
        on_both = metafunc.definition.path.name in ALWAYS_ON_BOTH
        on_both |= bool(os.environ.get("RUNREEL_TEST_CLICKHOUSE"))
        metafunc.parametrize("open_store", ["duckdb", "clickhouse"][: 1 + on_both], indirect=True)


@pytest.fixture
def open_store(request, tmp_path):
    """Opens the same store again at each call."""
    if request.param == "duckdb":
        return lambda: closing(DuckStore(tmp_path / "data"))
    from runreel_collector.store.click import ClickStore

    address = request.getfixturevalue("clickhouse").address
    return lambda: closing(ClickStore(address))


@pytest.fixture
def store(open_store):
    with open_store() as opened:
        yield opened


@pytest.fixture
def assembled(monkeypatch):
    calls, assemble = [], reading.assemble
    monkeypatch.setattr(reading, "assemble", lambda *given: calls.append(1) or assemble(*given))
    return calls
