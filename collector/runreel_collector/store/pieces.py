"""Large values as pieces named by their content, so that a resent history is stored once.

docs/storage.md defines the format. Where to cut is only this writer's choice: a reader joins
whatever it finds. But a log record's key is its digest, so its cuts must never change.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from msgspec import Raw
from msgspec.msgpack import Encoder, Ext, decode

from runreel_core.spans import Value

DIGEST_BYTES = 12
# MessagePack extension types.
PIECE = 1
JOINED_TEXT = 2

# Anything smaller costs more to refer to than to repeat.
_MIN_PIECE_SIZE = 128
# An engine unpacks thousands of rows to read one, so a long text must not be a single row.
MAX_PIECE_CHARS = 8192
UNBOUNDED = 2**40
# The end of an object in an array. No parser is needed, since cutting anywhere is lossless,
# and so this also finds arrays that are nested, escaped, indented or cut short.
_ELEMENT_END = re.compile(r"\}(?=\s{0,64}(?:\]|,\s{0,64}\{))")
_LOOKAHEAD_CHARS = 130

_KEY = re.compile(b"(?s).{1,%d}" % DIGEST_BYTES)

encode = Encoder().encode


def digest_of(packed: bytes) -> bytes:
    return sha256(packed).digest()[:DIGEST_BYTES]


def cut(text: str, start: int, max_chars: int) -> Iterator[str]:
    """Cuts depend only on what precedes them, so appending leaves the earlier pieces alone."""
    while True:
        end = start + max_chars
        # Finding one character is far quicker than the pattern's own search.
        brace = text.find("}", start + _MIN_PIECE_SIZE, end)
        if brace >= 0 and (boundary := _ELEMENT_END.search(text, brace, end + _LOOKAHEAD_CHARS)):
            end = min(end, boundary.end())
        if end >= len(text):
            break
        yield text[start:end]
        start = end
    yield text[start:]


class Opening(NamedTuple):
    """A text but for its final piece."""

    text: str
    digests: bytes
    # Those of the writer that cut it, among which are its own.
    pieces: Mapping[bytes, bytes]


_NO_OPENING = Opening("", b"", {})


class PieceWriter:
    """Adds to one trace's `pieces`. `openings` are the last by name, and may be shared."""

    def __init__(
        self, pieces: dict[bytes, bytes], openings: dict[str, Opening], max_chars: int
    ) -> None:
        self.pieces, self._max_chars = pieces, max_chars
        self._text_digests: dict[str, bytes] = {}
        self._openings = openings

    def piece(self, packed: bytes) -> Ext:
        return Ext(PIECE, self._keep(packed))

    def shrink(self, value: Value, name: str = "") -> object:
        """The value, ready to encode, with its large parts replaced by references."""
        if isinstance(value, str):
            return value if len(value) < _MIN_PIECE_SIZE else self._text(value, name)
        if isinstance(value, dict):
            return {
                key: item
                if type(item) is int or (type(item) is str and len(item) < _MIN_PIECE_SIZE)
                else self.shrink(item, key)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._shrink_element(item) for item in value]
        if isinstance(value, bytes) and len(value) >= _MIN_PIECE_SIZE:
            return self.piece(encode(value))
        return value

    def _text(self, text: str, name: str) -> Ext:
        """A history begins as the last one did, and so only the rest has to be cut."""
        opening, digests, pieces = self._openings.get(name, _NO_OPENING)
        # A log record's key is its digest, so the cuts must not depend on what came before.
        if not (text.startswith(opening) and _ELEMENT_END.match(text, len(opening) - 1)):
            opening, digests = "", b""
        elif digests and pieces is not self.pieces:
            # The earlier request may never be stored, so this one carries them too.
            self.pieces.update({key: pieces[key] for key in _KEY.findall(digests)})
        *whole, last = cut(text, len(opening), self._max_chars)
        if whole:
            digests += b"".join(map(self._keep_text, whole))
            self._openings[name] = Opening(text[: len(text) - len(last)], digests, self.pieces)
        return Ext(JOINED_TEXT, digests + self._keep_text(last))

    def _shrink_element(self, element: Value) -> object:
        if not isinstance(element, dict):
            return self.shrink(element)
        packed = encode(self.shrink(element))
        return self.piece(packed) if len(packed) >= _MIN_PIECE_SIZE else Raw(packed)

    def _keep_text(self, text: str) -> bytes:
        digest = self._text_digests.get(text)
        if digest is None:
            digest = self._text_digests[text] = self._keep(encode(text))
        return digest

    def _keep(self, packed: bytes) -> bytes:
        digest = digest_of(packed)
        self.pieces[digest] = packed
        return digest


class PieceReader:
    """Decodes one trace's records. Equal values come back as one shared object."""

    def __init__(self, pieces: Mapping[bytes, bytes]) -> None:
        self._pieces = pieces
        self._values: dict[bytes, Any] = {}
        self._texts: dict[bytes, str] = {}

    def decode(self, record: bytes) -> Any:
        # A decoder that was kept would be a cycle, and hold every text until a collection.
        return decode(record, ext_hook=self._expand)

    def used(self) -> dict[bytes, bytes]:
        """The pieces of the records that have been decoded."""
        return {digest: self._pieces[digest] for digest in self._values}

    def _expand(self, code: int, data: memoryview) -> Any:
        digests = bytes(data)
        if code == PIECE:
            return self._value(digests)
        if code != JOINED_TEXT:
            raise ValueError(f"unknown extension type {code}")
        if digests not in self._texts:
            keys, known = _KEY.findall(digests), self._values.get
            self._texts[digests] = "".join([known(key) or self._value(key) for key in keys])
        return self._texts[digests]

    def _value(self, digest: bytes) -> Any:
        if digest not in self._values:
            self._values[digest] = self.decode(self._pieces[digest])
        return self._values[digest]
