"""The order of steps behind `stats`, `diff` and `replay`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from driftscan.fleet import changes, rates
from driftscan.fleet.advice import advised
from driftscan.ingest.integrity import Recorded, holder_of, states
from driftscan.model.scan import STORE, Selection, UsageError
from driftscan.pipeline import Options, scanned_aside, scanned_or_stored
from driftscan.policy.loading import load_policy
from driftscan.store import fleet
from driftscan.store.database import Database
from driftscan.store.queries import Row, in_scan_period, sources_behind
from driftscan.store.scan import about
from driftscan.store.selection import cover
from driftscan.work.survey import survey


class Scope(NamedTuple):
    """Some logs or a folder with a scan, or else the scan in `out`, and a part of it."""

    paths: list[str]
    out: Path
    selection: Selection


def stats(scope: Scope, options: Options) -> Row:
    with _covered(scope, options) as database:
        return survey(database)


def replay(scope: Scope, draft: Path | None, options: Options) -> Row:
    policy = load_policy(draft) if draft else None
    with _covered(scope, options) as database:
        replayed = advised(fleet.replay(database))
        if policy is None:
            return replayed
        scanned = about(database)
        folder = Path(scope.paths[0]) if scope.paths else scope.out
        store = folder / STORE if (folder / STORE).is_file() else None
        sources = [Recorded(each["file"], each["size"], each["sha256"]) for each in sources_behind(database)]
        for file, state in states(sources).items():
            if state in ("altered", "missing"):
                raise UsageError(f"a draft policy is tried on the logs themselves, and {file} is {state}. Scan again.")
        logs = sorted({holder_of(source.file) or source.file for source in sources})
        # The copy of the store keeps each trace's id, and the models' replies.
        with scanned_aside(logs, policy, replace(options, use_models=scanned["models"] == "used"), store) as tried:
            denials = json.dumps(fleet.policy_denials(tried))
        return replayed | {"policy": fleet.replay_denials(database, denials)}


def diff(before: Scope, after: Scope, options: Options) -> Row:
    sides = []
    for name, scope in (("first", before), ("second", after)):
        with _covered(scope, options) as database:
            sides.append((fleet.counts(database), fleet.history(database)))
        if not sides[-1][0].groups:
            raise UsageError(f"the {name} side holds no trace, so there is nothing to compare")
    (old, old_history), (new, new_history) = sides
    known, (was, now) = {cause["cause"] for cause in old.causes}, map(rates.stats, (old, new))
    found = {
        "rates": rates.compared(was, now),
        "changes": changes.between(old_history, new_history),
        "new_causes": [cause | {"regression": True} for cause in new.causes if cause["cause"] not in known],
    }
    regressions = sum(each["regression"] for its in found.values() for each in its)
    return {"traces": {"before": was["traces"], "after": now["traces"]}, "regressions": regressions, **found}


@contextmanager
def _covered(scope: Scope, options: Options) -> Iterator[Database]:
    with scanned_or_stored(scope.paths, scope.out, options) as database:
        cover(database, in_scan_period(database, scope.selection))
        yield database
