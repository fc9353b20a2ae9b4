"""Takes files out of their compression and archives, without writing any to the place that it names."""

import bz2
import gzip
import lzma
import posixpath
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from driftscan.ingest.discover import is_sidecar, printable
from driftscan.model.scan import MB, Limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_BROKEN = (EOFError, OSError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zstd.ZstdError)
_BROKEN_ARCHIVE = (*_BROKEN, tarfile.TarError, zipfile.BadZipFile)
_MOST_LAYERS = 4
_ALWAYS_ALLOWED = 256 * MB
_MEMBER_COST = 4096  # so that a mass of empty members counts as expansion
_IN_MEMORY = 16 * MB


class RefusedError(Exception):
    """A file is past a limit."""


class Member(NamedTuple):
    name: str
    stream: IO[bytes] | None  # None if nothing of it can be read
    damage: str | None = None


class Unpacker:
    """Opens one file, and counts all that comes out of it."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._file, self._limits = file, limits
        self._unpacked = 0

    def members(self, name: str) -> Iterator[Member]:
        """Each stream lasts until the next member is asked for."""
        return self._open(Member(name, self._file), _MOST_LAYERS)

    def count(self, size: int, packed: int | None = None) -> None:
        self._unpacked += size
        if self._unpacked > max(_ALWAYS_ALLOWED, self._limits.expansion * (packed or self._file.tell())):
            raise RefusedError(f"it expands more than {self._limits.expansion} times; see --max-expansion")

    def _open(self, member: Member, layers: int) -> Iterator[Member]:
        name, stream, damage = member
        head = peek(stream, 262) if stream else b""
        decompress = next((opener for magic, opener in _COMPRESSIONS.items() if head.startswith(magic)), None)
        entries = _zip_entries if head.startswith(b"PK\3\4") else _tar_entries if head[257:] == b"ustar" else None
        if not stream or not (decompress or entries):
            yield member
        elif not layers:
            yield Member(name, None, f"it is packed in more than {_MOST_LAYERS} layers")
        elif entries:
            yield from self._archive(member, entries(stream), layers)
        elif decompress:
            with self._copy(name, lambda: decompress(stream)) as inner:
                yield from self._open(inner._replace(damage=damage or inner.damage), layers - 1)

    def _archive(self, archive: Member, entries: Iterator["_Entry"], layers: int) -> Iterator[Member]:
        damage, taken = archive.damage, set[str]()
        try:
            for path, opener in entries:
                self.count(_MEMBER_COST)
                name = archive.name + posixpath.normpath(f"/{printable(path).lstrip('/')}")
                if not any(map(is_sidecar, path.split("/"))):
                    name += f" ({len(taken)})" if name in taken else ""
                    taken.add(name)
                    with self._copy(name, opener) as inner:
                        yield from self._open(inner, layers - 1)
        except _BROKEN_ARCHIVE:
            damage = "the archive is cut or damaged, so some of its files were not read"
        yield Member(archive.name, None, damage)

    @contextmanager
    def _copy(self, name: str, opener: Callable[[], Any]) -> Iterator[Member]:
        """Unpack up to any damage."""
        with SpooledTemporaryFile(_IN_MEMORY) as copy:
            damage = None
            try:
                with opener() as packed:
                    while chunk := packed.read1(MB):
                        self.count(len(chunk))
                        copy.write(chunk)
            except _BROKEN_ARCHIVE:
                damage = "the packed data is cut, damaged or encrypted, so its end was not read"
            copy.seek(0)
            yield Member(name, copy, damage)


_Entry = tuple[str, Callable[[], Any]]  # a path in an archive, and what opens it


def peek(stream: IO[bytes], size: int) -> bytes:
    head = stream.read(size)
    stream.seek(0)
    return head


def _zip_entries(stream: IO[bytes]) -> Iterator[_Entry]:
    with zipfile.ZipFile(stream) as archive:
        for entry in sorted(archive.infolist(), key=lambda entry: entry.header_offset):
            if not entry.is_dir():
                yield entry.filename, partial(archive.open, entry)


def _tar_entries(stream: IO[bytes]) -> Iterator[_Entry]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        yield from ((entry.name, partial(archive.extractfile, entry)) for entry in archive if entry.isfile())
        # The library takes a damaged header for the end, where a whole archive has zeros.
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError
