"""Where records wait between the two maps: in a scratch file, or in the memory of a cluster."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from driftscan.model.scan import DriftscanError

Held = Mapping[str, bytes]  # the spills that are in memory, by name. The name of any other is its path


class Spilled(NamedTuple):
    spill: str
    offset: int
    size: int
    locator: str  # of its first record
    digest: str

    def load(self, held: Held) -> tuple[bool, list[tuple[str, Any]]]:
        """Return whether the fragment lay beside damage, and its records with their locators."""
        if self.spill in held:
            data = held[self.spill][self.offset : self.offset + self.size]
            if content_digest(data) != self.digest:  # a cluster makes a lost spill again from its files
                raise DriftscanError("a worker was lost, and a log has changed since it was read. Scan again.")
        else:
            with Path(self.spill).open("rb") as scratch:
                scratch.seek(self.offset)
                data = scratch.read(self.size)
        is_damaged, records = msgspec.json.decode(data)
        return is_damaged, records


def content_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
