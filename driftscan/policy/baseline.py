"""The findings that someone has accepted: a sorted file of JSON Lines, one acceptance to a line."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Literal

import msgspec

from driftscan.model.scan import UsageError

_HEADER = b'{"driftscan_baseline": 1}'


class Acceptance(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    accepts: Literal["cause", "finding"]
    id: str  # the cause, or the fingerprint
    kind: Literal["violation", "near_miss"]  # the worst that it covers
    reason: str
    expires: date | None = None  # the last day on which it holds
    about: str = ""  # for whoever reviews the file


class Baseline:
    def __init__(self, acceptances: Iterable[Acceptance] = ()) -> None:
        self._by_id = {(each.accepts, each.id): each for each in acceptances}

    def add(self, acceptance: Acceptance) -> None:
        self._by_id[acceptance.accepts, acceptance.id] = acceptance

    def covering(self, fingerprint: str, cause: str, kind: str, today: date) -> Acceptance | None:
        found = filter(None, [self._by_id.get(("finding", fingerprint)), self._by_id.get(("cause", cause))])
        valid = (each for each in found if today <= (each.expires or today))
        return next((each for each in valid if kind != "violation" or each.kind == kind), None)

    def as_text(self) -> bytes:
        lines = (msgspec.json.format(msgspec.json.encode(self._by_id[key]), indent=0) for key in sorted(self._by_id))
        return b"\n".join([_HEADER, *lines, b""])


def load_baseline(path: Path) -> Baseline:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", None) or "it is not UTF-8"
        raise UsageError(f"cannot read the baseline {path}: {cause}. driftscan baseline writes one.") from error
    acceptances = []
    for number, line in enumerate(lines, start=1):
        try:
            entry = msgspec.json.decode(line) if line.strip() else None
            if isinstance(entry, dict) and "driftscan_baseline" in entry:
                if entry != msgspec.json.decode(_HEADER):
                    raise UsageError(f"{path} was written by a newer driftscan. Upgrade to read it.")
            elif entry is not None:
                acceptances.append(msgspec.convert(entry, Acceptance))
        except (msgspec.DecodeError, RecursionError) as error:
            raise UsageError(f"{path}, line {number}: {error}") from error
    return Baseline(acceptances)
