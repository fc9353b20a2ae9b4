"""Compares source files with the size and digest that they had when they were read."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Literal, NamedTuple

from driftscan.ingest import remote
from driftscan.ingest.containers import RefusedError, Unpacker
from driftscan.model.scan import MB, Limits

State = Literal["unchanged", "appended to", "altered", "missing"]


class Recorded(NamedTuple):
    file: str
    size: int
    sha256: str


def states(sources: list[Recorded]) -> dict[str, State]:
    """A file that cannot be read counts as missing."""
    by_holder: dict[str | None, dict[str, Recorded]] = defaultdict(dict)
    for source in sources:
        by_holder[holder_of(source.file)][source.file] = source
    found = dict(state for holder, its in by_holder.items() if holder for state in _states_in(holder, its))
    return {source.file: found.get(source.file, "missing") for source in sources}


def holder_of(file: str) -> str | None:
    """Return a source's file, or the archive that it lies in, if that is still there."""
    while file and not _is_file(file):
        file = file.rpartition("/")[0]
    return file or None


def _is_file(location: str) -> bool:
    if remote.is_url(location):
        return remote.is_file(location)
    try:
        return Path(location).is_absolute() and Path(location).is_file()
    except OSError:
        return False


def _states_in(name: str, sources: dict[str, Recorded]) -> Iterator[tuple[str, State]]:
    try:
        with remote.opened(name) as file:
            if name in sources:
                yield name, _compare(file, sources[name])
            file.seek(0)
            for member in Unpacker(file, Limits()).members(name) if sources.keys() - {name} else ():
                if member.stream and member.name != name and member.name in sources:
                    yield member.name, _compare(member.stream, sources[member.name])
    except (OSError, RefusedError):
        return


def _compare(stream: IO[bytes], source: Recorded) -> State:
    content, left = hashlib.sha256(), source.size
    while chunk := stream.read(min(left, MB)):
        content.update(chunk)
        left -= len(chunk)
    if content.hexdigest() != source.sha256:
        return "altered"
    return "appended to" if stream.read(1) else "unchanged"
