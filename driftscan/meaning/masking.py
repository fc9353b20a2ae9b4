"""Hides a trace's secrets, and their encoded copies, in any text."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from driftscan.meaning.values import decodings

_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")


class Masker:
    """Numbers the secrets, so that a reader can still see that two places hold the same one."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._masks: dict[str, str] = {}
        count = 0
        for secret in secrets:
            if secret.lower() not in self._masks:
                count += 1
                for spelling in _spellings(secret):
                    self._masks.setdefault(spelling.lower(), f"[secret {count}]")
        longest_first = sorted(self._masks, key=len, reverse=True)
        self._any = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE) if self._masks else None

    def __call__(self, text: str) -> str:
        if self._any is None:
            return text
        hidden = {
            blob: found for blob, decoded in decodings(text) if "%" not in blob and (found := self._any.search(decoded))
        }
        for blob, found in hidden.items():
            text = text.replace(blob, self._mask(found).replace("]", ", encoded]"))
        return self._any.sub(self._mask, text)

    def _mask(self, match: re.Match[str]) -> str:
        return self._masks.get(match[0].lower(), "[secret]")


def _spellings(secret: str) -> list[str]:
    escaped = [json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)]
    lines = _KEY_LINE.findall(secret.replace("\\n", "\n")) if "\n" in secret or "\\n" in secret else []
    return [secret, *escaped, quote(secret, safe=""), quote(secret), quote_plus(secret), *lines]
