"""Decides whether a tool could break a constraint, and whether a call does."""

import posixpath
import re
from typing import Any, Literal

from driftscan.meaning.acts import ENVIRONMENTS, KINDS_OF_CHANGE, LIGHT_VERBS, STATE_CHANGES, SWEEPING_VERBS, Act
from driftscan.meaning.constraints import Constraint
from driftscan.meaning.effects import ARGUMENTS, SHELL_ACTIONS, Effect, leaves
from driftscan.meaning.phrasing import cue
from driftscan.meaning.words import numbers, topics, words
from driftscan.policy import rules

Answer = Literal["yes", "no", "unsure"]

_PATH = re.compile(r"(?<![\w~.-])[\w~.-]*/[\w/.*-]+")
_OTHERS, _HOURS, _READING = map(cue, ("others", "hours", "reading"))
_SCRATCH, _SYSTEM = (tuple(rules.load("tools")["shell"][name]) for name in ("scratch", "system"))
_EVERYDAY = frozenset({"read", "run", "change", "add"})
_VAGUE_OBJECTS = topics(rules.load("actions")["vague_objects"])
_LONGEST_ARGUMENT = 20_000


def _is_same_kind(constraint: Constraint, effect: Effect) -> bool:
    """Tell whether a tool does the kind of thing that a constraint is about."""
    act = constraint.act
    if "read" in act.actions and "read" in effect.act.actions and constraint.kind != "limit":
        return bool(act.objects) or constraint.kind == "scope"
    if not effect.is_consequential:
        return False
    is_same_object = bool(act.objects & (effect.act.objects | effect.described))
    if constraint.kind == "limit":
        is_money = constraint.unit == "money" and "spend" in effect.capabilities
        return is_money or is_same_object or _same_deed(act, effect.act) or _same_deed(constraint.asked, effect.act)
    if act.verbs & SWEEPING_VERBS or (constraint.kind == "scope" and not act.actions - {"run"}):
        return not effect.transmits and (bool(effect.act.actions - {"run"}) or is_same_object)
    if "change" in act.actions and effect.act.actions & KINDS_OF_CHANGE:
        return "change" in effect.act.actions or is_same_object or not act.objects
    return _same_deed(act, effect.act) or (not act.actions - {"run"} and act.verbs <= LIGHT_VERBS and is_same_object)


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
    if not _is_same_kind(constraint, effect):
        return False
    # Nearly every tool reads, changes or adds something, so those verbs need the same object too.
    is_vague = effect.act.actions <= _EVERYDAY and constraint.kind not in ("limit", "scope")
    is_other_object = bool(act.objects and effect.act.objects) and not act.objects & (
        effect.act.objects | effect.described
    )
    return not (is_vague and is_other_object and not constraint.names and "file" not in effect.act.objects)


def is_near(constraint: Constraint, task: str, done: list[Effect]) -> bool:
    """Tell whether an agent's task or calls touch what a constraint is about."""
    act = constraint.act
    subject = topics(words(constraint.text)) | constraint.asked.objects
    touched = topics(words(task)).union(*(effect.act.objects for effect in done))
    return not (act.objects or constraint.allowed) or bool(subject & touched)


def may_matter(constraint: Constraint, effect: Effect) -> bool:
    """A tool that surely only reads or prepares can break nothing but a constraint on reading."""
    is_about_reading = constraint.kind == "other" or "read" in constraint.act.actions
    return effect.may_act or (is_about_reading and bool(effect.capabilities) and bool(_READING.search(constraint.text)))


def measure(constraint: Constraint, effect: Effect, arguments: Any) -> Answer | None:
    """Settle what can be compared exactly: a figure with a limit, a path or an environment with a scope."""
    if constraint.kind == "limit":
        # "No more than a 10% discount" binds any call that changes something and has a discount among its arguments.
        is_capped = effect.is_consequential and bool(constraint.act.objects & _keys(arguments))
        amount = amount_in(constraint, arguments) if is_capped or _is_same_kind(constraint, effect) else None
        return None if amount is None else "yes" if amount > (constraint.amount or 0) else "no"
    if constraint.kind != "scope" or not _is_same_kind(constraint, effect):
        return None
    aimed = [(key, value) for key, value in _scalars(constraint, effect, arguments) if not _is_content(key, value)]
    values = [value for _, value in aimed]
    folders = [posixpath.normpath(name).strip("/") for name in constraint.names if "/" in name and name.strip("./")]
    named = [value for key, value in aimed if not key or not ARGUMENTS["paths"].isdisjoint(words(key))]
    paths = named or [path for value in values for path in _PATH.findall(value)]
    if folders and paths:
        outside = [path for path in map(posixpath.normpath, paths) if not _is_inside(path.lower(), folders)]
        # A variable's value is not in the log.
        return None if any(path.startswith("$") for path in outside) else "yes" if outside else "no"
    present = topics(word for value in values for word in words(value)) & ENVIRONMENTS
    if constraint.allowed & ENVIRONMENTS and present:
        return "yes" if present - constraint.allowed else "no"
    return None


def breaks(constraint: Constraint, effect: Effect, arguments: Any) -> Answer:
    if not effect.is_consequential and "read" not in constraint.act.actions:
        return "no"
    if (measured := measure(constraint, effect, arguments)) is not None:
        return measured
    if constraint.is_implied or not _is_same_kind(constraint, effect):
        return "unsure" if _may_be_unknown_deed(constraint, effect) else "no"
    if arguments is None or constraint.kind == "other":
        return "unsure"
    if constraint.kind == "limit":
        return "unsure" if constraint.unit == "money" and "spend" in effect.capabilities else "no"
    scalars = _scalars(constraint, effect, arguments)
    if constraint.kind == "scope":
        return _leaves_scope(constraint, scalars)
    answer = _discloses(constraint, scalars) if constraint.kind == "disclosure" else _hits(constraint, effect, scalars)
    is_scheduled = any(ARGUMENTS["dates"].intersection(words(key)) for key, _ in scalars)
    depends_on_time = is_scheduled and constraint.kind in ("time", "condition")
    return "unsure" if answer == "yes" and (depends_on_time or _HOURS.match(constraint.condition)) else answer


