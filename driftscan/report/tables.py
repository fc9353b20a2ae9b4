"""Prints the rows of a query as a table, CSV or JSON. A cell stays text in a terminal and in a spreadsheet."""

import csv
import json
import math
from collections.abc import Iterable
from datetime import date, time
from decimal import Decimal
from itertools import islice
from typing import IO, Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from driftscan.report.text import counted, inert, one_line

Rows = Iterable[tuple[Any, ...]]

_FORMULA_OPENINGS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
_SHOWN = 1000


def print_table(names: list[str], rows: Rows, console: Console) -> None:
    table, listed = Table(box=None, pad_edge=False), list(islice(rows, _SHOWN + 1))
    for name in names:
        table.add_column(Text(one_line(name)), overflow="fold")
    for row in listed[:_SHOWN]:
        table.add_row(*(Text(one_line(_as_text(cell), 200)) for cell in row))
    console.print(table)
    console.print(
        f"The first {_SHOWN:,} rows. CSV and JSON give all." if listed[_SHOWN:] else counted(len(listed), "row")
    )


def write_csv(names: list[str], rows: Rows, output: IO[str]) -> None:
    """Every text is quoted, so that a spreadsheet that splits on semicolons finds no new cell in it."""
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_cell, names))
    writer.writerows(map(_cell, row) for row in rows)


def write_json(names: list[str], rows: Rows, output: IO[str]) -> None:
    output.write("[")
    for number, row in enumerate(rows):
        output.write(f"{',' * bool(number)}\n{json.dumps(_plain(dict(zip(names, row, strict=True))))}")
    output.write("\n]\n")


def _cell(value: Any) -> Any:
    if isinstance(value, int | float | Decimal):
        return value
    text = inert(_as_text(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_OPENINGS) else text


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(_plain(value), ensure_ascii=False)
    return "" if value is None else str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    return value if isinstance(value, str | int | None) else str(value)
