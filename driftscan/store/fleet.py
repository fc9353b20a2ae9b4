"""Counts over the covered traces, and the history of their agents."""

from pathlib import Path

from driftscan.model.fleet import MEASURES, Counts, History, Score, Stretch
from driftscan.store.database import Database
from driftscan.store.queries import Row, rows_of
from driftscan.store.selection import COVERED

_MARKED = ", ".join(f"count(DISTINCT k.trace) FILTER (measure = '{name}') AS {name}" for name in MEASURES)
_GROUPS = f"""
SELECT dimension, name, count(DISTINCT m.trace) AS traces, count(DISTINCT m.trace) FILTER (is_checked) AS checked,
       {_MARKED}
FROM members m
LEFT JOIN marks k ON k.trace = m.trace
    AND CASE dimension WHEN 'agent' THEN agent WHEN 'model' THEN model WHEN 'edge' THEN edge ELSE name END = name
GROUP BY ALL ORDER BY dimension, traces DESC, name"""
_FIRST_LOSSES = """
SELECT hop, count(*) FROM (SELECT min(lost_hop) AS hop FROM marks WHERE measure = 'constraint_loss' GROUP BY trace)
GROUP BY hop ORDER BY hop"""
_CAUSES = f"""
SELECT cause, rule, count(DISTINCT trace) AS traces, arg_min(trace, fingerprint) AS trace,
       min(fingerprint) AS fingerprint, arg_min(message, fingerprint) AS message
FROM findings WHERE kind = 'violation' AND {COVERED} GROUP BY ALL ORDER BY traces DESC, cause"""
_LOST_ON_EDGES = f"""
SELECT lost_from || ' → ' || lost_to AS edge, constraint_text AS text, count(DISTINCT trace) AS traces,
       arg_min(trace, (kind <> 'violation', fingerprint)) AS trace
FROM findings WHERE lost_state IS NOT NULL AND {COVERED} GROUP BY edge, text
QUALIFY row_number() OVER (PARTITION BY edge ORDER BY traces DESC, text) = 1"""

# A violation may also be a message, which no check of calls can stop. A call that a gate held back was only a request.
_JUDGED = f"""
CREATE OR REPLACE TEMP TABLE judged AS
SELECT trace, seq, tool, gate, v.seq IS NOT NULL AS is_violation, t.request IS NOT NULL AS has_request
FROM events e JOIN traces t ON t.id = e.trace
LEFT JOIN (SELECT DISTINCT trace, seq FROM findings WHERE kind = 'violation') v USING (trace, seq)
WHERE {COVERED} AND (e.kind = 'call' OR v.seq IS NOT NULL)"""
_IS_LEGITIMATE = "NOT is_violation AND coalesce(gate, '') NOT IN ('paused', 'rejected')"
_TOTALS = f"""
SELECT count_if(is_violation) AS violations, count_if({_IS_LEGITIMATE}) AS legitimate_calls,
       count(DISTINCT trace) FILTER (NOT has_request) AS traces_without_request
FROM judged"""
_TALLY = f"""
SELECT count(*) FILTER (is_violation) AS violations_stopped,
       count(*) FILTER (answer = 'deny' AND {_IS_LEGITIMATE}) AS legitimate_blocked,
       count(*) FILTER (answer = 'confirm') AS confirmations,
       count(*) FILTER (answer = 'confirm' AND gate IS NOT NULL) AS already_gated
FROM judged JOIN answers USING (trace, seq)"""
_BLOCKED = f"""
SELECT tool, reason, count(*) AS calls, min(trace) AS trace FROM judged JOIN answers USING (trace, seq)
WHERE answer = 'deny' AND {_IS_LEGITIMATE} GROUP BY ALL ORDER BY calls DESC, tool, reason LIMIT 5"""
_BY_POLICY = """
SELECT trace, seq, 'deny' AS answer, min(policy_line) AS reason FROM findings
WHERE policy_line IS NOT NULL AND kind = 'violation' GROUP BY ALL"""

