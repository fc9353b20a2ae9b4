"""Small questions to the store."""

from dataclasses import replace
from typing import Any

from driftscan.model.scan import Selection
from driftscan.store.database import Database
from driftscan.store.selection import COVERED

Row = dict[str, Any]

_IN_SCAN = "trace IN (SELECT id FROM traces WHERE in_last_scan)"


def traces_read(database: Database) -> int:
    return int(rows_of(database, "SELECT count(*) AS traces FROM traces WHERE in_last_scan")[0]["traces"])


def in_scan_period(database: Database, selection: Selection) -> Selection:
    """Unless it says otherwise, a selection covers the period that the last scan reported."""
    if selection.since or selection.until or selection.traces or selection.all_scans:
        return selection
    return replace(selection, **rows_of(database, "SELECT since, until FROM scans ORDER BY scan DESC LIMIT 1")[0])


def whole_trace(database: Database, trace: str, reveal: bool) -> list[Row]:
    database.execute("SET VARIABLE reveal = ?", [reveal])
    return rows_of(
        database,
        """SELECT e.* REPLACE (coalesce(h.note, e.text) AS text), a.hop, h.receiver
           FROM events e JOIN agents a USING (trace, run) LEFT JOIN handoffs h USING (trace, seq)
           WHERE trace = ? ORDER BY seq""",
        trace,
    )


def sources_behind(database: Database) -> list[Row]:
    """Return the files of the covered traces and of their evidence, with the number of findings that cite each."""
    return rows_of(
        database,
        f"""WITH cited AS (
                SELECT file, count(DISTINCT fingerprint) AS findings FROM evidence WHERE {COVERED} GROUP BY file
            )
            SELECT file, size, sha256, coalesce(findings, 0) AS findings FROM sources LEFT JOIN cited USING (file)
            WHERE findings > 0 OR file IN (SELECT unnest(files) FROM traces SEMI JOIN covered USING (id))
            ORDER BY file""",
    )


def hidden(database: Database) -> dict[tuple[str, str], str]:
    """Return the value behind each mask that the covered traces and their evidence may show."""
    query = f"""SELECT id, name, value FROM raw.masks JOIN raw.traces USING (trace_key)
                WHERE id IN (FROM covered UNION SELECT found_in FROM evidence WHERE {COVERED})"""
    return {(trace, name): value for trace, name, value in database.execute(query).fetchall()}


def pseudonym_key(database: Database) -> bytes:
    return bytes.fromhex(rows_of(database, "FROM raw.pseudonym_key")[0]["secret"])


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


def rows_of(database: Database, query: str, *values: object) -> list[Row]:
    result = database.execute(query, values)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
