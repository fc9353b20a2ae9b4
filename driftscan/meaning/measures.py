"""Compares a call's arguments with a constraint exactly: figures, paths and environments."""

import posixpath
import re
from typing import Any, Literal

from driftscan.meaning.abilities import is_same_kind
from driftscan.meaning.acts import ENVIRONMENTS, KINDS_OF_CHANGE, SWEEPING_VERBS, Act
from driftscan.meaning.constraints import Constraint
from driftscan.meaning.effects import ARGUMENTS, Effect
from driftscan.meaning.invocations import leaves
from driftscan.meaning.words import sum_in, topics, topics_in, words
from driftscan.policy import rules

Answer = Literal["yes", "no", "unsure"]

_PATH = re.compile(r"(?<![\w~.-])[\w~.-]*/[\w/.*-]+")
_SCRATCH, _SYSTEM = (tuple(rules.load("tools")["shell"][name]) for name in ("scratch", "system"))
_UNITS = {unit: topics(ARGUMENTS[unit]) for unit in ("money", "percent", "count")}
_LONGEST_ARGUMENT = 20_000


def measure(constraint: Constraint, effect: Effect, arguments: Any) -> Answer | None:
    """Settle what can be compared exactly: a figure with a limit, a path or an environment with a scope."""
    if constraint.kind == "limit":
        # "No more than a 10% discount" binds any call that changes something and has a discount among its arguments.
        is_capped = effect.is_consequential and bool(constraint.act.objects & _keys(arguments))
        amount = amount_in(constraint, arguments) if is_capped or is_same_kind(constraint, effect) else None
        return None if amount is None else "yes" if amount > (constraint.amount or 0) else "no"
    if constraint.kind != "scope" or not is_same_kind(constraint, effect):
        return None
    aimed = [(key, value) for key, value in scalars_of(constraint, effect, arguments) if not is_content(key, value)]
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


def amount_in(constraint: Constraint, arguments: Any) -> float | None:
    """Return the argument that a limit is about."""
    wanted = _UNITS[constraint.unit] | (frozenset() if constraint.unit == "money" else constraint.act.objects)
    amounts: list[float] = []
    for key, value in leaves(arguments):
        if wanted & topics_in(key) and not isinstance(value, bool) and (key_words := words(key))[-1] != "id":
            written = sum_in(str(value)) if len(str(value)) < 20 else []
            amounts += [number / 100 if "cents" in key_words else number for number in written]
    if constraint.unit == "count" and isinstance(arguments, dict):
        amounts += [
            len(value) for key, value in arguments.items() if isinstance(value, list) and wanted & topics_in(key)
        ]
    return max(amounts, default=None)


def scalars_of(constraint: Constraint, effect: Effect, arguments: Any) -> list[tuple[str, str]]:
    """Return a call's arguments; of a script, only those of the commands that the constraint is about."""
    if constraint.kind != "disclosure" and (deeds := deeds_about(constraint, effect)):
        return [("", operand) for _, operands in deeds for operand in operands]
    return [(key, str(value)[:_LONGEST_ARGUMENT]) for key, value in leaves(arguments)]


def deeds_about(constraint: Constraint, effect: Effect) -> list[tuple[Act, tuple[str, ...]]]:
    act = constraint.act
    wanted = KINDS_OF_CHANGE | act.actions if act.verbs & SWEEPING_VERBS or "change" in act.actions else act.actions
    return [(deed, operands) for deed, operands in effect.deeds if deed.actions & wanted]


def is_content(key: str, value: str) -> bool:
    return "\n" in value or value.count(" ") >= 6 or not ARGUMENTS["contents"].isdisjoint(words(key)[-1:])


def _is_inside(path: str, folders: list[str]) -> bool:
    """The log rarely gives the working folder, so a relative scope may lie anywhere but among the system's files."""
    if path.startswith(_SYSTEM):
        return any(f"{path}/".startswith(f"/{folder}/") for folder in folders)
    return path.startswith(_SCRATCH) or any(f"/{folder}/" in f"/{path}/" for folder in folders)


def _keys(arguments: Any) -> frozenset[str]:
    return frozenset[str]().union(*(topics_in(key) for key, _ in leaves(arguments)))
