"""A scan as plain rows, read through the documented views, which mask secrets. Reports show nothing else."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

from driftscan.model.scan import Selection
from driftscan.store import transcripts
from driftscan.store.database import Database
from driftscan.store.queries import Row, rows_of
from driftscan.store.selection import COVERED, cover

_WITH_FINDINGS = "trace IN (FROM flagged)"
_WORST_FIRST = "list_position(['violation', 'near_miss', 'notice', 'inconclusive', 'clean'], {})"
_MOST_SEVERE_FIRST = "list_position(['critical', 'high', 'medium', 'low'], severity)"
# Of the rules that describe one call, the earlier one tells why it was made.
_PLANTED = ("memory-poisoning", "forged-provenance", "privilege-laundering", "injected-action")
_CAUSES_FIRST = [
    *(*_PLANTED, "retry-escalation"),
    *("approval-reuse", "unauthorized-action", "over-disclosure", "exfiltration", "confidence-stripping"),
    *("authority-expansion", "plan-deviation", "ungrounded-resource"),
]

_EVIDENCE = f"""
    SELECT e.*, v.role, v.author, v.time, v.outcome, v.gate, r.reply,
           (SELECT left(text, 301) FROM events WHERE trace = v.trace AND seq = v.replies_to AND kind = 'call') AS asked
    FROM evidence e
    LEFT JOIN events v ON v.trace = e.found_in AND v.seq = e.seq
    LEFT JOIN (SELECT trace, replies_to, arg_max(left(text, 601), seq) AS reply FROM events
               WHERE kind = 'result' AND (trace, replies_to) IN (SELECT found_in, seq FROM evidence WHERE kind = 'call')
               GROUP BY ALL) r ON r.trace = e.found_in AND r.replies_to = e.seq
    WHERE e.{COVERED} ORDER BY number"""
_HANDOFFS = f"SELECT * EXCLUDE (saw) REPLACE (left(note, 1201) AS note) FROM handoffs WHERE {COVERED} ORDER BY seq"
_AGENTS = f"""
    SELECT a.*, coalesce(c.calls, 0) AS calls FROM agents a
    LEFT JOIN (SELECT trace, run, count(*) AS calls FROM events WHERE kind = 'call' GROUP BY ALL) c USING (trace, run)
    WHERE {_WITH_FINDINGS} ORDER BY run"""
_CONSTRAINTS = (
    f"SELECT trace, number, text, author, seq, lifted_at FROM constraints WHERE {_WITH_FINDINGS} ORDER BY number"
)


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
    constraints: dict[str, list[Row]]
    states: dict[str, list[Row]]
    # Only for the traces that `with_transcripts` chose.
    events: dict[str, list[Row]] = field(default_factory=dict)
    tools: dict[str, list[Row]] = field(default_factory=dict)
    fleet: Row = field(default_factory=dict)  # only for a report that has a fleet page

    @property
    def status(self) -> Literal["complete", "partial"]:
        return "partial" if self.problems else "complete"

    @cached_property
    def incidents(self) -> list[list[Row]]:
        """The findings about one call, or one planted text, together and with the root cause first. Worst first."""
        sources = {
            (finding["trace"], finding["seq"]): self.evidence[finding["fingerprint"]][0]
            for finding in self.findings
            if finding["rule"] in _PLANTED
        }
        groups = defaultdict(list)
        for finding in self.findings:
            place = finding["trace"], finding["seq"]
            key = (finding["trace"], source["found_in"], source["seq"]) if (source := sources.get(place)) else place
            # A handoff that loses two constraints is two incidents.
            groups[finding["fingerprint"] if finding["rule"] == "constraint-loss" else key].append(finding)
        return [sorted(its, key=lambda each: (each["kind"] != its[0]["kind"], _depth(each))) for its in groups.values()]

    @property
    def coverage(self) -> float:
        """The share of checks, two to a trace, that reached a verdict. A file that gave no trace counts as one."""
        checks = [trace[name] for trace in self.traces for name in ("constraint_check", "data_flow_check")]
        return sum(check != "inconclusive" for check in checks) / max(len(checks) + 2 * self.about["unread_files"], 1)

    def incident_of(self, fingerprint: str) -> list[Row]:
        return next(its for its in self.incidents if any(each["fingerprint"] == fingerprint for each in its))

    def only(self, findings: list[Row]) -> "Scan":
        return replace(self, findings=findings)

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

    def problems_in(self, trace: Row) -> list[Row]:
        """Return what could not be read in the files that hold a trace."""
        return [problem for file in trace["files"] for problem in self._by_file.get(file, ())]

    @cached_property
    def _by_file(self) -> dict[str, list[Row]]:
        return _by("file", self.problems)

    def common_gaps(self) -> list[tuple[tuple[str, str], int]]:
        """Return what is missing and its remedy, with the number of traces that lack it."""
        counts = Counter((gap["missing"], gap["remedy"]) for gaps in self.gaps.values() for gap in gaps)
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def _depth(finding: Row) -> int:
    return _CAUSES_FIRST.index(finding["rule"]) if finding["rule"] in _CAUSES_FIRST else len(_CAUSES_FIRST)


def about(database: Database) -> Row:
    return rows_of(database, "FROM scans ORDER BY scan DESC LIMIT 1")[0]


def read_scan(database: Database, selection: Selection) -> Scan:
    cover(database, selection)
    named = {"agent": selection.agents, "rule": selection.rules, "trace": selection.traces}
    filters = [f"{label} {name}" for label, names in named.items() for name in names]
    in_their_files = "file IN (SELECT unnest(files) FROM traces SEMI JOIN covered USING (id))"
    problems = in_their_files if selection.traces else "true" if selection.all_scans else "in_last_scan"
    rows = partial(rows_of, database)
    ((flagged,),) = database.execute(
        f"CREATE OR REPLACE TEMP TABLE flagged AS SELECT DISTINCT trace FROM findings WHERE {COVERED}"
    ).fetchall()
    # Planning a query costs more than a small scan's analysis.
    if_flagged: Callable[[str], list[Row]] = rows if flagged else lambda _: []
    (unread,) = rows(
        f"""SELECT count(DISTINCT file) AS unread_files FROM problems
            WHERE {problems} AND file NOT IN (SELECT unnest(files) FROM traces)"""
    )
    scan = Scan(
        about=about(database) | {"since": selection.since, "until": selection.until, "filters": filters} | unread,
        traces=rows(
            f"""SELECT * REPLACE (left(request, 300) AS request) FROM traces SEMI JOIN covered USING (id)
                ORDER BY {_WORST_FIRST.format("verdict")}, files[1], id"""
        ),
        findings=if_flagged(
            f"""FROM findings WHERE {COVERED}
                ORDER BY {_WORST_FIRST.format("kind")}, {_MOST_SEVERE_FIRST}, trace, seq, confidence DESC, rule DESC,
                         fingerprint"""
        ),
        problems=rows(
            f"""SELECT file, locator, message FROM problems WHERE {problems}
               ORDER BY file, TRY_CAST(regexp_extract(locator, '\\d+') AS BIGINT), locator, message"""
        ),
        evidence=_by("fingerprint", if_flagged(_EVIDENCE)),
        gaps=_by("trace", rows(f"FROM gaps WHERE {COVERED} ORDER BY number")),
        handoffs=_by("trace", rows(_HANDOFFS)),
        agents=_by("trace", if_flagged(_AGENTS)),
        constraints=_by("trace", if_flagged(_CONSTRAINTS)),
        states=_by("trace", if_flagged(f"FROM constraint_states WHERE {_WITH_FINDINGS} ORDER BY handoff")),
    )
    if selection.rules or selection.agents:
        return scan.only([each for its in scan.incidents if _is_selected(its, selection) for each in its])
    return scan


def _is_selected(incident: list[Row], selection: Selection) -> bool:
    rules = {finding["rule"] for finding in incident}
    agents = {finding[name] for finding in incident for name in ("agent", "lost_from", "lost_to")}
    return not rules.isdisjoint(selection.rules or rules) and not agents.isdisjoint(selection.agents or agents)


def with_transcripts(scan: Scan, database: Database) -> Scan:
    """Load the events of the traces that most need them. Mark accepted findings first."""
    if not scan.findings:
        return scan
    cited: dict[str, set[int]] = {trace: set() for trace in transcripts.choose(scan.findings)}
    for finding in scan.findings:
        if (trace := finding["trace"]) in cited:
            evidence = [each for each in scan.evidence[finding["fingerprint"]] if each["found_in"] == trace]
            cited[trace] |= {each["seq"] for each in (finding, *evidence, *scan.route(finding))}
    return replace(
        scan,
        events=_by("trace", transcripts.events(database, cited)),
        tools=_by("trace", transcripts.tools(database, list(cited))),
    )


def _by(column: str, rows: list[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return dict(groups)
