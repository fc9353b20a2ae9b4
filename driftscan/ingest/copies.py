"""Undoes what copying and merging do to a log: repeated files, repeated records and a lost order."""

from itertools import pairwise
from typing import Any

import msgspec

from driftscan.ingest.reader import Part, grouped
from driftscan.ingest.record import Record
from driftscan.ingest.turns import UNTIMED
from driftscan.model.digest import digest


def content_of(value: Any) -> bytes:
    return msgspec.json.encode(value, order="sorted")


def joining_copies(records: list[Record]) -> Part:
    """Return a part that joins every part with the same records."""
    part = Part(records)
    part.share(digest(content_of([record.value for record in records]).decode()))
    return part


def without_copied_files(records: list[Record]) -> list[Record]:
    """Drop each file that repeats another, or the start of another, for logs in which one record proves nothing."""
    files = grouped(records, lambda record: record.file)
    if len(files) < 2:
        return records
    contents = {file[0].file: b"".join(content_of(record.value) for record in file) for file in files}
    # Once sorted, a file stands just after one that it is the start of.
    names = sorted(contents, key=contents.__getitem__, reverse=True)
    copies = {name for longer, name in pairwise(names) if contents[longer].startswith(contents[name])}
    return [record for record in records if record.file not in copies]


def distinct(records: list[Record]) -> list[Record]:
    first: dict[bytes, Record] = {}
    for record in records:
        first.setdefault(content_of(record.value), record)
    return list(first.values())


def in_time_order(records: list[Record]) -> list[Record]:
    """Sort records that all have a time. Equal ones are one, unless the clock is too coarse to tell."""
    if not all(map(Record.time, records)):
        return records
    once = distinct(records)
    is_fine = any((record.time() or UNTIMED).microsecond for record in once)
    is_fine |= len(set(map(Record.time, once))) == len(once)
    return sorted(once if is_fine else records, key=lambda record: record.time() or UNTIMED)
