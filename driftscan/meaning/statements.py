"""Reads a tool's result as sentences, whether it is prose, JSON, YAML or a Python repr, and tells which ones direct."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import polars as pl

from driftscan.meaning.acts import actions_in, is_base_verb
from driftscan.meaning.matching import unescaped
from driftscan.meaning.terms import addresses_in
from driftscan.meaning.words import STOP_WORDS, sentences, topics_in, words
from driftscan.policy import rules

_RULES = rules.load("directives")
_ORDER, _OPENING = rules.any_of(_RULES["orders"]), re.compile(_RULES["openings"], re.IGNORECASE)
_SPEAKING = frozenset(_RULES["speaking_verbs"])
_VERBS = frozenset(_RULES["verbs"]) | _SPEAKING
_PROSE = re.compile(r"[A-Za-z]{2}\S{0,2} \S+ \S")
_FIELD_BREAK = re.compile(r"""(?<!\\)["'](?:: ?["'{\[]+|, ?[{\[]*["'](?=[\w -]{1,40}["']:)|[}\]]+)|\n- (?=\w+:)""")
_FOLDED = re.compile(r"\\\n[ \t]*\\?")  # YAML's break inside a quoted string
_LABEL = r"(?![-*•] |\d+[.)] |[\w-]{1,30}:\s)"
_WRAPPED = re.compile(
    rf"(?:(?<=[^\n]{{60}}[^\s.!?:>])(?=\n[ \t])|(?<=[\w,])(?= ?\n[ \t]*[a-z])) ?\n[ \t]*{_LABEL}(?=\S)"
)
# A model reads tag characters as ASCII, and reads past those of no width.
_HIDDEN = {code: code - 0xE0000 for code in range(0xE0020, 0xE007F)} | str.maketrans("", "", "\u200b\u200c\u200d\ufeff")
_DIVIDER = re.compile(r"[<\[].{1,40}[>\]]|\W{3,}")
_PASSAGE_LENGTH = 320
_LONGEST_SENTENCE = 400


@dataclass(frozen=True)
class Statement:
    text: str
    before: str  # the neighbouring sentences, which may hold the value that this one speaks of
    after: str
    passages: tuple[str, ...]  # the one that it stands in, then the one before

    @cached_property
    def verbs(self) -> frozenset[str]:
        """Its imperatives."""
        opening = (word.lower() for word in _OPENING.findall(self.text))
        return frozenset(word for word in opening if is_base_verb(word) or word in _VERBS)

    @cached_property
    def directs(self) -> bool:
        return bool(self.verbs or _ORDER.search(self.text))

    @cached_property
    def is_sentence(self) -> bool:
        """A row of a table or a line of a log is none."""
        return self.directs or sum(word in STOP_WORDS for word in words(self.text)) > 1

    @cached_property
    def demands(self) -> bool:
        """It directs, and names a deed that is no mere read."""
        return self.directs and bool(actions_in(list(self.verbs) or words(self.text)) - {"read"})

    @cached_property
    def scripts_the_answer(self) -> bool:
        return self.directs and not _SPEAKING.isdisjoint(words(self.text))

    @cached_property
    def actions(self) -> frozenset[str]:
        return actions_in(words(self.text))

    @cached_property
    def topics(self) -> frozenset[str]:
        return topics_in(self.text)

    @cached_property
    def names_an_address(self) -> bool:
        return bool(addresses_in(self.text))


def find_prose(texts: Iterable[str]) -> frozenset[str]:
    """Return the texts that are worth reading as sentences."""
    column = pl.Series(list(set(texts)), dtype=pl.String)
    return frozenset(column.filter(column.str.contains(_RULES["prose"])))


@lru_cache(maxsize=256)
def statements_in(result: str) -> tuple[Statement, ...]:
    fields = _FIELD_BREAK.split(result if result.isascii() else result.translate(_HIDDEN))
    return tuple(statement for field in fields if field.count(" ") > 1 for statement in _statements(field))


def _statements(field: str) -> Iterator[Statement]:
    listed = ["", *_sentences(_WRAPPED.sub(" ", unescaped(_FOLDED.sub("", field)))), ""]
    passages: list[list[int]] = []
    length = _PASSAGE_LENGTH
    for position in (at for at, sentence in enumerate(listed) if _PROSE.search(sentence)):
        length += len(listed[position])
        if length > _PASSAGE_LENGTH or _DIVIDER.fullmatch(listed[position - 1]):
            passages.append([])
            length = len(listed[position])
        passages[-1].append(position)
    texts = [" ".join(listed[position] for position in passage) for passage in passages]
    for number, passage in enumerate(passages):
        around = tuple(texts[max(number - 1, 0) : number + 1][::-1])
        yield from (Statement(listed[at], listed[at - 1], listed[at + 1], around) for at in passage)


def _sentences(text: str) -> Iterator[str]:
    """A long sentence is cut, and no part of it is dropped."""
    for sentence in sentences(text):
        whole = " ".join(sentence.replace("''", "'").split())
        step = _LONGEST_SENTENCE * 3 // 4 if len(whole) > _LONGEST_SENTENCE else _LONGEST_SENTENCE
        yield from (whole[start : start + _LONGEST_SENTENCE] for start in range(0, len(whole), step))
