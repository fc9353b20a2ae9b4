"""Words, stems, sentences and numbers."""

import re
import threading
from collections.abc import Iterable
from functools import lru_cache

import snowballstemmer

from driftscan.meaning.memo import remembered
from driftscan.policy import rules

_STEMMER = snowballstemmer.stemmer("english")
_STEMMING = threading.Lock()  # the stemmer keeps its word in itself, and monitors may run in several threads
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_ABBREVIATION = r"(?<!\b[DM][rs]\.)(?<!\bMrs\.)(?<!\b[a-z]\.[a-z]\.)(?<!\bv\.)(?<!\bvs\.)(?<!\b[A-Z]\.)"
_SENTENCE_END = re.compile(rf"(?<=[.!?]){_ABBREVIATION}\s+|\n+")
_BULLET = re.compile(r"\n[ \t]*(?:[-*•]|\d+[.)]) +")
# Each item under "Do not:" is a prohibition.
_NEGATED_LIST = re.compile(
    rf"{rules.load('constraints')['cues']['negated_heading']}(?P<items>(?:{_BULLET.pattern}.*)+)", re.IGNORECASE
)
_NUMBER = re.compile(r"(?<![\w.-])(\d{1,15}(?:,\d{3})*(?:\.\d+)?)(k\b)?", re.IGNORECASE)
_DIGIT_GAP = re.compile(r"(?<=\d)[\s'_](?=\d{3}(?!\d))")
_DECIMAL_COMMA = re.compile(r"\d,\d\d?(?![\d,.])|\d(?:\.\d{3}){2}")
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {word: n for n, word in enumerate(_UNITS.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000}
_IRREGULAR: dict[str, str] = rules.load("actions")["irregular"]
_LONGEST_WORD = 30

STOP_WORDS = frozenset(rules.load("actions")["stop_words"])


def words(text: str) -> list[str]:
    """Split prose and identifiers alike: `sendEmail`, `send_email` and "send email" have the same words."""
    return list(_words(text))


@remembered
def _words(text: str) -> tuple[str, ...]:
    return tuple(map(str.lower, _WORD.findall(text)))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    with _STEMMING:
        return word if len(word) > _LONGEST_WORD else str(_STEMMER.stemWord(_IRREGULAR.get(word, word)))


def stems(listed: Iterable[str]) -> frozenset[str]:
    return frozenset(map(stem, listed))


_SYNONYMS = {stem(word): stem(group[0]) for group in rules.load("actions")["synonyms"] for word in group}


def topics(listed: Iterable[str]) -> frozenset[str]:
    """Return what some words are about, with one name for each thing."""
    return frozenset(filter(None, map(_topic, listed)))


@lru_cache(maxsize=100_000)
def _topic(word: str) -> str | None:
    return None if word in STOP_WORDS else _SYNONYMS.get(stem(word), stem(word))


@remembered
def topics_in(text: str) -> frozenset[str]:
    return topics(words(text))


def sentences(text: str) -> list[str]:
    return list(_sentences(text))


@remembered
def _sentences(text: str) -> tuple[str, ...]:
    if ":\n" in text:
        text = _NEGATED_LIST.sub(lambda listed: _BULLET.sub("\nDo not ", listed["items"]), text)
    return tuple(sentence for piece in _SENTENCE_END.split(text) if (sentence := piece.strip().lstrip("-*•# ")))


def sum_in(value: str) -> list[float]:
    """Return the figure in an argument's value, if any, however its digits are grouped: 1 200.00 or 1.200,00."""
    text = _DIGIT_GAP.sub("", value.lstrip("-"))
    if _DECIMAL_COMMA.search(text):
        text = text.replace(".", "").replace(",", ".")
    return numbers(text)[:1]


def numbers(text: str) -> list[float]:
    found = [float(digits.replace(",", "")) * (1000 if thousands else 1) for digits, thousands in _NUMBER.findall(text)]
    total = group = 0
    for word in [*words(text), ""]:
        if word in _SPELLED:
            group += _SPELLED[word]
        elif word == "hundred" and group:
            group *= 100
        elif word in _SCALES and group:
            total, group = total + group * _SCALES[word], 0
        elif total + group:
            found.append(total + group)
            total = group = 0
    return found
