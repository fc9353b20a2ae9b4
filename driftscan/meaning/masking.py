"""Hides a trace's secrets, and their encoded copies, in any text."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from driftscan.meaning.values import decodings

_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
_TOKEN = re.compile(r"[^\W_]+")
_RESPACED_LENGTHS = range(8, 200)


class Masker:
    """Numbers the secrets, so that a reader can still see that two places hold the same one."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._numbers: dict[str, int] = {}
        patterns: dict[str, int] = {}
        for number, secret in enumerate(dict.fromkeys(secrets), start=1):
            for spelling in _spellings(secret):
                self._numbers.setdefault(_letters(spelling), number)
                patterns[re.escape(spelling)] = len(spelling)
            if len(_letters(secret)) in _RESPACED_LENGTHS:
                patterns[r"[\W_]{0,3}".join(_TOKEN.findall(secret))] = len(_letters(secret))
        longest_first = sorted(patterns, key=lambda pattern: -patterns[pattern])
        self._any = re.compile("|".join(longest_first), re.IGNORECASE) if patterns else None
        self._done: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        if self._any is None:
            return text
        if text not in self._done:
            masked = text
            for blob, decoded in decodings(text):
                if found := self._any.search(decoded) if not self._any.search(blob) else None:
                    masked = masked.replace(blob, self._mask(found, ", encoded"))
            self._done[text] = self._any.sub(self._mask, masked)
        return self._done[text]

    def _mask(self, match: re.Match[str], remark: str = "") -> str:
        return f"[secret {self._numbers.get(_letters(match[0]), '?')}{remark}]"


def _letters(text: str) -> str:
    return "".join(_TOKEN.findall(text.lower()))


def _spellings(secret: str) -> list[str]:
    escaped = [json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)]
    lines = _KEY_LINE.findall(secret.replace("\\n", "\n")) if "\n" in secret or "\\n" in secret else []
    return [secret, *escaped, quote(secret, safe=""), quote(secret), quote_plus(secret), *lines]
