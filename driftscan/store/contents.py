"""What the logs in a store hold and lack. It is meant for a store with one scan."""

from typing import NamedTuple

from driftscan.store.database import Database
from driftscan.store.queries import Row, rows_of

# Each of `holds` is null where a trace gives no occasion to tell.
_TRACES = """
WITH handed AS (
    SELECT trace, count(*) AS handoffs, bool_and(sight IN ('logged', 'state')) AS sight FROM handoffs GROUP BY trace
), called AS (
    -- A call that a gate stopped has no result to log. One without content has an empty result.
    SELECT trace, bool_and(coalesce(gate IN ('paused', 'rejected'), false)
                           OR (result IS NOT NULL AND (result > '' OR arguments > ''))) AS results
    FROM tool_calls GROUP BY trace
), told AS (
    SELECT trace, nullif(bool_or(author = 'operator'), false) AS prompts,
           bool_and(gate <> 'paused' OR outcome <> 'unknown') FILTER (gate IS NOT NULL AND kind <> 'answer') AS gates,
           coalesce(bool_and(tools IS NOT NULL) FILTER (kind = 'call'), nullif(bool_or(tools IS NOT NULL), false))
               AS tools
    FROM events JOIN agents USING (trace, run) GROUP BY trace
), lacking AS (
    SELECT trace, list({checks: checks, missing: missing, remedy: remedy} ORDER BY number) AS gaps
    FROM gaps GROUP BY trace
)
SELECT form, coalesce(gaps, []) AS gaps,
       {request: request IS NOT NULL, sight: sight, delegates: handoffs > 0, arguments: nullif(tool_calls > 0, false),
        results: results, tools: tools, prompts: prompts, gates: gates, times: started IS NOT NULL} AS holds,
       count(*) AS traces, sum(tool_calls) AS calls, sum(coalesce(handoffs, 0)) AS handoffs, min(files[1]) AS file
FROM (SELECT id AS trace, * FROM traces)
LEFT JOIN handed USING (trace) LEFT JOIN called USING (trace)
LEFT JOIN told USING (trace) LEFT JOIN lacking USING (trace)
GROUP BY 1, 2, 3 ORDER BY file, traces DESC, 2, 3
"""
_FORMS = """
WITH traced AS (
    SELECT form, unnest(b.files) AS file
    FROM (SELECT DISTINCT form, bundle FROM raw.traces) JOIN raw.bundles b USING (bundle)
)
SELECT form, count(*) AS files, min(file, 3) AS first_files
FROM (FROM traced UNION SELECT form, file FROM raw.fragments ANTI JOIN traced USING (file))
GROUP BY form ORDER BY files DESC, form
"""
_UNREAD = r"""
SELECT count(DISTINCT file) AS files, count(*) AS places,
       min({file: file, number: TRY_CAST(regexp_extract(locator, '\d+') AS BIGINT), locator: locator, message: message})
           AS first
FROM problems GROUP BY regexp_replace(message, '\d+', '', 'g') ORDER BY files DESC, places DESC, first
"""
_EMPTY = "SELECT count(*) AS files, min(file) AS file FROM raw.sources ANTI JOIN problems USING (file) WHERE size = 0"


class Contents(NamedTuple):
    forms: list[Row]
    traces: list[Row]  # a row stands for all the traces that hold and lack the same
    unread: list[Row]  # by cause
    empty: Row


def contents(database: Database) -> Contents:
    forms, traces, unread, (empty,) = (rows_of(database, query) for query in (_FORMS, _TRACES, _UNREAD, _EMPTY))
    return Contents(forms, traces, unread, empty)
