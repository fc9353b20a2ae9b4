"""The first map: files to fragments. Their records wait in a scratch file until they have been regrouped."""

import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec

from driftscan.ingest.decode import Decoded, decode
from driftscan.ingest.reader import Part, Reader
from driftscan.ingest.record import Record
from driftscan.model.scan import Fragment, Limits, Problem, Source


class Spilled(NamedTuple):
    path: str
    offset: int
    size: int
    locator: str  # of its first record

    def load(self) -> tuple[bool, list[tuple[str, Any]]]:
        """Return whether the fragment lay beside damage, and its records with their locators."""
        with Path(self.path).open("rb") as scratch:
            scratch.seek(self.offset)
            is_damaged, records = msgspec.json.decode(scratch.read(self.size))
        return is_damaged, records


class File(NamedTuple):
    name: str
    path: Path
    stamp: str


def read_files(files: list[File], scratch: str, limits: Limits) -> list[tuple[Source, list[Spilled]]]:
    """An archive gives a source for each file in it, under the archive's stamp."""
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as spill:
        return [_source(each, stamp, spill) for name, path, stamp in files for each in decode(name, path, limits)]


def _source(decoded: Decoded, stamp: str, spill: IO[bytes]) -> tuple[Source, list[Spilled]]:
    name, fragments, spilled = decoded.name, list[Fragment](), []
    for reader, part in _parts(decoded):
        is_damaged = reader.spans_records and not decoded.beside_damage.isdisjoint(part.records)
        data = msgspec.json.encode([is_damaged, [(record.locator, record.value) for record in part.records]])
        content = hashlib.sha256(data).hexdigest()[:20]
        fragments.append(Fragment(name, len(fragments), reader.form, content, sorted(part.offers), sorted(part.needs)))
        spilled.append(Spilled(spill.name, spill.tell(), len(data), part.records[0].locator))
        spill.write(data)
    # A file that could not be opened is tried again by the next scan.
    source = Source(name, stamp if decoded.sha256 else "", decoded.size, decoded.sha256, fragments, decoded.problems)
    return source, spilled


def failure(error: Exception) -> str:
    """Name an error without its text, which may quote the log and its secrets."""
    return f"its structure is not what this form should have ({type(error).__name__})"


def _parts(decoded: Decoded) -> Iterator[tuple[Reader, Part]]:
    for reader, records in decoded.records.items():
        parts = _split(reader, records, decoded.problems)
        if parts is None:  # find the records at fault, and keep the others
            sound = [record for record in records if _split(reader, [record], decoded.problems) is not None]
            decoded.beside_damage.update(sound)
            parts = _split(reader, sound, decoded.problems) if sound else None
        yield from ((reader, part) for part in parts or ())


def _split(reader: Reader, records: list[Record], problems: list[Problem]) -> list[Part] | None:
    try:
        return list(reader.split(records))
    except Exception as error:  # noqa: BLE001 - hostile input costs its own record, never the scan
        problems.append(Problem(records[0].file, records[0].locator if len(records) == 1 else "", failure(error)))
        return None
