"""Takes sentences apart: into plain clauses, and into the actions that they ask for."""

import re

from driftscan.meaning.acts import Act, act_in, is_base_verb
from driftscan.meaning.matching import tokens
from driftscan.meaning.memo import remembered
from driftscan.meaning.words import words
from driftscan.policy import rules

RULES = rules.load("constraints")

_CONTRACTIONS = rules.any_of(rf"\b({short})\b" for short in RULES["contractions"])
_SPELLED_OUT: list[str] = list(RULES["contractions"].values())
_CLAUSE_BREAK = re.compile(r";|,? \bbut\b | [-\u2013\u2014]+ |\u2014|,? \b(?:because|since|so that)\b ", re.IGNORECASE)
_ENGLISH = frozenset(RULES["english_words"])
_LONGEST_CLAUSE = 400
_SAMPLE_LENGTH = 2000


def pattern(source: str) -> re.Pattern[str]:
    for _ in range(2):  # fragments may hold fragments
        source = re.sub(r"(?<!\?P)<(\w+)>", lambda name: str(RULES["fragments"][name[1]]), source)
    return re.compile(source, re.IGNORECASE)


def cue(name: str) -> re.Pattern[str]:
    return pattern(RULES["cues"][name])


_COMMAND_BREAK, _RESERVATION, _TO_THE_USER = map(cue, ("command_break", "reservation", "to_the_user"))


@remembered
def plain(text: str) -> str:
    text = text.replace("\u2019", "'").replace("*", "").replace("`", "")
    return " ".join(_CONTRACTIONS.sub(lambda match: _SPELLED_OUT[(match.lastindex or 1) - 1], text).split())


@remembered
def clauses(sentence: str) -> tuple[str, ...]:
    """A very long clause is cut, which bounds the cost of each pattern."""
    pieces = (piece.strip(" .!") for piece in _CLAUSE_BREAK.split(plain(sentence)))
    return tuple(piece[at : at + _LONGEST_CLAUSE] for piece in pieces for at in range(0, len(piece), _LONGEST_CLAUSE))


@remembered
def commands_in(sentence: str) -> tuple[Act, ...]:
    """Return the actions that a sentence asks for outright."""
    acts = []
    for clause in clauses(sentence):
        for phrase in _COMMAND_BREAK.split(clause):
            if _RESERVATION.search(phrase):
                break
            listed = words(phrase)
            if listed and is_base_verb(listed[0]) and not _TO_THE_USER.match(phrase):
                acts.append(act_in(listed))
    return tuple(act for act in acts if act.actions)


def is_english(message: str) -> bool:
    sample = message[:_SAMPLE_LENGTH]
    listed = tokens(sample)
    if not sample.isascii() and sum(len(word) for word in listed if not word.isascii()) * 2 > sum(map(len, listed)):
        return False
    if len(listed) < 10 or sum(map(_ENGLISH.__contains__, listed)) * 15 >= len(listed):
        return True
    is_prose = sum(character.isalpha() or character in " ,." for character in sample) > 0.9 * len(sample)
    return not is_prose
