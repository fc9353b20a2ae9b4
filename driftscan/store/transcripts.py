"""Chooses the traces and the events that a report shows around its evidence, so that its cost has a bound."""

import json
from collections import Counter

from driftscan.store.database import Database
from driftscan.store.queries import Row

MOST_TRACES = 200
MOST_EVENTS = 300  # of one trace. Evidence is kept beyond it
MOST_CHARACTERS = 2000  # of one event
_CHOSEN = "trace IN (SELECT trace FROM chosen)"


def choose(findings: list[Row]) -> list[str]:
    """Return the traces that get a transcript: alarms before notices, and one of every cause before a second of any."""
    seen, ranks = Counter[str](), dict[str, tuple[bool, bool, int]]()
    for finding in findings:
        rank = finding["kind"] == "notice", bool(finding.get("accepted")), seen[finding["cause"]]
        ranks[finding["trace"]] = min(rank, ranks.get(finding["trace"], rank))
        seen[finding["cause"]] += 1
    return sorted(ranks, key=ranks.__getitem__)[:MOST_TRACES]


def events(database: Database, cited: dict[str, set[int]]) -> list[Row]:
    """Return the cited events with their replies, and then whatever best explains them."""
    return _ask(
        database,
        [{"trace": trace, "seq": seq} for trace, its in cited.items() for seq in its],
        f"""WITH outline AS (
                SELECT trace, seq, kind, author,
                       (trace, seq) IN (FROM chosen) OR coalesce((trace, replies_to) IN (FROM chosen), false) AS cited
                FROM events WHERE {_CHOSEN}
            ),
            placed AS (
                SELECT *, least(seq + 1, max(seq) OVER (PARTITION BY trace) - seq,
                                seq - max(if(cited, seq, NULL)) OVER (PARTITION BY trace ORDER BY seq),
                                min(if(cited, seq, NULL)) OVER (PARTITION BY trace ORDER BY seq DESC) - seq) AS distance
                FROM outline
            ),
            kept AS (
                SELECT trace, seq FROM placed
                QUALIFY cited OR distance = 0 OR {MOST_EVENTS} >= row_number() OVER (
                    PARTITION BY trace
                    ORDER BY NOT cited, distance > 3, author IS DISTINCT FROM 'user',
                             kind NOT IN ('handoff', 'pause', 'answer'), distance, seq)
            )
            SELECT trace, seq, run, agent, kind, role, author, time, left(text, {MOST_CHARACTERS}) AS text,
                   length(text) AS length, tool, outcome, gate, replies_to, model, file, locator
            FROM events SEMI JOIN kept USING (trace, seq) ORDER BY seq""",
    )


def tools(database: Database, traces: list[str]) -> list[Row]:
    return _ask(
        database,
        [{"trace": trace} for trace in traces],
        f"""SELECT trace, tool, sum(calls) AS calls,
                   list_sort(list_distinct(flatten(list(capabilities)))) AS capabilities
            FROM tools WHERE {_CHOSEN} GROUP BY ALL ORDER BY calls DESC, tool""",
    )


def _ask(database: Database, chosen: list[Row], query: str) -> list[Row]:
    """Run a query that reads a table `chosen`. It is bound as JSON, since DuckDB binds a Python list slowly."""
    table = """SELECT unnest(from_json(?, '[{"trace": "VARCHAR", "seq": "INTEGER"}]'), recursive := true)"""
    result = database.execute(f"WITH chosen AS ({table}) FROM ({query})", [json.dumps(chosen)])
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