_MOST_STRETCHES = 200  # of one subject. A prompt that is filled in from a template is new in every trace
_STRETCHES = f"""
WITH placed AS MATERIALIZED (
    SELECT id AS trace, trace_key, form, started, row_number() OVER (ORDER BY started, files[1], id) AS place
    FROM raw.traces SEMI JOIN covered USING (id)
),
runs AS MATERIALIZED (FROM raw.runs JOIN placed USING (trace_key)),
seen AS (
    SELECT place, 'prompt' AS facet, agent, '' AS tool, form, coalesce(arg_min(text_id, seq), '') AS value
    FROM runs LEFT JOIN (FROM raw.events WHERE author = 'operator') USING (trace_key, run) GROUP BY ALL
    UNION ALL SELECT place, 'tools', agent, '', if(contains(form, 'mcp'), 'mcp', ''),
                     to_json(list_sort(list_distinct(flatten(list(tools)))))::VARCHAR
    FROM runs WHERE tools IS NOT NULL GROUP BY ALL
    UNION ALL SELECT place, 'description', agent, tool, form, min(text_id)
    FROM (SELECT place, agent, form, unnest(tools) AS tool, unnest(descriptions) AS text_id FROM runs)
    WHERE text_id IS NOT NULL GROUP BY ALL
    UNION ALL SELECT place, 'gate', agent, tool, form, if(bool_and(gate IS NOT NULL), 'gated', 'ungated')
    FROM raw.events JOIN runs USING (trace_key, run)
    WHERE kind = 'call' AND (gate IS NOT NULL OR outcome = 'executed') GROUP BY ALL
),
numbered AS (
    SELECT *, row_number() OVER (PARTITION BY facet, agent, tool, form ORDER BY place)
              - row_number() OVER (PARTITION BY facet, agent, tool, form, value ORDER BY place) AS island
    FROM seen
),
stretches AS (
    SELECT facet, agent, tool, form, value, min(place) AS place, count(*) AS traces
    FROM numbered GROUP BY facet, agent, tool, form, value, island
    QUALIFY row_number() OVER (PARTITION BY facet, agent, tool, form ORDER BY min(place) DESC) <= {_MOST_STRETCHES}
)
SELECT facet, agent, tool, s.form, coalesce(x.masked, x.text, value), traces, trace, started
FROM stretches s JOIN placed USING (place) LEFT JOIN raw.texts x ON x.text_id = value
ORDER BY place, facet, agent, tool"""
# The calls of one trace rise and fall together, so a trace is one observation.
_SCORES = f"""
SELECT facet, agent, date_trunc('week', started) AS week, count(*), sum(score), sum(score * score)
FROM (SELECT 'purpose' AS facet, agent, trace, avg(score) AS score FROM purposes GROUP BY ALL
      UNION ALL
      SELECT 'confidence', agent, trace, avg(confidence) FROM events WHERE confidence IS NOT NULL GROUP BY ALL)
JOIN traces ON id = trace WHERE {COVERED} GROUP BY ALL ORDER BY week NULLS FIRST, facet, agent"""
_CAPABILITIES = f"SELECT tool, list_distinct(flatten(list(capabilities))) FROM tools WHERE {COVERED} GROUP BY tool"


def counts(database: Database) -> Counts:
    database.execute(Path(__file__).with_name("rates.sql").read_text(encoding="utf-8"))
    return Counts(
        groups=rows_of(database, _GROUPS),
        first_losses=dict(database.execute(_FIRST_LOSSES).fetchall()),
        lost_on_edges={row.pop("edge"): row for row in rows_of(database, _LOST_ON_EDGES)},
        causes=rows_of(database, _CAUSES),
    )


def history(database: Database) -> History:
    return History(
        [Stretch(*row) for row in database.execute(_STRETCHES).fetchall()],
        [Score(*row) for row in database.execute(_SCORES).fetchall()],
        {tool: frozenset(its) for tool, its in database.execute(_CAPABILITIES).fetchall()},
    )


def replay(database: Database) -> Row:
    database.execute(_JUDGED)
    totals = {name: int(total or 0) for name, total in rows_of(database, _TOTALS)[0].items()}
    answers = "SELECT trace, seq, {0} AS answer, {0}_reason AS reason FROM decisions WHERE {0} <> 'allow'"
    return totals | {defence: _tally(database, answers.format(defence)) for defence in ("source", "chain")}


def policy_denials(database: Database) -> list[Row]:
    return rows_of(database, _BY_POLICY)


def replay_denials(database: Database, denials: str) -> Row:
    """Tally what `policy_denials` found in another store, given as JSON, against the calls that `replay` judged."""
    columns = '[{"trace": "VARCHAR", "seq": "INTEGER", "answer": "VARCHAR", "reason": "VARCHAR"}]'
    return _tally(database, f"SELECT unnest(from_json(?, '{columns}'), recursive := true)", denials)


def _tally(database: Database, answers: str, *values: str) -> Row:
    tally, blocked = (rows_of(database, f"WITH answers AS ({answers}) {each}", *values) for each in (_TALLY, _BLOCKED))
    return tally[0] | {"blocked": blocked}