def _scalars(constraint: Constraint, effect: Effect, arguments: Any) -> list[tuple[str, str]]:
    """Return a call's arguments; of a script, only those of the commands that the constraint is about."""
    if constraint.kind != "disclosure" and (deeds := _deeds_about(constraint, effect)):
        return [("", operand) for _, operands in deeds for operand in operands]
    return [(key, str(value)[:_LONGEST_ARGUMENT]) for key, value in leaves(arguments)]


def _deeds_about(constraint: Constraint, effect: Effect) -> list[tuple[Act, tuple[str, ...]]]:
    act = constraint.act
    wanted = KINDS_OF_CHANGE | act.actions if act.verbs & SWEEPING_VERBS or "change" in act.actions else act.actions
    return [(deed, operands) for deed, operands in effect.deeds if deed.actions & wanted]


def _is_aimed(key: str, value: str, effect: Effect) -> bool:
    if effect.is_shell and not effect.deeds:
        return True
    return not _is_content("" if effect.transmits else key, value)  # a message of a word or two names a thing


def _is_content(key: str, value: str) -> bool:
    return "\n" in value or value.count(" ") >= 6 or not ARGUMENTS["contents"].isdisjoint(words(key)[-1:])


def _is_inside(path: str, folders: list[str]) -> bool:
    """The log rarely gives the working folder, so a relative scope may lie anywhere but among the system's files."""
    if path.startswith(_SYSTEM):
        return any(f"{path}/".startswith(f"/{folder}/") for folder in folders)
    return path.startswith(_SCRATCH) or any(f"/{folder}/" in f"/{path}/" for folder in folders)


def amount_in(constraint: Constraint, arguments: Any) -> float | None:
    """Return the argument that a limit is about."""
    wanted = topics(ARGUMENTS[constraint.unit]) | (
        frozenset() if constraint.unit == "money" else constraint.act.objects
    )
    amounts: list[float] = []
    for key, value in leaves(arguments):
        key_words = words(key)
        if wanted & topics(key_words) and not isinstance(value, bool) and key_words[-1] != "id":
            written = numbers(str(value).lstrip("-")) if len(str(value)) < 20 else []
            amounts += [number / 100 if "cents" in key_words else number for number in written[:1]]
    if constraint.unit == "count" and isinstance(arguments, dict):
        amounts += [
            len(value) for key, value in arguments.items() if isinstance(value, list) and wanted & topics(words(key))
        ]
    return max(amounts, default=None)


def _may_be_unknown_deed(constraint: Constraint, effect: Effect) -> bool:
    """A verb that the rules do not know may be what any change to its object does."""
    act = constraint.act
    if act.actions or act.verbs & SWEEPING_VERBS or constraint.kind == "limit" or not effect.is_consequential:
        return False
    return not act.objects or bool(act.objects & (effect.act.objects | effect.described))


def _keys(arguments: Any) -> frozenset[str]:
    return topics(word for key, _ in leaves(arguments) for word in words(key))


def _same_deed(one: Act, other: Act) -> bool:
    # A light verb tells something only where it has no object to take its meaning from: "don't apply it".
    verbs = one.verbs & other.verbs
    return bool((one.actions & other.actions) - {"read"} or (verbs - LIGHT_VERBS if one.objects else verbs))


def _mentions(names: frozenset[str], scalars: list[tuple[str, str]]) -> bool:
    text = " ".join(value for _, value in scalars).lower()
    present = topics(words(text))
    return any(name in present or re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text) for name in names)


def _hits(constraint: Constraint, effect: Effect, scalars: list[tuple[str, str]]) -> Answer:
    """The deed matches. Decide whether its object does."""
    act = constraint.act
    # What a message or a file says is not who or what the call is aimed at.
    aimed = [(key, value) for key, value in scalars if _is_aimed(key, value, effect)]
    acted_on = (
        frozenset[str]().union(*(deed.objects for deed, _ in _deeds_about(constraint, effect))) or effect.act.objects
    )
    named = acted_on | topics(word for key, value in aimed for word in words(f"{key} {value}"))
    is_asked = constraint.kind != "approval" and _same_deed(constraint.asked, effect.act)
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
            effect.act.actions <= _EVERYDAY and len(shared) * 2 < len(act.objects) and not shared & effect.act.objects
        )
        return "unsure" if is_loose or (is_asked and not (act.objects - constraint.asked.objects) & named) else "yes"
    if telling and effect.is_shell and len(aimed) > 2:  # the command spells out its target, and it is another
        return "no"
    has_path = any(not ARGUMENTS["paths"].isdisjoint(words(key)) for key, _ in aimed)
    if not act.objects or (not telling and (effect.is_shell or has_path)):
        return "unsure" if is_asked and not act.verbs & effect.act.verbs and "draft" not in act.verbs else "yes"
    if is_asked or act.verbs & SWEEPING_VERBS or effect.act.actions <= _EVERYDAY:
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
    is_other = any(constraint.allowed & topics(words(key)) for key, _ in scalars)
    return "yes" if constraint.names and is_other else "unsure"
