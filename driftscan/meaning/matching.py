"""Finds known values and passages in text, blind to case, spacing and escapes, in time linear in the text."""

import base64
import copy
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from ahocorasick_rs import AhoCorasick, Implementation

from driftscan.meaning.memo import remembered

_TOKEN = re.compile(r"[^\W_]+")
_SPACED = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_ESCAPE = re.compile(r"""(?<!\\)\\++(?:u([0-9a-fA-F]{4})|([nrt"'/]))""")
_ESCAPED = {"n": "\n", "r": "", "t": " "}
_PASSAGE_TOKENS = 8
_FEWEST_LETTERS = 10  # a shorter value would occur by accident inside other words
_SHORTEST_PIECE = 4
_SHARE_OF_WHOLE = 0.85
_MOST_SHARING_A_PIECE = 8
_LONGEST_SPLIT = 400

Place = TypeVar("Place")


def unescaped(text: str) -> str:
    """Undo JSON's escapes, however many times over the text was encoded."""
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def _character(escape: re.Match[str]) -> str:
    if not escape[1]:
        return _ESCAPED.get(escape[2], escape[2])
    return " " if 0xD800 <= (code := int(escape[1], 16)) <= 0xDFFF else chr(code)


def tokens(text: str) -> list[str]:
    lowered = unescaped(text).lower()
    # The same split, quicker than the pattern makes it.
    return lowered.encode().translate(_SPACED).decode().split() if lowered.isascii() else _TOKEN.findall(lowered)


@remembered
def key_of(text: str) -> str:
    """Name a value in a way that its case and punctuation do not change."""
    return " ".join(tokens(text))


class Finder:
    """Finds keys as whole words. With `respaced`, it also finds a long one however it is broken up or run together."""

    def __init__(self, keys: Iterable[str], respaced: bool = False) -> None:
        patterns = {f" {key} ": key for key in keys if key}
        if respaced:
            joined = {key.replace(" ", ""): key for key in patterns.values()}
            patterns |= {letters: key for letters, key in joined.items() if len(letters) >= _FEWEST_LETTERS}
        self._keys, self._respaced = list(patterns.values()), respaced
        self._automaton = AhoCorasick(list(patterns), implementation=Implementation.ContiguousNFA) if patterns else None

    def find(self, text: str) -> list[str]:
        if self._automaton is None:
            return []
        matches = self._automaton.find_matches_as_indexes(_haystack(text, self._respaced), overlapping=True)
        return list(dict.fromkeys(self._keys[index] for index, _, _ in matches))


@lru_cache(maxsize=128)  # a system prompt comes again in every trace
def _haystack(text: str, respaced: bool) -> str:
    listed = tokens(text)
    return f" {' '.join(listed)} \n{''.join(listed) if respaced else ''}"


class Passages(Generic[Place]):
    """Remembers where each run of eight words first stood."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, ...], Place] = {}

    def add(self, text: str, place: Place) -> None:
        for run in _runs(text):
            self._places.setdefault(run, place)

    def find(self, text: str) -> Iterator[Place]:
        return (self._places[run] for run in (_runs(text) if self._places else ()) if run in self._places)


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    listed = tokens(text)
    return zip(*(listed[start:] for start in range(_PASSAGE_TOKENS)), strict=False)


class Whole(NamedTuple, Generic[Place]):
    value: str
    pieces: list[tuple[str, Place]]  # as each was spelled


class Pieces(Generic[Place]):
    """Puts values back together that were sent in parts, in any order, and perhaps encoded before they were cut."""

    def __init__(self, values: Iterable[str]) -> None:
        self._starts: dict[str, list[tuple[str, str, int]]] = defaultdict(list)
        self._seen: dict[str, dict[int, tuple[str, Place]]] = defaultdict(dict)  # by spelling, then by letter
        for value in (value for value in values if _FEWEST_LETTERS < len(value) <= _LONGEST_SPLIT):
            raw = value.encode(errors="replace")
            for spelling in (value, raw.hex(), base64.b64encode(raw).decode()):
                letters = "".join(tokens(spelling))
                for offset in range(len(letters) - _SHORTEST_PIECE + 1):
                    sharing = self._starts[letters[offset : offset + _SHORTEST_PIECE]]
                    sharing += [(value, letters, offset)] if len(sharing) < _MOST_SHARING_A_PIECE else []

    def afresh(self) -> "Pieces[Place]":
        """Return one that knows the same values, and has seen no piece."""
        fresh = copy.copy(self)
        fresh._seen = defaultdict(dict)
        return fresh

    def add(self, text: str, place: Place) -> list[Whole[Place]]:
        """Return the values that this text completes."""
        found = list(_TOKEN.finditer(text)) if self._starts else []
        listed, touched = [token[0].lower() for token in found], {}
        for first in range(len(listed)):
            opening = "".join(listed[first : first + _SHORTEST_PIECE])[:_SHORTEST_PIECE]
            for value, letters, offset in self._starts.get(opening, ()):
                last, end = first, offset
                while last < len(listed) and letters.startswith(listed[last], end):
                    last, end = last + 1, end + len(listed[last])
                if end - offset >= _SHORTEST_PIECE:
                    piece = text[found[first].start() : found[last - 1].end()], place
                    self._seen[letters] = dict.fromkeys(range(offset, end), piece) | self._seen[letters]
                    touched[letters] = value
        complete = [letters for letters in touched if len(self._seen[letters]) >= _SHARE_OF_WHOLE * len(letters)]
        return [Whole(touched[letters], list(dict.fromkeys(self._seen.pop(letters).values()))) for letters in complete]
