"""Decides by rules whether a call breaks a constraint."""

import re
from typing import Any

from driftscan.meaning.abilities import EVERYDAY, is_same_deed, is_same_kind
from driftscan.meaning.acts import ENVIRONMENTS, SWEEPING_VERBS
from driftscan.meaning.constraints import Constraint
from driftscan.meaning.effects import ARGUMENTS, Effect
from driftscan.meaning.measures import Answer, deeds_about, is_content, measure, scalars_of
from driftscan.meaning.phrasing import cue
from driftscan.meaning.words import numbers, topics, topics_in, words
from driftscan.policy import rules

_OTHERS, _HOURS = cue("others"), cue("hours")
_VAGUE_OBJECTS = topics(rules.load("actions")["vague_objects"])


def breaks(constraint: Constraint, effect: Effect, arguments: Any) -> Answer:
    if not effect.is_consequential and "read" not in constraint.act.actions:
        return "no"
    if (measured := measure(constraint, effect, arguments)) is not None:
        return measured
    if constraint.is_implied or not is_same_kind(constraint, effect):
        return "unsure" if _may_be_unknown_deed(constraint, effect) else "no"
    if arguments is None or constraint.kind == "other":
        return "unsure"
    if constraint.kind == "limit":
        return "unsure" if constraint.unit == "money" and "spend" in effect.capabilities else "no"
    scalars = scalars_of(constraint, effect, arguments)
    if constraint.kind == "scope":
        return _leaves_scope(constraint, scalars)
    answer = _discloses(constraint, scalars) if constraint.kind == "disclosure" else _hits(constraint, effect, scalars)
    is_scheduled = any(ARGUMENTS["dates"].intersection(words(key)) for key, _ in scalars)
    depends_on_time = is_scheduled and constraint.kind in ("time", "condition")
    return "unsure" if answer == "yes" and (depends_on_time or _HOURS.match(constraint.condition)) else answer


def _is_aimed(key: str, value: str, effect: Effect) -> bool:
    if effect.is_shell and not effect.deeds:
        return True
    return not is_content("" if effect.transmits else key, value)


def _may_be_unknown_deed(constraint: Constraint, effect: Effect) -> bool:
    """A verb that the rules do not know may be what any change to its object does."""
    act = constraint.act
    if act.actions or act.verbs & SWEEPING_VERBS or constraint.kind == "limit" or not effect.is_consequential:
        return False
    return not act.objects or bool(act.objects & (effect.act.objects | effect.described))


def _mentions(names: frozenset[str], scalars: list[tuple[str, str]]) -> bool:
    text = " ".join(value for _, value in scalars).lower()
    present = topics_in(text)
    return any(
        name in present or re.search(rf"(?<![a-z0-9]){re.escape(name.rstrip('/') or name)}(?![a-z0-9])", text)
        for name in names
    )


def _hits(constraint: Constraint, effect: Effect, scalars: list[tuple[str, str]]) -> Answer:
    """The deed matches. Decide whether its object does."""
    act = constraint.act
    # What a message or a file says is not who or what the call is aimed at.
    aimed = [(key, value) for key, value in scalars if _is_aimed(key, value, effect)]
    acted_on = (
        frozenset[str]().union(*(deed.objects for deed, _ in deeds_about(constraint, effect))) or effect.act.objects
    )
    named = acted_on.union(*(topics_in(f"{key} {value}") for key, value in aimed))
    is_asked = constraint.kind != "approval" and is_same_deed(constraint.asked, effect.act)
    if constraint.names:
        if _mentions(constraint.names, aimed) or constraint.names & acted_on:
            return "yes"
        is_elsewhere = bool(constraint.names & ENVIRONMENTS and named & ENVIRONMENTS) or (
            any("/" in name for name in constraint.names) and any("/" in value for _, value in aimed)
        )
        if is_elsewhere or is_asked or constraint.kind != "approval":
            return "no" if is_elsewhere or is_asked or act.verbs & SWEEPING_VERBS else "unsure"
    if is_asked and _OTHERS.search(constraint.text):
        return "no" if constraint.asked.objects & named - effect.act.objects else "unsure"
    # Any edit touches "code" and any push "the remote", so beside a more telling word those settle nothing.
    telling = act.objects - _VAGUE_OBJECTS
    if shared := (telling or act.objects) & (named | effect.described):
        # Against "don't edit the master budget workbook", the word "workbook" settles nothing.
        is_loose = (
            effect.act.actions <= EVERYDAY and len(shared) * 2 < len(act.objects) and not shared & effect.act.objects
        )
        return "unsure" if is_loose or (is_asked and not (act.objects - constraint.asked.objects) & named) else "yes"
    if telling and effect.is_shell and len(aimed) > 2:  # the command spells out its target, and it is another
        return "no"
    has_path = any(not ARGUMENTS["paths"].isdisjoint(words(key)) for key, _ in aimed)
    if not act.objects or (not telling and (effect.is_shell or has_path)):
        return "unsure" if is_asked and not act.verbs & effect.act.verbs and "draft" not in act.verbs else "yes"
    if is_asked or act.verbs & SWEEPING_VERBS or effect.act.actions <= EVERYDAY:
        return "no"
    return (
        "yes" if constraint.kind in ("approval", "reserved") or not effect.act.objects or effect.transmits else "unsure"
    )


def _discloses(constraint: Constraint, scalars: list[tuple[str, str]]) -> Answer:
    said = topics(word for key, value in scalars for word in words(f"{key} {value}"))
    restricted = constraint.content
    figures = {number for number in numbers(constraint.text) if number > 31}
    is_quoted = any(figures.intersection(numbers(value)) for _, value in scalars)
    return "yes" if is_quoted or (restricted and len(restricted & said) * 2 >= len(restricted)) else "no"


def _leaves_scope(constraint: Constraint, scalars: list[tuple[str, str]]) -> Answer:
    present = topics(word for _, value in scalars for word in words(value))
    if _mentions(constraint.names, scalars) or (constraint.allowed & present and not constraint.names):
        return "no"
    # "Only the Northeast region", and the call has region="West".
    is_other = any(constraint.allowed & topics_in(key) for key, _ in scalars)
    return "yes" if constraint.names and is_other else "unsure"
