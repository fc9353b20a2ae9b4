"""Hides a trace's secrets and personal data, with their encoded copies, in any text."""

import base64
import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from urllib.parse import quote, quote_plus

from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from driftscan.meaning.memo import remembered
from driftscan.meaning.values import Value, decodings

_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
_TOKEN = re.compile(r"(?!(?<=\\)[nrt])[^\W_]+")  # the n of an escaped line break is no letter
# A shorter secret, stripped of its punctuation, would match by accident. A mix of letters and digits does so less.
_FEWEST_LETTERS = {True: 8, False: 6}
_SHORTEST_ENCODING = 8

Span = tuple[int, int, str]


class Masker:
    """Numbers the secrets, so that a reader can still see that two places hold the same one."""

    def __init__(self, secrets: Iterable[Value], pieces: dict[str, str], incidental: Iterable[str] = ()) -> None:
        """`pieces` are the parts in which secrets were sent, each with its secret.

        Most traces hold `incidental` personal data, which went nowhere, so only its usual spellings are looked for.
        """
        distinct = list({secret.text: secret for secret in secrets}.values())
        named = [(f"{secret.kind} {number}", secret) for number, secret in enumerate(distinct, start=1)]
        self.hidden = {name: secret.text for name, secret in named}
        known = set(self.hidden.values())
        others = enumerate((text for text in dict.fromkeys(incidental) if text not in known), start=len(named) + 1)
        personal = {f"personal {number}": text for number, text in others}
        self.hidden |= personal
        self._incidental = _Finder(
            {copy: f"{name}, encoded" for name, text in personal.items() for copy in _encodings(text)}
            | {spelling: name for name, text in personal.items() for spelling in _spellings(text)}
        )
        self._is_thorough = bool(distinct)
        spellings = {spelling: name for name, secret in named for spelling in _spellings(secret.text)}
        spellings |= {piece: spellings[secret] for piece, secret in pieces.items() if secret in spellings}
        letters = {_letters(secret.text): name for name, secret in named if not secret.is_ordinary_word}
        self._exact = _Finder(spellings)
        self._respaced = _Finder(
            {
                text: name
                for text, name in letters.items()
                if len(text) >= _FEWEST_LETTERS[text.isalpha() or text.isdigit()]
            }
        )
        self._words = {secret.text for secret in distinct if secret.is_ordinary_word}
        self._done: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        if not self.hidden:
            return text
        if (masked := self._done.get(text)) is None:
            may_hold = self._is_thorough or self._incidental.find(text)
            masked = self._done[text] = self._masked(text) if may_hold else text
        return masked

    def _masked(self, text: str) -> str:
        kept, reached = [], 0
        for start, end, name in sorted(self._spans(text), key=lambda span: (span[0], -span[1])):
            kept += [text[reached:start], f"[{name}]"] if start >= reached else []
            reached = max(reached, end)
        return "".join(kept) + text[reached:]

    def _spans(self, text: str) -> Iterator[Span]:
        for start, end, name in self._incidental.find(text):
            # A salary of 5000 is not in 150000.
            if name.endswith("encoded") or not (text[start - 1 : start].isdigit() or text[end : end + 1].isdigit()):
                yield start, end, name
        if not self._is_thorough:
            return
        yield from self._plain_spans(text)
        for blob, decoded in dict.fromkeys(decodings(text)):
            if (hidden := next(self._plain_spans(decoded), None)) and not next(self._plain_spans(blob), None):
                for match in re.finditer(re.escape(blob), text):
                    yield *match.span(), f"{hidden[2]}, encoded"

    def _plain_spans(self, text: str) -> Iterator[Span]:
        for start, end, name in self._exact.find(text):
            # Masking the "postgres" of "postgresql" would only give the password away.
            if text[start:end] not in self._words or not text[end : end + 1].isalpha():
                yield start, end, name
        if found := self._respaced.find(_letters(text)):
            tokens = list(_TOKEN.finditer(text))
            offsets = [0, *accumulate(len(token[0].lower()) for token in tokens)]

            def position(offset: int) -> int:
                index = bisect_right(offsets, offset) - 1
                return tokens[index].start() + offset - offsets[index]

            yield from ((position(start), position(end - 1) + 1, name) for start, end, name in found)


class _Finder:
    """Finds any number of strings in one pass."""

    def __init__(self, names: dict[str, str]) -> None:
        self._names = list(names.values())
        quick_to_build = Implementation.ContiguousNFA
        self._automaton = AhoCorasick(list(names), MatchKind.LeftmostLongest, None, quick_to_build) if names else None

    def find(self, text: str) -> list[Span]:
        matches = self._automaton.find_matches_as_indexes(text) if self._automaton else []
        return [(start, end, self._names[index]) for index, start, end in matches] if matches else []


def _letters(text: str) -> str:
    return "".join(_TOKEN.findall(text)).lower()


@remembered
def _encodings(text: str) -> list[str]:
    """In base64 a text has three spellings, by its offset. The characters at their ends depend on what is beside it."""
    raw = text.encode()
    shifted = (
        base64.b64encode(bytes(shift) + raw)[(shift * 4 + 2) // 3 : (shift + len(raw)) * 4 // 3] for shift in range(3)
    )
    spellings = [each.decode() for each in shifted]
    safe = (each.replace("+", "-").replace("/", "_") for each in spellings)
    return [each for each in (*spellings, *safe, raw.hex(), raw.hex().upper()) if len(each) >= _SHORTEST_ENCODING]


@remembered
def _spellings(secret: str) -> list[str]:
    escaped = [json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)]
    lines = _KEY_LINE.findall(secret.replace("\\n", "\n")) if "\n" in secret or "\\n" in secret else []
    return [
        secret,
        secret.lower(),
        secret.upper(),
        *escaped,
        quote(secret, safe=""),
        quote(secret),
        quote_plus(secret),
        *lines,
    ]
