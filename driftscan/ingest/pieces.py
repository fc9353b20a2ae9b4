"""Cuts a large file of JSON Lines into pieces that can be read apart, so that no process need hold it all."""

from collections.abc import Iterator
from typing import IO, NamedTuple

import msgspec

from driftscan.model.scan import MB

SMALLEST_CUT = 16 * MB
_PIECE = 4 * MB
_LONGEST_LINE = 64 * MB
_MOST_TRIES = 100
_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Piece(NamedTuple):
    offset: int
    size: int
    lines_before: int


def pieces_of(stream: IO[bytes]) -> Iterator[Piece]:
    """Cut only between two lines that are each a whole object. So no record is cut, and no damage lies at a cut."""
    start = stream.tell()
    lines = lines_before = 0
    while data := stream.read(_PIECE):
        data += stream.readline(_LONGEST_LINE)
        lines += _line_breaks(data)
        was_whole = False
        for _ in range(_MOST_TRIES):
            end, line = stream.tell(), stream.readline(_LONGEST_LINE)
            is_whole = _is_object(line)
            if was_whole and is_whole:
                yield Piece(start, end - start, lines_before)
                start, lines_before = end, lines
            lines += _line_breaks(line)
            if start == end or not line:
                break
            was_whole = is_whole
    yield Piece(start, stream.tell() - start, lines_before)


def _line_breaks(data: bytes) -> int:
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


def _is_object(line: bytes) -> bool:
    try:
        return line.startswith(b"{") and line.endswith(b"\n") and bool(_OBJECT.decode(line))
    except (ValueError, msgspec.DecodeError, RecursionError):
        return False


class Window:
    """A stream that ends after some bytes."""

    def __init__(self, stream: IO[bytes], piece: Piece) -> None:
        self._stream, self._left = stream, piece.size
        stream.seek(piece.offset)

    def read(self, size: int, /) -> bytes:
        return self._taken(self._stream.read(min(size, self._left)))

    def readline(self, size: int, /) -> bytes:
        return self._taken(self._stream.readline(min(size, self._left)))

    def _taken(self, data: bytes) -> bytes:
        self._left -= len(data)
        return data
