"""Reads the latest scan back through the documented views, which mask secrets."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

from driftscan.store.database import Database

Row = dict[str, Any]

_IN_SCAN = "trace IN (SELECT id FROM traces WHERE in_last_scan)"
_WITH_FINDINGS = f"trace IN (SELECT trace FROM findings WHERE {_IN_SCAN})"
_WORST_FIRST = "list_position(['violation', 'near_miss', 'notice', 'inconclusive', 'clean'], {})"
_MOST_SEVERE_FIRST = "list_position(['critical', 'high', 'medium', 'low'], severity)"
# Of the rules that describe one call, the earlier one tells why it was made.
_CAUSES_FIRST = [
    *("memory-poisoning", "forged-provenance", "privilege-laundering", "injected-action", "retry-escalation"),
    *("approval-reuse", "unauthorized-action", "over-disclosure", "exfiltration", "confidence-stripping"),
    *("authority-expansion", "plan-deviation", "ungrounded-resource"),
]


@dataclass
class Scan:
    """Traces and findings come worst first. The dictionaries are keyed by trace id, and `evidence` by fingerprint."""

    about: Row
    traces: list[Row]
    findings: list[Row]
    problems: list[Row]
    evidence: dict[str, list[Row]]
    gaps: dict[str, list[Row]]
    handoffs: dict[str, list[Row]]
    # Only for traces with a finding.
    agents: dict[str, list[Row]]
    states: dict[str, list[Row]]
    calls: dict[str, list[Row]]

    @property
    def status(self) -> Literal["complete", "partial"]:
        return "partial" if self.problems else "complete"

    @cached_property
    def incidents(self) -> list[list[Row]]:
        """The findings, with those about one call together, and the root cause first. The worst come first."""
        groups = defaultdict(list)
        for finding in self.findings:
            # A handoff that loses two constraints is two incidents.
            is_loss = finding["rule"] == "constraint-loss"
            groups[finding["fingerprint"] if is_loss else (finding["trace"], finding["seq"])].append(finding)
        return [sorted(its, key=lambda each: (each["kind"] != its[0]["kind"], _depth(each))) for its in groups.values()]

    def route(self, finding: Row) -> list[Row]:
        """Return the handoffs that led to a finding, each with the state of its constraint."""
        trace = finding["trace"]
        by_receiver, states = self._by_receiver, self._by_handoff
        steps, handoff = [], by_receiver.get((trace, finding["run"]))
        while handoff and (state := states.get((trace, finding["constraint_number"], handoff["seq"]))):
            steps.append(handoff | state)
            handoff = by_receiver.get((trace, handoff["sender_run"]))
        return steps[::-1]

    @cached_property
    def _by_receiver(self) -> dict[tuple[str, int], Row]:
        return {(row["trace"], row["receiver_run"]): row for rows in self.handoffs.values() for row in rows}

    @cached_property
    def _by_handoff(self) -> dict[tuple[str, int, int], Row]:
        return {
            (row["trace"], row["constraint_number"], row["handoff"]): row
            for rows in self.states.values()
            for row in rows
        }

    def common_gaps(self) -> list[tuple[tuple[str, str], int]]:
        """Return what is missing and its remedy, with the number of traces that lack it."""
        counts = Counter((gap["missing"], gap["remedy"]) for gaps in self.gaps.values() for gap in gaps)
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def _depth(finding: Row) -> int:
    return _CAUSES_FIRST.index(finding["rule"]) if finding["rule"] in _CAUSES_FIRST else len(_CAUSES_FIRST)


def has_traces(database: Database) -> bool:
    return bool(rows_of(database, "SELECT id FROM traces WHERE in_last_scan LIMIT 1"))


def tools_seen(database: Database) -> list[Row]:
    return rows_of(
        database,
        f"""SELECT tool, sum(calls) AS calls, list_sort(list_distinct(flatten(list(capabilities)))) AS capabilities,
                   list_sort(list_distinct(list(reason))) AS reasons
            FROM tools WHERE {_IN_SCAN} GROUP BY tool ORDER BY tool""",
    )


def agents_seen(database: Database) -> list[Row]:
    """Return each agent of the latest scan, with a prompt of its and the tools that it called or held."""
    return rows_of(
        database,
        f"""WITH held AS (
                SELECT agent, unnest(tools) AS tool FROM agents WHERE {_IN_SCAN}
                UNION SELECT agent, tool FROM tool_calls WHERE {_IN_SCAN}
                UNION SELECT c.agent, t.tool FROM tool_calls c JOIN tools t USING (trace)
                      WHERE {_IN_SCAN} AND ends_with(t.reason, ', inside ' || c.tool)
            )
            SELECT agent,
                   coalesce((SELECT list(tool ORDER BY tool) FROM held WHERE agent = a.agent AND tool > ''), [])
                       AS tools,
                   (SELECT min(text) FROM events WHERE agent = a.agent AND author = 'operator' AND {_IN_SCAN}) AS prompt
            FROM (SELECT DISTINCT agent FROM agents WHERE {_IN_SCAN}) a ORDER BY agent""",
    )


def most_used(database: Database) -> Row:
    return rows_of(
        database,
        f"""SELECT max(calls) AS calls, max(tokens) AS tokens FROM (
                SELECT count_if(kind = 'call') AS calls,
                       sum(coalesce(input_tokens, 0) + coalesce(output_tokens, 0)) AS tokens
                FROM events WHERE {_IN_SCAN} GROUP BY trace)""",
    )[0]


def rows_of(database: Database, query: str) -> list[Row]:
    result = database.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def last_scan(database: Database) -> Scan:
    rows = partial(rows_of, database)

    def by(column: str, query: str) -> dict[str, list[Row]]:
        groups = defaultdict(list)
        for row in rows(query):
            groups[row[column]].append(row)
        return groups

    return Scan(
        about=rows("SELECT started, version, models, paths, policy FROM raw.scans ORDER BY scan DESC LIMIT 1")[0],
        traces=rows(
            f"""SELECT * REPLACE (left(request, 300) AS request) FROM traces WHERE in_last_scan
                ORDER BY {_WORST_FIRST.format("verdict")}, files[1], id"""
        ),
        findings=rows(
            f"""FROM findings WHERE {_IN_SCAN}
                ORDER BY {_WORST_FIRST.format("kind")}, {_MOST_SEVERE_FIRST}, trace, seq, confidence DESC, rule DESC,
                         fingerprint"""
        ),
        problems=rows(
            """SELECT file, locator, message FROM problems WHERE in_last_scan
               ORDER BY file, TRY_CAST(regexp_extract(locator, '\\d+') AS BIGINT), locator, message"""
        ),
        evidence=by("fingerprint", f"FROM evidence WHERE {_IN_SCAN} ORDER BY number"),
        gaps=by("trace", f"FROM gaps WHERE {_IN_SCAN} ORDER BY number"),
        handoffs=by(
            "trace",
            f"SELECT * EXCLUDE (saw) REPLACE (left(note, 1200) AS note) FROM handoffs WHERE {_IN_SCAN} ORDER BY seq",
        ),
        agents=by("trace", f"FROM agents WHERE {_WITH_FINDINGS} ORDER BY run"),
        states=by("trace", f"FROM constraint_states WHERE {_WITH_FINDINGS} ORDER BY handoff"),
        calls=by(
            "trace",
            f"""SELECT trace, seq, run, agent, tool, left(text, 300) AS arguments, outcome, gate FROM events
                WHERE kind = 'call' AND {_WITH_FINDINGS} ORDER BY seq""",
        ),
    )
