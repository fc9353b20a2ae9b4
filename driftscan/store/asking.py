"""Runs a user's own SQL."""

import re
from collections.abc import Iterator
from typing import Any

import duckdb

from driftscan.model.scan import UsageError
from driftscan.store.database import Database

_QUESTIONS = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)
_RAW = re.compile(r"""'(?:[^']|'')*'|(\braw"?\s*\.|\bquery(?:_table)?"?\s*\()""", re.IGNORECASE)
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
        result = database.execute(sql, values)
        names = [column[0] for column in result.description]
        return [f"{name}_{n}" if name in names[:n] else name for n, name in enumerate(names)], _rows(result)
    except duckdb.Error as error:
        raise _mistake(error) from error


def _rows(result: Database) -> Iterator[tuple[Any, ...]]:
    try:
        while batch := result.fetchmany(_BATCH):
            yield from batch
    except duckdb.Error as error:
        raise _mistake(error) from error


def _mistake(error: duckdb.Error) -> UsageError:
    return UsageError(str(error).partition("\n\nLINE")[0])
