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
    needs_whole: bool = False  # the piece has changed, could not be had, or holds a form that cannot be cut


def plan_files(files: list[File], limits: Limits) -> list[tuple[File, Plan | None]]:
    return [(file, plan(file.name, file.location, limits)) for file in files]


def read_files(readings: list[Reading], spill: IO[bytes], name: str, limits: Limits) -> list[Read]:
    """Write records to the spill of this `name`. The files in an archive get the archive's stamp."""
    found = []
    for file, piece in readings:
        if not piece:
            found += [_read(each, file.stamp, spill, name) for each in decode(file.name, file.location, limits)]
            continue
        decoded = decode_piece(file.name, file.location, piece, limits)
        if decoded and all(reader.is_divisible for reader in decoded.records):
            found.append(_read(decoded, file.stamp, spill, name))
        else:
            found.append(Read(Source(file.name, "", 0, "", [], []), [], needs_whole=True))
    return found


def _read(decoded: Decoded, stamp: str, spill: IO[bytes], spill_name: str) -> Read:
    name, fragments, spilled = decoded.name, list[Fragment](), []
    # A file that could not be opened is tried again by the next scan.
    source = Source(
        name, "" if decoded.is_unopened else stamp, decoded.size, decoded.sha256, fragments, decoded.problems
    )
    parts = list(_parts(decoded))
    # A reader may hand on copies of its records, so they are told by their place.
    damaged = {_place(record.locator) for record in decoded.beside_damage}
    for reader, part in parts:
        if decoded.is_piece and part.kin is not None:
            part.share(digest(name, part.kin))
        is_damaged = reader.spans_records and any(_place(each.locator) in damaged for each in part.records if damaged)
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
        known = len(decoded.problems)
        parts = _split(reader, records, decoded.problems)
        if faulty := {_place(problem.locator) for problem in decoded.problems[known:]}:
            places = (number for number, record in enumerate(records) if _place(record.locator) in faulty)
            decoded.beside_damage.update(*(records[max(number - 1, 0) : number + 2] for number in places))
        if parts is None:  # find the records at fault, and keep the others
            sound = [record for record in records if _split(reader, [record], decoded.problems) is not None]
            decoded.beside_damage.update(sound)
            parts = _split(reader, sound, decoded.problems) if sound else None
        yield from ((reader, part) for part in parts or ())


def _place(locator: str) -> str:
    """Return the line or row of a locator. In a file that is one document, all is one place."""
    return locator.partition("$")[0].removesuffix(", ")


def _split(reader: Reader, records: list[Record], problems: list[Problem]) -> list[Part] | None:
    try:
        return list(reader.split(records))
    except Exception as error:  # noqa: BLE001 - hostile input costs its own record, never the scan
        problems.append(Problem(records[0].file, records[0].locator if len(records) == 1 else "", failure(error)))
        return None
