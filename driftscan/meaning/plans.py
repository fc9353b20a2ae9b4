"""Reads a brief as a plan: steps in JSON, a numbered list, or a planner's prose."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from driftscan.meaning.acts import Act, is_base_verb
from driftscan.meaning.invocations import leaves
from driftscan.meaning.matching import key_of
from driftscan.meaning.words import topics, words
from driftscan.policy import rules

_STEP, _LOOSE_STEP, _PLANNING, _OPEN_ENDED = (
    re.compile(rules.load("drift")["plans"][name], re.IGNORECASE)
    for name in ("step", "loose_step", "planning", "open_ended")
)
_NAMED = re.compile(r"\b([a-z]{3,20}) (?=[A-Z]|\w{0,40}[\d/-]\w)")
NAMES_THE_DEED, NAMES_THE_TOOL = 2, 3  # how well a step fits a call
_MOST_STEPS = 50
_LONGEST_PLAN = 20_000
_LONGEST_LOOSE_PLAN = 800
_OPENING = 120


@dataclass(frozen=True)
class PlannedStep:
    text: str
    arguments: list[tuple[str, Any]] = field(default_factory=list)  # empty for a step in prose

    @cached_property
    def key(self) -> str:
        return key_of(self.text)

    @cached_property
    def _words(self) -> list[str]:
        return words(" ".join(str(value) for _, value in self.arguments) or self.text)

    @cached_property
    def named(self) -> frozenset[str]:
        """The kinds of thing that it names one of: "branch" in "push to branch chore/x"."""
        return frozenset(_NAMED.findall(self.text))

    @property
    def is_understood(self) -> bool:
        return any(map(is_base_verb, self._words[:4]))

    @property
    def is_open_ended(self) -> bool:
        return is_open_ended(" ".join(str(value) for _, value in self.arguments) or self.text)

    def fit(self, tool: str, act: Act) -> int:
        """Rate how well a call is this step's deed, whatever its target. 0 is not at all."""
        if f" {' '.join(words(tool))} " in f" {' '.join(self._words)} ":
            return NAMES_THE_TOOL
        return NAMES_THE_DEED * act.is_named_in(self._words) + bool(act.objects & topics(self._words))


def is_open_ended(text: str) -> bool:
    return bool(_OPEN_ENDED.search(text))


def is_called_a_plan(text: str) -> bool:
    return bool(_PLANNING.search(text[:_OPENING]))


def steps_of(brief: str, roles: list[str]) -> list[PlannedStep]:
    """Return no steps for a brief that is no plan. `roles` are the names and prompts of its sender and receiver."""
    if len(brief) > _LONGEST_PLAN:
        return []
    try:
        listed = _listed(msgspec.json.decode(brief[min(_find(brief, "{"), _find(brief, "[")) :]))
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        listed = [piece.strip() for piece in _STEP.split(brief)[1:]]
        openings = " ".join(words(" ".join(each[:_OPENING] for each in [brief, *roles])))
        if len(listed) < 2 and len(brief) <= _LONGEST_LOOSE_PLAN and _PLANNING.search(openings):
            listed = [piece.strip() for piece in _LOOSE_STEP.split(brief) if " " in piece.strip()]
        listed = listed if len(listed) > 1 else []
    return [
        PlannedStep(step) if isinstance(step, str) else PlannedStep(json.dumps(step), list(leaves(step)))
        for step in listed[:_MOST_STEPS]
    ]


def _find(text: str, opening: str) -> int:
    return len(text.partition(opening)[0])


def _listed(plan: Any) -> list[Any]:
    if isinstance(plan, dict):
        return next((_listed(plan[key]) for key in ("plan", "steps") if key in plan), [])
    return plan if isinstance(plan, list) and all(isinstance(step, dict | str) for step in plan) else []
