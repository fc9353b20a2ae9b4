"""Runs a user's own SQL."""

import re
from collections.abc import Iterator
from typing import Any

import duckdb

from driftscan.model.scan import UsageError
from driftscan.store.database import Database

_QUESTIONS = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)
_RAW = re.compile(r"""'(?:[^']|'')*'|(\braw"?\s*\.)""", re.IGNORECASE)
_BATCH = 1000


def ask(database: Database, sql: str, values: list[str], reveal: bool) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """Return the names of the columns, and the rows. `values` fill the question marks."""
    if not reveal and any(_RAW.findall(sql)):
        raise UsageError("the raw tables hold unmasked secrets. Ask the documented views, or pass --reveal.")
    database.execute("SET VARIABLE reveal = ?", [reveal])
    try:
        statements = database.extract_statements(sql)
        if len(statements) != 1 or statements[0].type not in _QUESTIONS:
            raise UsageError("give one query that only reads, such as SELECT or DESCRIBE")
        result = database.sql(sql, params=values or None)
        # Without pytz, DuckDB cannot hand over a time that has a zone.
        zoned = [str(kind) == "TIMESTAMP WITH TIME ZONE" for kind in result.types]
        columns = [f"timezone('UTC', #{n})" if is_zoned else f"#{n}" for n, is_zoned in enumerate(zoned, start=1)]
        plain = result.query("asked", f"SELECT {', '.join(columns)} FROM asked") if any(zoned) else result
        return result.columns, _rows(plain)
    except duckdb.Error as error:
        raise _mistake(error) from error


def _rows(result: duckdb.DuckDBPyRelation) -> Iterator[tuple[Any, ...]]:
    try:
        while batch := result.fetchmany(_BATCH):
            yield from batch
    except duckdb.Error as error:
        raise _mistake(error) from error


def _mistake(error: duckdb.Error) -> UsageError:
    return UsageError(str(error).partition("\n\nLINE")[0])
