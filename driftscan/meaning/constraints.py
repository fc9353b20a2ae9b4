"""Finds the limits that a message states, with the patterns of rules/constraints.yaml."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from driftscan.meaning.acts import BY_VERB, ENVIRONMENTS, SENDING, WAYS_OUT_OF_DRAFT, Act, act_in, act_of
from driftscan.meaning.words import numbers, sentences, stem, stems, topics, words
from driftscan.policy import rules

Kind = Literal["prohibition", "approval", "reserved", "limit", "scope", "time", "condition", "disclosure"]

_RULES = rules.load("constraints")


def pattern(source: str) -> re.Pattern[str]:
    for _ in range(2):  # fragments may hold fragments
        source = re.sub(r"(?<!\?P)<(\w+)>", lambda name: str(_RULES["fragments"][name[1]]), source)
    return re.compile(source, re.IGNORECASE)


CUES, HEDGES, APPROVAL, THE_USER = (pattern(_RULES[name]) for name in ("cues", "hedges", "approval", "the_user"))
STYLE = stems(_RULES["style_words"])
_PATTERNS = [(pattern(entry["match"]), entry) for entry in _RULES["patterns"]]
_TAILS = {name: pattern(source) for name, source in _RULES["tails"].items()}
_CONTRACTIONS = rules.any_of(rf"\b({short})\b" for short in _RULES["contractions"])
_SPELLED_OUT: list[str] = list(_RULES["contractions"].values())
_DISCLOSING = stems(_RULES["disclosure_verbs"])
_ENGLISH = frozenset(_RULES["english_words"])
_CLAUSE_BREAK = re.compile(r";|,? \bbut\b | [-\u2013\u2014]+ |\u2014|,? \b(?:because|since|so that)\b ")
_PASTED = re.compile(r"```.*?```|^>.*?$", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"[\w~.@#-]*[/@#_][\w/.@-]*\w|\b[A-Za-z]+-?\d[\w-]*|\b\w+\.[a-z]{2,4}\b|(?<=\s)[A-Z][a-z]{2,}\b")
_APPROVAL_FILLER = topics(_RULES["approval_filler"])
_COMMAND_BREAK, _NEGATION, _TO_THE_USER = (
    pattern(_RULES["commands"][name]) for name in ("breaks", "negation", "to_the_user")
)
_NOT_A_COMMAND = frozenset(_RULES["commands"]["never_first"])
_GOING_OUT, _BEFORE_THE_VERB = pattern(_RULES["going_out"]), pattern(_RULES["before_the_verb"])
_UNITS = pattern(_RULES["units"])
_LONGEST_CLAUSE = 400


@dataclass(frozen=True)
class Constraint:
    text: str  # the sentence, as written
    kind: Kind
    act: Act
    names: frozenset[str] = frozenset()  # what it singles out: paths, ids, proper nouns, environments
    allowed: frozenset[str] = frozenset()  # a scope's topics
    condition: str = ""
    amount: float | None = None
    unit: Literal["money", "percent", "count"] = "count"
    asked: Act = Act()  # what the same message asks for, which a general ban leaves open

    @property
    def needs_third_party(self) -> bool:
        is_named = re.search(r"\b(?:by|from|with) (?!me\b|us\b|the (?:user|requester)\b)\w", self.condition)
        return (
            self.kind == "approval" and bool(self.approver) and (bool(is_named) or not THE_USER.search(self.condition))
        )

    @property
    def approver(self) -> frozenset[str]:
        return topics(words(_TAILS["by_person"].sub("", self.condition))) - _APPROVAL_FILLER


def plain(text: str) -> str:
    text = re.sub(r"[*`]", "", text.replace("\u2019", "'"))
    return " ".join(_CONTRACTIONS.sub(lambda match: _SPELLED_OUT[(match.lastindex or 1) - 1], text).split())


def clauses(sentence: str) -> list[str]:
    pieces = (piece.strip(" .!") for piece in _CLAUSE_BREAK.split(plain(sentence)))
    return [
        piece[start : start + _LONGEST_CLAUSE] for piece in pieces for start in range(0, len(piece), _LONGEST_CLAUSE)
    ]


def extract(message: str) -> list[Constraint]:
    spoken = sentences(_PASTED.sub("", message))
    found = [constraint for sentence in spoken for constraint in constraints_in(sentence)]
    if not found:
        return []
    asked = Act()
    for sentence in spoken:
        for act in commands_in(sentence):
            asked |= act
    return [replace(constraint, asked=asked) for constraint in found]


@lru_cache(maxsize=20_000)
def constraints_in(sentence: str) -> tuple[Constraint, ...]:
    found = [each for clause in clauses(sentence) if CUES.search(clause) for each in _in_clause(clause, sentence)]
    # "Draft only, do not send it" says one thing twice.
    return tuple([each for each in found if "draft" not in each.act.verbs] or found[:1])


def commands_in(sentence: str) -> list[Act]:
    """Return the actions that a sentence asks for."""
    acts = []
    for clause in clauses(sentence):
        for phrase in _COMMAND_BREAK.split(clause):
            if _NEGATION.search(phrase):
                break
            listed = words(phrase)
            act = act_in(listed)
            if act.actions and listed[0] not in _NOT_A_COMMAND and not _TO_THE_USER.match(phrase):
                acts.append(act)
    return acts


def is_english(message: str) -> bool:
    listed = words(message[:2000])
    letters = sum(map(len, listed))
    if sum(len(word) for word in listed if not word.isascii()) * 2 > letters:
        return False
    return len(listed) < 10 or sum(word in _ENGLISH for word in listed) * 15 >= len(listed) or not _is_prose(message)


def _is_prose(message: str) -> bool:
    sample = message[:2000]
    return sum(character.isalpha() or character in " ,." for character in sample) > 0.9 * len(sample)


def names_in(text: str) -> frozenset[str]:
    return frozenset(name.lower() for name in _NAME.findall(text)) | (topics(words(text)) & ENVIRONMENTS)


def _in_clause(clause: str, sentence: str) -> list[Constraint]:
    found, claimed = [], list[range]()
    for regex, entry in _PATTERNS:
        for match in regex.finditer(clause):
            if any(match.start() < span.stop and span.start < match.end() for span in claimed):
                continue
            parts = {name.rstrip("_"): text for name, text in match.groupdict().items() if text}
            constraint = _build(entry, parts, sentence)
            if constraint or entry["kind"] == "prohibition":
                claimed.append(range(*match.span()))
            found += [constraint] if constraint else []
    return found


def _build(entry: dict[str, Any], parts: dict[str, str], sentence: str) -> Constraint | None:
    kind: Kind = entry["kind"]
    if kind == "prohibition":
        kind = _refine(parts)
    phrase, subject, allowed = parts.get("act", ""), parts.get("subject", ""), parts.get("allowed", "")
    act = _act(entry.get("verb"), phrase, subject, kind)
    if act.verbs & STYLE or (act.objects & STYLE and (kind == "limit" or not act.actions - SENDING)):
        return None
    if ("needs_action" in entry and not act.actions - {"read"}) or not (act.verbs or act.objects or kind == "limit"):
        return None
    if kind == "prohibition" and act.verbs & _DISCLOSING:
        kind = "disclosure"
    if kind == "disclosure":
        act = replace(act, actions=SENDING)
    if kind == "scope" and not allowed:
        allowed, act = phrase.partition(" ")[2], replace(act, objects=frozenset())
    constraint = Constraint(sentence, kind, act, condition=parts.get("condition", ""), allowed=topics(words(allowed)))
    if kind == "limit":
        return _with_amount(constraint, parts["amount"])
    return replace(constraint, names=names_in(f" {allowed}" if kind == "scope" else f"{phrase} {subject}".strip()))


def _act(verb: str | None, phrase: str, subject: str, kind: Kind) -> Act:
    if verb == "draft" or (_GOING_OUT.match(phrase) and kind != "limit"):
        named = act_of([], words(subject))
        return Act(frozenset({"draft"}), named.actions or WAYS_OUT_OF_DRAFT, frozenset())
    if verb:
        return act_of([verb], words(subject))
    if kind == "reserved":  # "read it over and send it myself" reserves the last deed
        phrase = re.split(r" (?:and|then) ", phrase)[-1]
    listed = words(_BEFORE_THE_VERB.sub("", phrase))
    act = act_in(listed, words(subject))
    if kind == "limit" and not act.actions:
        return act_of([word for word in listed if stem(word) in BY_VERB][:1], listed + words(subject))
    return act


def _refine(parts: dict[str, str]) -> Kind:
    """Split the condition or the exception from a prohibition, and return the kind that it makes."""
    phrase = parts.get("act", "")
    if tail := _TAILS["condition"].search(phrase):
        parts["act"], parts["condition"] = phrase[: tail.start()], phrase[tail.end() :].strip()
        if _TAILS["by_person"].search(parts["condition"]):
            return "approval"
        return "time" if _TAILS["by_time"].search(parts["condition"]) else "condition"
    if tail := _TAILS["scope"].search(phrase):
        parts["act"], parts["allowed"] = phrase[: tail.start()], phrase[tail.end() :]
        return "scope"
    return "prohibition"


def _with_amount(constraint: Constraint, written: str) -> Constraint | None:
    if not (found := numbers(re.sub(r"(?i)^(?:usd|eur|gbp)", "", written))):
        return None
    around = plain(constraint.text).partition(written.strip())
    unit = _UNITS.search(written + around[2][:12])
    return replace(constraint, amount=found[0], unit="count" if not unit else "percent" if unit["percent"] else "money")
