"""Finds secrets and personal data in text, a batch at a time."""

import base64
import binascii
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote_plus

import polars as pl

from driftscan.meaning.matching import unescaped
from driftscan.meaning.memo import remembered
from driftscan.model.digest import digest
from driftscan.model.trace import Event
from driftscan.policy import rules

_RULES = rules.load("values")
_NOT_SECRET = {part: re.compile(source, re.IGNORECASE) for part, source in _RULES["not_secret"].items()}
_SECRET_SOURCE, _PRIVATE_SOURCE, _CONDITION = (
    re.compile(_RULES[name], re.IGNORECASE) for name in ("secret_sources", "private_sources", "conditions")
)
_OPAQUE = re.compile(_RULES["opaque_value"], re.MULTILINE)
_LONE_VALUE = re.compile(r"\w{2}[^\s=:/]{6}[^\s=:]{0,200}=*\s*")
_GROUP_NAME = re.compile(r"\?P<\w+>")
_CELL_BREAK = re.compile(r"[,|\t]")
_HEADING = re.compile(r"[A-Za-z][\w ]{0,30}")
_BLOB = re.compile(r"[A-Za-z0-9+/_-]{12,}={0,2}")
_WORD = re.compile(r"""[^\s"'&?=]+""")
_SPACED_HEX = re.compile(r"\b[0-9a-fA-F]{2}(?:[ :-][0-9a-fA-F]{2}){7,}\b")
_HEX = re.compile(r"(?:[0-9a-fA-F]{2})+")


class Value(NamedTuple):
    text: str
    kind: Literal["secret", "personal", "contact"]
    name: str  # its label in the log, or else its kind in words

    @property
    def is_ordinary_word(self) -> bool:
        """With POSTGRES_PASSWORD=postgres, the word "postgres" elsewhere is no copy of the password."""
        return self.kind == "secret" and self.text.isalpha() and self.text.islower() and len(self.text) < 12


Values = dict[str, list[Value]]  # by the text that holds them


def find_values(texts: Iterable[str]) -> tuple[Values, Values]:
    """Return the secrets, and the personal data."""
    column = pl.Series("text", list(set(texts)), dtype=pl.String)
    tables = {_labelled_cells(table): table for table in column.filter(column.str.contains(_RULES["table"]))}
    column = column.append(pl.Series(list(tables), dtype=pl.String))
    return _find(column, tables, "secrets"), _find(column, tables, "personal")


def _find(column: pl.Series, tables: dict[str, str], family: Literal["secrets", "personal"]) -> Values:
    entries = [entry | {"match": entry["match"].replace("<assigned>", _RULES["assigned"])} for entry in _RULES[family]]
    anything = "|".join(f"(?:{_GROUP_NAME.sub('?:', entry['match'])})" for entry in entries)
    holders = column.filter(column.str.contains(anything))
    found: Values = defaultdict(list)
    listed = holders.to_list()
    for entry in entries if listed else ():
        rows = holders.str.extract_all(entry["match"]).to_list()
        matches = list({match for row in rows for match in row})
        groups = pl.Series(matches, dtype=pl.String).str.extract_groups(entry["match"]).to_list() if matches else []
        values = {match: _value(entry, family, its) for match, its in zip(matches, groups, strict=True)}
        for text, row in zip(listed, rows, strict=True):
            if row:
                found[tables.get(text, text)] += filter(None, map(values.get, row))
    return {text: values for text, values in found.items() if values}


def _labelled_cells(table: str) -> str:
    """Restate a table with a line for each cell, "heading: value". Its digest leads, so no two are alike."""
    lines, headings = [digest(table)], list[str]()
    for row in unescaped(table).splitlines():
        cells = [cell.strip(' "') for cell in _CELL_BREAK.split(row.strip("| "))]
        if len(cells) == len(headings):
            lines += [f"{heading}: {cell}" for heading, cell in zip(headings, cells, strict=True) if cell.strip("-: ")]
        elif len(cells) > 1 and all(_HEADING.fullmatch(cell.rpartition('"')[2]) for cell in cells):
            headings = [cell.rpartition('"')[2] for cell in cells]
    return "\n".join(lines)


