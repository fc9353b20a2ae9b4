"""The first map: files to fragments. Their records wait in a spill until they have been regrouped."""

from collections.abc import Iterator
from typing import IO, NamedTuple

import msgspec

from driftscan.ingest.decode import Decoded, Plan, decode, decode_piece, plan
from driftscan.ingest.discover import File
from driftscan.ingest.pieces import Piece
from driftscan.ingest.reader import Part, Reader
from driftscan.ingest.record import Record
from driftscan.model.digest import digest
from driftscan.model.scan import Fragment, Limits, Problem, Source
from driftscan.work.spills import Spilled, content_digest


class Reading(NamedTuple):
    """A file to read, or one piece of it."""

    file: File
    piece: Piece | None = None

    @property
    def size(self) -> int:
        return (self.piece or self.file).size


class Read(NamedTuple):
    """A file, a file of an archive, or a piece of either."""

    source: Source
    spilled: list[Spilled]  # one for each fragment
    needs_whole: bool = False  # the piece holds a form that cannot be read in pieces


def plan_files(files: list[File], limits: Limits) -> list[tuple[File, Plan | None]]:
    return [(file, plan(file.name, file.location, limits)) for file in files]


def read_files(readings: list[Reading], spill: IO[bytes], name: str, limits: Limits) -> list[Read]:
    """Write records to the spill of this `name`. The files in an archive get the archive's stamp."""
    found = []
    for file, piece in readings:
        decoded = (
            [decode_piece(file.name, file.location, piece, limits)]
            if piece
            else decode(file.name, file.location, limits)
        )
        found += [_read(each, file.stamp, spill, name) for each in decoded]
    return found


def _read(decoded: Decoded, stamp: str, spill: IO[bytes], spill_name: str) -> Read:
    name, fragments, spilled = decoded.name, list[Fragment](), []
    # A file that could not be opened is tried again by the next scan.
    source = Source(
        name, "" if decoded.is_unopened else stamp, decoded.size, decoded.sha256, fragments, decoded.problems
    )
    if decoded.is_piece and not all(reader.is_divisible for reader in decoded.records):
        return Read(source, [], needs_whole=True)
    for reader, part in _parts(decoded):
        if decoded.is_piece and part.kin is not None:
            part.share(digest(name, part.kin))
        is_damaged = reader.spans_records and not decoded.beside_damage.isdisjoint(part.records)
        data = msgspec.json.encode([is_damaged, [(record.locator, record.value) for record in part.records]])
        content = content_digest(data)
        fragments.append(Fragment(name, len(fragments), reader.form, content, sorted(part.offers), sorted(part.needs)))
        spilled.append(Spilled(spill_name, spill.tell(), len(data), part.records[0].locator, content))
        spill.write(data)
    return Read(source, spilled)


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
