"""Cuts a large file of JSON Lines into pieces that can be read apart, so that no process need hold it all."""

from collections.abc import Callable, Iterator
from typing import IO, NamedTuple
from zlib import crc32

import msgspec

from driftscan.model.scan import MB

SMALLEST_CUT = 16 * MB
OPENINGS = (b"{", b"[")
_PIECE = 4 * MB
_LONGEST_LINE = 64 * MB
_MOST_TRIES = 100
_RECORD = msgspec.json.Decoder(dict[str, msgspec.Raw] | list[msgspec.Raw])


class Piece(NamedTuple):
    offset: int
    size: int
    lines_before: int
    checksum: int  # tells whether the file still holds what was measured


def pieces_of(stream: IO[bytes], seen: Callable[[bytes], object] = len) -> Iterator[Piece]:
    """Cut only between two lines that are each a whole record. So none is cut, and no damage lies at a cut."""
    piece, lines = Piece(stream.tell(), 0, 0, 0), 0
    for data, starts_piece in _stretches(stream):
        if starts_piece:
            yield piece
            piece = Piece(piece.offset + piece.size, 0, lines, 0)
        piece = piece._replace(size=piece.size + len(data), checksum=crc32(data, piece.checksum))
        lines += _line_breaks(data)
        seen(data)
    yield piece


def _stretches(stream: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    while data := stream.read(_PIECE):
        yield data + stream.readline(_LONGEST_LINE), False
        was_whole = False
        for _ in range(_MOST_TRIES):
            line = stream.readline(_LONGEST_LINE)
            is_whole = _is_whole(line)
            yield line, was_whole and is_whole
            if not line or (was_whole and is_whole):
                break
            was_whole = is_whole or (was_whole and line.isspace())


def _line_breaks(data: bytes) -> int:
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


def _is_whole(line: bytes) -> bool:
    try:
        return line.startswith(OPENINGS) and line.endswith(b"\n") and bool(_RECORD.decode(line))
    except (ValueError, msgspec.DecodeError, RecursionError):
        return False


class Window:
    """A stream that ends after some bytes."""

    def __init__(self, stream: IO[bytes], piece: Piece) -> None:
        self._stream, self._piece = stream, piece
        self._left, self._checksum = piece.size, 0
        stream.seek(piece.offset)

    @property
    def was_as_measured(self) -> bool:
        """Ask once it has been read to its end."""
        return not self._left and self._checksum == self._piece.checksum

    def read(self, size: int, /) -> bytes:
        return self._taken(self._stream.read(min(size, self._left)))

    def readline(self, size: int, /) -> bytes:
        return self._taken(self._stream.readline(min(size, self._left)))

    def _taken(self, data: bytes) -> bytes:
        self._left, self._checksum = self._left - len(data), crc32(data, self._checksum)
        return data