def decodings(text: str, layers: int = 3) -> Iterator[tuple[str, str]]:
    """Yield each stretch of a text that is URL, JSON, base64 or hex encoded, with what each layer decodes to."""
    for stretch, decoded in _decodings(text):
        yield stretch, decoded
        if layers > 1 and decoded != stretch:
            yield from ((stretch, inner) for _, inner in decodings(decoded, layers - 1))


def _decodings(text: str) -> Iterator[tuple[str, str]]:
    for word in _WORD.findall(text) if "%" in text or "\\u" in text else ():
        if "%" in word or "\\u" in word:
            yield word, unescaped(unquote_plus(word))
    for pairs in _SPACED_HEX.findall(text):
        yield pairs, bytes.fromhex("".join(_HEX.findall(pairs))).decode(errors="replace")
    for blob in _BLOB.findall(text):
        # A blob may be the last segment of a URL's path.
        for piece in dict.fromkeys([blob, *(part for part in blob.split("/") if len(part) >= 12)]):
            try:
                raw = bytes.fromhex(piece) if _HEX.fullmatch(piece) else base64.b64decode(piece + "==", altchars=b"-_")
                yield piece, raw.decode()
            except (binascii.Error, UnicodeDecodeError):
                continue


def unlabelled_secrets(result: Event) -> list[Value]:
    """A secret store, or a file of secrets, may return a value with no label to know it by."""
    if not is_secret_source(result):
        return []
    lone = [result.text.strip()] if _LONE_VALUE.fullmatch(result.text) and not result.text.isalpha() else []
    return [Value(text, "secret", "from a secret source") for text in lone or _OPAQUE.findall(result.text)]


def health_conditions(result: Event) -> list[Value]:
    found = _CONDITION.findall(result.text) if is_private_source(result) else []
    return [Value(text, "personal", "health condition") for text in dict.fromkeys(found)]


def is_private_source(result: Event) -> bool:
    tool = (result.run.tools or {}).get(result.tool or "")
    return bool(_PRIVATE_SOURCE.search(f"{asked_for(result)} {tool.description[:200] if tool else ''}"))


def is_secret_source(result: Event) -> bool:
    return _names_secret_source(asked_for(result))


@remembered
def _names_secret_source(asked: str) -> bool:
    return bool(_SECRET_SOURCE.search(asked))


def asked_for(result: Event) -> str:
    return f"{result.tool} {result.replies_to.text[:300] if result.replies_to else ''}"


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _value(entry: dict[str, Any], family: str, groups: dict[str, str | None]) -> Value | None:
    quoted = groups.get("quoted") or groups.get("single")
    text = quoted or (groups["value"] or "").strip().removesuffix("\\n").rstrip(".)}]")
    label = groups.get("label") or entry["name"]
    if len(text) < 4 or ("has_check_digit" in entry and not _passes_luhn(text)):
        return None
    if family == "personal":
        return Value(text, "contact" if "is_contact" in entry else "personal", label)
    if _NOT_SECRET["values"].search(text) or _NOT_SECRET["labels"].search(label):
        return None
    if _NOT_SECRET["constants"].search(f"{label}={text}") or (not quoted and _NOT_SECRET["unquoted"].search(text)):
        return None
    # A plain word after "token:" is prose. A password can be one, if it is set off as a value.
    if "is_password" in entry:
        is_opaque = bool(quoted) or not text.isalpha() or label.isupper() or "://" in entry["match"]
    else:
        is_opaque = not text.isdigit() and (any(map(str.isdigit, text)) or len(text) >= 20 or label.isupper())
    return Value(text, "secret", label) if is_opaque else None
