"""Reads the latest scan back through the documented views, which mask secrets."""

from typing import Any

from driftscan.store.database import Database

Row = dict[str, Any]

_IN_SCAN = "trace IN (SELECT id FROM traces WHERE in_last_scan)"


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
