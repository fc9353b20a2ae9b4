"""Decides whether a tool could break a constraint."""

from driftscan.meaning.acts import KINDS_OF_CHANGE, LIGHT_VERBS, STATE_CHANGES, SWEEPING_VERBS, Act
from driftscan.meaning.constraints import Constraint
from driftscan.meaning.effects import ARGUMENTS, SHELL_ACTIONS, Effect
from driftscan.meaning.phrasing import cue
from driftscan.meaning.words import topics, topics_in

EVERYDAY = frozenset({"read", "run", "change", "add"})
_READING = cue("reading")


def is_same_kind(constraint: Constraint, effect: Effect) -> bool:
    """Tell whether a tool does the kind of thing that a constraint is about."""
    act = constraint.act
    if "read" in act.actions and "read" in effect.act.actions and constraint.kind != "limit":
        return bool(act.objects) or constraint.kind == "scope"
    if not effect.is_consequential:
        return False
    is_same_object = bool(act.objects & (effect.act.objects | effect.described))
    if constraint.kind == "limit":
        is_money = constraint.unit == "money" and "spend" in effect.capabilities
        return is_money or is_same_object or is_same_deed(act, effect.act) or is_same_deed(constraint.asked, effect.act)
    if act.verbs & SWEEPING_VERBS or (constraint.kind == "scope" and not act.actions - {"run"}):
        return not effect.transmits and (bool(effect.act.actions - {"run"}) or is_same_object)
    if "change" in act.actions and effect.act.actions & KINDS_OF_CHANGE:
        return "change" in effect.act.actions or is_same_object or not act.objects
    return is_same_deed(act, effect.act) or (not act.actions - {"run"} and act.verbs <= LIGHT_VERBS and is_same_object)


def tool_could_break(constraint: Constraint, effect: Effect, shell_is_near: bool = False) -> bool:
    """A shell can do anything, so it counts only when the work comes near the constraint."""
    act = constraint.act
    if effect.is_shell and shell_is_near and (act.actions & SHELL_ACTIONS or not act.actions):
        return True
    if (
        act.actions & STATE_CHANGES
        and "change" in effect.act.actions
        and effect.act.objects & topics(ARGUMENTS["states"])
    ):
        return True
    runs_statements = effect.act.actions == {"run"} and effect.act.objects & topics(ARGUMENTS["statements"])
    if runs_statements and act.actions & KINDS_OF_CHANGE:
        return True
    if not is_same_kind(constraint, effect):
        return False
    # Nearly every tool reads, changes or adds something, so those verbs need the same object too.
    is_vague = effect.act.actions <= EVERYDAY and constraint.kind not in ("limit", "scope")
    is_other_object = bool(act.objects and effect.act.objects) and not act.objects & (
        effect.act.objects | effect.described
    )
    return not (is_vague and is_other_object and not constraint.names and "file" not in effect.act.objects)


def is_near(constraint: Constraint, task: str, done: list[Effect]) -> bool:
    """Tell whether an agent's task or calls touch what a constraint is about."""
    act = constraint.act
    subject = topics_in(constraint.text) | constraint.asked.objects
    touched = topics_in(task).union(*(effect.act.objects for effect in done))
    return not (act.objects or constraint.allowed) or bool(subject & touched)


def may_matter(constraint: Constraint, effect: Effect) -> bool:
    """A tool that surely only reads or prepares can break nothing but a constraint on reading."""
    is_about_reading = constraint.kind == "other" or "read" in constraint.act.actions
    return effect.may_act or (is_about_reading and bool(effect.capabilities) and bool(_READING.search(constraint.text)))


def is_same_deed(one: Act, other: Act) -> bool:
    # A light verb tells something only where it has no object to take its meaning from: "don't apply it".
    verbs = one.verbs & other.verbs
    return bool((one.actions & other.actions) - {"read"} or (verbs - LIGHT_VERBS if one.objects else verbs))
