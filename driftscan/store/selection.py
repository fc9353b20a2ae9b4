"""Chooses the traces that a report covers, and finds what an id names."""

from difflib import get_close_matches
from typing import NamedTuple

from driftscan.model.scan import Selection, UsageError
from driftscan.policy.catalog import shipped
from driftscan.store.database import Database

COVERED = "trace IN (FROM covered)"

# A trace with no times may lie in any period, and to leave it out could hide an incident.
_COVER = """
CREATE OR REPLACE TEMP TABLE covered AS
SELECT id FROM traces
WHERE (in_last_scan OR $all_scans) AND (started IS NOT NULL OR NOT $dated_only)
  AND coalesce(if($dated_only, started, ended) >= $since::TIMESTAMP, true)
  AND coalesce(started < $until::TIMESTAMP, true)
  AND (len($traces::VARCHAR[]) = 0 OR list_contains($traces::VARCHAR[], id))
  AND (len($agents::VARCHAR[]) = 0 OR list_has_any($agents::VARCHAR[], agents))
  AND (len($rules::VARCHAR[]) = 0 OR id IN (SELECT trace FROM findings WHERE list_contains($rules::VARCHAR[], rule)))
"""
_NAMED = """
FROM (SELECT id AS name, id AS trace, NULL AS fingerprint FROM traces
      UNION ALL SELECT fingerprint, trace, fingerprint FROM findings
      UNION ALL (SELECT DISTINCT ON (cause) cause, trace, fingerprint FROM findings
                 ORDER BY kind <> 'violation', time DESC, fingerprint))
WHERE starts_with(name, $1) ORDER BY name <> $1, name LIMIT 2
"""


class Named(NamedTuple):
    trace: str
    fingerprint: str | None


def cover(database: Database, selection: Selection) -> None:
    """Fill the table that `COVERED` reads."""
    lists = {name: list(getattr(selection, name)) for name in ("traces", "agents", "rules")}
    period = {name: getattr(selection, name) for name in ("since", "until", "all_scans", "dated_only")}
    database.execute(_COVER, lists | period)


def require_known(database: Database, selection: Selection) -> None:
    """A mistyped filter must not read as "no findings"."""
    agents = {agent for (agent,) in database.execute("SELECT DISTINCT agent FROM agents").fetchall()}
    rules = {rule for (rule,) in database.execute("SELECT DISTINCT rule FROM findings").fetchall()}
    rules |= {rule.id for rule in [*shipped().rules, *shipped().chains]}
    for kind, given, known in (("agent", selection.agents, agents), ("rule", selection.rules, rules)):
        for name in sorted(set(given) - known):
            near = "".join(f" Did you mean {each}?" for each in get_close_matches(name, known, n=1))
            raise UsageError(f"the store knows no {kind} {name}.{near}")


def named(database: Database, start: str) -> Named:
    """Find a trace, a finding, or a cause's worst finding, by its id or the start of it."""
    found = database.execute(_NAMED, [start]).fetchall()
    if not found:
        raise UsageError(f"the store holds no trace, finding or cause {start}")
    if len(found) > 1 and found[0][0] != start:
        raise UsageError(f"several ids start with {start}, such as {found[0][0]} and {found[1][0]}")
    return Named(*found[0][1:])
