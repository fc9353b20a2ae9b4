"""Turns one file into records, each with the reader that recognises it."""

import gzip
import hashlib
import io
import shutil
import sqlite3
import stat
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from driftscan.ingest import har
from driftscan.ingest.discover import name_of
from driftscan.ingest.jsontext import Damage, json_values
from driftscan.ingest.reader import Database, Reader
from driftscan.ingest.record import Record
from driftscan.ingest.registry import READERS
from driftscan.model.scan import Problem

UNKNOWN_FILE = "not a LangGraph, OpenAI or MCP log that driftscan knows"
_SQLITE, _GZIP = b"SQLite format 3\0", b"\x1f\x8b"
_MAX_WRAPPING = 4
_MAX_EXPANDED_BYTES = 2**31


@dataclass
class Decoded:
    size: int = 0
    sha256: str = ""
    records: dict[Reader, list[Record]] = field(default_factory=lambda: defaultdict(list))
    problems: list[Problem] = field(default_factory=list)
    beside_damage: set[Record] = field(default_factory=set)  # their traces may have lost a record


def decode(path: Path) -> Decoded:
    decoded = Decoded()
    file = Record(None, name_of(path), "", decoded.problems)
    try:
        if not stat.S_ISREG(mode := path.stat().st_mode):
            raise OSError("the folder cannot be listed" if stat.S_ISDIR(mode) else "not a regular file")
        data = path.read_bytes()
        decoded.size, decoded.sha256 = len(data), hashlib.sha256(data).hexdigest()
        if data.startswith(_GZIP):
            data = _gunzip(data, file)
        if data.startswith(_SQLITE):
            _read_database(data, Path(f"{path}-wal"), file, decoded)
        else:
            _read_text(data, file, decoded)
    except (OSError, sqlite3.Error) as error:
        file.complain(f"cannot read: {getattr(error, 'strerror', None) or error}")
        decoded.beside_damage.update(*decoded.records.values())
    return decoded


def _gunzip(data: bytes, file: Record) -> bytes:
    """Return what can be unpacked, up to any damage."""
    unpacked = bytearray()
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while chunk := stream.read1(2**20):
                unpacked += chunk
                if len(unpacked) > _MAX_EXPANDED_BYTES:
                    raise OSError("it expands to more than 2 GiB")
    except (EOFError, zlib.error, gzip.BadGzipFile):
        file.complain("the gzip stream is cut or damaged, so its end was not read")
    return bytes(unpacked)


def _read_database(data: bytes, wal: Path, file: Record, decoded: Decoded) -> None:
    # SQLite writes beside any database that it opens, so it gets a copy.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        copy.write_bytes(data)
        with suppress(FileNotFoundError):
            shutil.copyfile(wal, f"{copy}-wal")
        with closing(sqlite3.connect(copy)) as database:
            database.text_factory = lambda raw: raw.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            for reader in READERS:
                if isinstance(reader.recognises, Database) and reader.recognises.tables <= tables:
                    records = decoded.records[reader]
                    for record in reader.recognises.rows(database, file):
                        records.append(record)
    if not decoded.records:
        file.complain(f"a SQLite database, but {UNKNOWN_FILE}")
    if decoded.problems:
        decoded.beside_damage.update(*decoded.records.values())


def _read_text(data: bytes, file: Record, decoded: Decoded) -> None:
    damage: list[Damage] = []
    previous: Record | None = None
    after_damage = False
    for item in json_values(data):
        if isinstance(item, Damage):
            damage.append(item)
            if not item.is_prose:
                after_damage = True
                decoded.beside_damage.update([previous] if previous is not None else [])
            continue
        record = Record(item.data, file.file, f"line {item.line}" if item.line else "$", decoded.problems)
        found = list(_recognised(record, _MAX_WRAPPING))
        if not found and record:
            damage.append(Damage(item.line, "a record of no known form", is_prose=True, data=item.data))
        for reader, previous in found:
            decoded.records[reader].append(previous)
            if after_damage:
                decoded.beside_damage.add(previous)
            after_damage = False
    if not decoded.records and damage and all(item.is_prose for item in damage):
        decoded.problems[:] = [Problem(file.file, "", UNKNOWN_FILE)]
        return
    if len(decoded.records) == 1:
        (only,) = decoded.records
        damage = [item for item in damage if not (item.is_prose and only.ignores(item.data))]
    decoded.problems += _as_problems(damage, file.file)


def _recognised(record: Record, depth: int) -> Iterator[tuple[Reader, Record]]:
    """Yield a record, or else the records that an array, an archive or an envelope holds."""
    for reader in READERS:
        if callable(reader.recognises) and reader.recognises(record.value):
            yield reader, record
            return
    if not depth:
        return
    if har.is_archive(record):
        for exchange in har.exchanges(record):
            yield from _recognised(exchange, 0)
        return
    for _, inner in record.fields():
        if isinstance(inner.value, dict | list):
            yield from _recognised(inner, depth - 1)
    elements = [(element, list(_recognised(element, depth - 1))) for element in record]
    if any(found for _, found in elements):
        for element, found in elements:
            yield from found
            if element and not found:
                element.complain("a record of no known form")


def _as_problems(damage: list[Damage], file: str) -> list[Problem]:
    """Report a stretch of damaged lines once."""
    stretches: list[list[Damage]] = []
    for item in sorted(damage, key=lambda item: item.line):
        if stretches and item.line <= stretches[-1][-1].line + 1:
            stretches[-1].append(item)
        else:
            stretches.append([item])
    return [
        Problem(
            file, f"line {first.line}" if first.line == last.line else f"lines {first.line}-{last.line}", first.cause
        )
        for first, last in ((stretch[0], stretch[-1]) for stretch in stretches)
    ]
