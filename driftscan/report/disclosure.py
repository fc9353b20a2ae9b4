"""Changes how much a report tells: the masked values for its owner, or pseudonyms for an outsider."""

import hmac
import re
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from driftscan.policy import rules
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

_MASK = re.compile(r"\[((?:secret|personal) \d+)(, encoded)?\]")
_IDENTIFYING = re.compile(
    "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in rules.load("values")["pseudonyms"].items()), re.IGNORECASE
)
_DOTTED = re.compile(r"(?<![\w-])[\w-]+(?:\.[\w-]+)+")
_HOST = re.compile(rf"(?:://|@)({_DOTTED.pattern})")
_FILE_COLUMNS = frozenset({"file", "files", "paths", "policy", "baseline"})
_KEY_COLUMNS = frozenset({"id", "trace", "found_in", "fingerprint", "cause", "sha256", "locator", "version"})

Hidden = dict[tuple[str, str], str]  # the value behind each trace's mask
Rewrite = Callable[[Row, str, str], str]  # of a row, a column and its text


def revealed(scan: Scan, hidden: Hidden) -> Scan:
    shown = _rewritten(scan, lambda row, _, text: _MASK.sub(lambda mask: _behind(mask, row, hidden) or mask[0], text))
    shown.about["revealed"] = True
    return shown


def shareable(scan: Scan, hidden: Hidden, key: bytes) -> Scan:
    """A value has one pseudonym in every report of a store, which cannot be guessed without the store's key."""

    def pseudonym(kind: str | None, value: str) -> str:
        return f"{kind}-{hmac.new(key, value.lower().encode(), 'sha256').hexdigest()[:8]}"

    def rewrite(row: Row, column: str, text: str) -> str:
        def renamed(mask: re.Match[str]) -> str:
            kind, value = mask[1].split()[0], _behind(mask, row, hidden)
            return f"[{kind} {pseudonym('', value)[1:]}{mask[2] or ''}]" if value else mask[0]

        if column == "policy_line":
            return text.rpartition("/")[2]
        if column in _FILE_COLUMNS:
            return pseudonym("file", text)
        text = _IDENTIFYING.sub(lambda match: pseudonym(match.lastgroup, match[0]), text)
        text = _DOTTED.sub(lambda name: pseudonym("host", name[0]) if name[0].lower() in hosts else name[0], text)
        return _MASK.sub(renamed, text)

    def note_hosts(_row: Row, _column: str, text: str) -> str:
        hosts.update(host.lower().removeprefix(lead) for host in _HOST.findall(text) for lead in ("", "www."))
        return text

    hosts: set[str] = set()  # a message names them bare, where they look like a file's name
    _rewritten(scan, note_hosts)
    shared = _rewritten(scan, rewrite)
    shared.about["shared"] = True
    return shared


def _behind(mask: re.Match[str], row: Row, hidden: Hidden) -> str | None:
    return hidden.get((row.get("found_in") or row.get("trace") or row.get("id") or "", mask[1]))


def _rewritten(scan: Scan, rewrite: Rewrite) -> Scan:
    def walk(value: Any, row: Row, column: str) -> Any:
        if isinstance(value, dict):
            return {name: walk(inner, value, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [walk(inner, row, column) for inner in value]
        return rewrite(row, column, value) if isinstance(value, str) and column not in _KEY_COLUMNS else value

    return replace(scan, **{each.name: walk(getattr(scan, each.name), {}, each.name) for each in fields(scan)})
