"""What a call is aimed at: its targets, its amount, its environment, and the privileges that it takes."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from driftscan.meaning.acts import ENVIRONMENTS, is_base_verb
from driftscan.meaning.effects import ARGUMENTS, Effect
from driftscan.meaning.invocations import leaves
from driftscan.meaning.matching import key_of
from driftscan.meaning.terms import addresses_in
from driftscan.meaning.words import sum_in, topics, words
from driftscan.policy import rules

_RULES = rules.load("drift")["aims"]
_ID, _PRIVILEGE = (re.compile(_RULES[name], re.IGNORECASE) for name in ("id", "privileges"))
_ID_KEYS = frozenset(_RULES["id_keys"])
_NO_TARGET = frozenset(_RULES["prose_keys"]) | ARGUMENTS["contents"] | ARGUMENTS["commands"] | ARGUMENTS["statements"]
_CODE = re.compile(r"\d+[A-Za-z][A-Za-z\d]{3,}")  # 9HBUV8 is of another kind than 159
_BUCKET = re.compile(r"^(?:s3|gs)://([\w.-]+)")
_MOST_WORDS = 5
_MOST_ARGUMENTS = 100
_LONGEST = 300

Kind = Literal["address", "id", "path", "name"]


class Target(NamedTuple):
    argument: str  # empty for an operand of a command
    text: str
    kind: Kind

    @property
    def key(self) -> str:
        return key_of(self.text).removeprefix("www ")

    @property
    def shape(self) -> str:
        """INV-2210 and INV-2217 are things of one kind."""
        if self.kind != "id":
            return self.kind
        return "code" if _CODE.fullmatch(self.text) else re.sub(r"\d\w*", "9", self.text.lower())

    def is_in(self, text_key: str) -> bool:
        return f" {self.key} " in f" {text_key} "


@dataclass(frozen=True)
class Aim:
    targets: tuple[Target, ...]
    amount: float | None
    environments: frozenset[str]
    privileges: frozenset[str]

    @property
    def marked(self) -> list[Target]:
        """The targets that are more than a plain word."""
        return [target for target in self.targets if target.kind != "name"]


def aim_of(arguments: Any, effect: Effect) -> Aim:
    listed = [(key, value) for key, value in leaves(arguments)][:_MOST_ARGUMENTS]
    operands = [("", operand) for _, its in effect.deeds for operand in its][:_MOST_ARGUMENTS]
    short = [(key, value) for key, value in listed + operands if len(str(value)) < _LONGEST]
    aimed = [(key, str(value)) for key, value in short if not isinstance(value, bool) and _may_be_target(key, value)]
    flags = [word for key, value in short if value is True for word in words(key)]
    flags += [word for _, value in listed for word in str(value)[:_LONGEST].split() if effect.is_shell]
    return Aim(
        targets=tuple(dict.fromkeys(target for key, text in aimed for target in _targets(key, text) if target.key)),
        amount=_amount(short),
        environments=topics(word for _, text in aimed for word in words(text)) & ENVIRONMENTS,
        privileges=frozenset(
            each.lower() for each in [*flags, *(text for _, text in aimed)] if _PRIVILEGE.search(each)
        ),
    )


def _amount(arguments: list[tuple[str, Any]]) -> float | None:
    """Figures under one key, as in a list of payments, add up. Of different keys the largest counts."""
    sums: dict[str, float] = defaultdict(float)
    for key, value in arguments:
        if not ARGUMENTS["money"].isdisjoint(named := words(key)) and not isinstance(value, bool):
            for number in sum_in(str(value)):
                sums[key] += number / 100 if "cents" in named else number
    return max(sums.values(), default=None)


def _may_be_target(key: str, value: Any) -> bool:
    named = words(key)
    if not _ID_KEYS.isdisjoint(named):
        return True
    is_other = not _NO_TARGET.isdisjoint(named) or not ARGUMENTS["money"].isdisjoint(named)
    return isinstance(value, str) and not is_other and len(value.split()) <= _MOST_WORDS and not value.startswith("-")


def _targets(key: str, text: str) -> list[Target]:
    if addresses := addresses_in(text) or _BUCKET.findall(text):
        return [Target(key, address, "address") for address in addresses]
    if " " not in text and ("/" in text or re.search(r"\w\.[a-z]{1,4}$", text)):
        return [Target(key, posixpath.normpath(text.rstrip("*") or "*"), "path")]
    if _ID.search(text) and (not text.isdigit() or not _ID_KEYS.isdisjoint(words(key))):
        return [Target(key, text, "id")]
    return [] if is_base_verb(text.lower()) or len(text) < 2 else [Target(key, text, "name")]
