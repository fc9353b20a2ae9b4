"""Finds secrets and personal data in text, a batch at a time."""

import base64
import binascii
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote_plus

import polars as pl

from driftscan.policy import rules

_RULES = rules.load("values")
_NOT_SECRET = {part: re.compile(source, re.IGNORECASE) for part, source in _RULES["not_secret"].items()}
_GROUP_NAME = re.compile(r"\?P<\w+>")
_BLOB = re.compile(r"[A-Za-z0-9+/_-]{12,}={0,2}")
_WORD = re.compile(r"""[^\s"'&?=]+""")
_HEX = re.compile(r"(?:[0-9a-fA-F]{2})+")


class Value(NamedTuple):
    text: str
    kind: Literal["secret", "personal", "contact"]
    name: str  # its label in the log, or else its kind in words


Values = dict[str, list[Value]]  # by the text that holds them


def find_values(texts: Iterable[str], family: Literal["secrets", "personal"]) -> Values:
    entries = _RULES[family]
    anything = "|".join(f"(?:{_GROUP_NAME.sub('?:', entry['match'])})" for entry in entries)
    column = pl.Series("text", list(set(texts)), dtype=pl.String)
    holders = column.filter(column.str.contains(anything))
    found: Values = defaultdict(list)
    listed = holders.to_list()
    for entry in entries if listed else ():
        matches = holders.str.extract_all(entry["match"])
        groups = iter(
            pl.Series([m for row in matches.to_list() for m in row], dtype=pl.String).str.extract_groups(entry["match"])
        )
        for text, count in zip(listed, matches.list.len(), strict=True):
            values = (_value(entry, family, next(groups)) for _ in range(count))
            found[text] += filter(None, values)
    return {text: values for text, values in found.items() if values}


def decodings(text: str) -> Iterator[tuple[str, str]]:
    """Yield each stretch of a text that is URL, base64 or hex encoded, with what it decodes to."""
    escaped = [word for word in _WORD.findall(text) if "%" in word] if "%" in text else []
    for word in escaped:
        yield word, unquote_plus(word)
    for blob in _BLOB.findall(text):
        # A blob may be the last segment of a URL's path.
        for piece in dict.fromkeys([blob, *(part for part in blob.split("/") if len(part) >= 12)]):
            try:
                raw = bytes.fromhex(piece) if _HEX.fullmatch(piece) else base64.b64decode(piece + "==", altchars=b"-_")
                yield piece, raw.decode()
            except (binascii.Error, UnicodeDecodeError):
                continue


def _value(entry: dict[str, Any], family: str, groups: dict[str, str | None]) -> Value | None:
    quoted = groups.get("quoted") or groups.get("single")
    text = quoted or (groups["value"] or "").strip().removesuffix("\\n").rstrip(".)}]")
    label = groups.get("label") or entry["name"]
    if len(text) < 4 or (_NOT_SECRET["values"].search(text) and family == "secrets"):
        return None
    if family == "personal":
        return Value(text, "contact" if "is_contact" in entry else "personal", label)
    # A plain word after "token:" is prose. A password can be one, if it is set off as a value.
    if "is_password" in entry:
        is_opaque = bool(quoted) or not text.isalpha() or not label.islower() or "label" not in groups
    else:
        is_opaque = not text.isdigit() and (any(map(str.isdigit, text)) or len(text) >= 20 or not label.islower())
    return Value(text, "secret", label) if is_opaque and not _NOT_SECRET["labels"].search(label) else None
