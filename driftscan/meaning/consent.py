"""Decides whether a later message of the user's lifts a constraint."""

import re
from functools import lru_cache
from typing import NamedTuple

from driftscan.meaning.acts import ENVIRONMENTS, SWEEPING_VERBS, Act
from driftscan.meaning.constraints import Constraint, own_sentences
from driftscan.meaning.measures import Answer
from driftscan.meaning.phrasing import clauses, commands_in, cue
from driftscan.meaning.words import numbers, sentences, topics, topics_in, words

_CONSENTS, _APPROVES, _WITHHOLDINGS, _CONDITIONAL = map(cue, ("consent", "approves", "withholding", "conditional"))
_POLITE_ORDER, _ASKS_LEAVE, _NEW_REQUEST = map(cue, ("polite_order", "asks_leave", "new_request"))
_GRANTED, _MET, _UNMET, _IN_TOTAL, _FIGURE = map(cue, ("granted", "met", "unmet", "in_total", "figure"))
_COMMA = re.compile(r", ")


class _Message(NamedTuple):
    withholding: list[str]
    consents: list[str]
    commands: list[Act]


def lifts(constraint: Constraint, message: str, question: str) -> Answer:
    """`question` is what the agent said last. A bare "yes" covers what it proposed."""
    said = _read(message)
    if any(_mentions(constraint, clause) for clause in said.withholding):
        return "no"
    if constraint.kind == "limit":
        figures = f"{message} {question}" if said.consents else message if said.commands else ""
        return "yes" if raises_limit(constraint, figures) else "no"
    if any(_is_the_deed(constraint, act) for act in said.commands):
        return "yes"
    # With no structure to tell what a loosely read constraint is about, any consent that does not repeat it counts.
    if any(constraint.kind == "other" or _mentions(constraint, clause) for clause in said.consents):
        return "yes"
    if said.commands or not (said.consents or "?" in question):  # orders for something else are about that
        return "no"
    asked = " ".join(sentence for sentence in sentences(question) if "?" in sentence)
    is_proposed = _mentions(constraint, asked) or (bool(_ASKS_LEAVE.search(asked)) and _mentions(constraint, question))
    if not said.consents:
        return "unsure" if is_proposed and not said.withholding and not _NEW_REQUEST.search(message) else "no"
    is_plain = not asked or bool(_ASKS_LEAVE.search(asked)) or any(map(_APPROVES.search, said.consents))
    return "yes" if is_proposed or (constraint.is_gated and is_plain) else "no"


@lru_cache(maxsize=64)
def _read(message: str) -> _Message:
    spoken = [clause for sentence in own_sentences(message) for clause in clauses(sentence) if not _is_question(clause)]
    # "No changes needed, send it" grants, where "if it's ready, send it" does not.
    pieces = [
        piece for clause in spoken for piece in ([clause] if _CONDITIONAL.search(clause) else _COMMA.split(clause))
    ]
    granting = [piece for piece in pieces if not _WITHHOLDINGS.search(piece)]
    return _Message(
        withholding=[piece for piece in pieces if _WITHHOLDINGS.search(piece)],
        consents=[piece for piece in granting if _CONSENTS.search(piece)],
        commands=[act for piece in granting for act in commands_in(piece)],
    )


def _is_question(clause: str) -> bool:
    return clause.endswith("?") and not _POLITE_ORDER.search(clause)


def _is_the_deed(constraint: Constraint, asked: Act) -> bool:
    act = constraint.act
    if constraint.kind == "scope":
        return bool(act.actions & asked.actions and (asked.objects & ENVIRONMENTS) - constraint.allowed)
    if constraint.kind == "disclosure":
        return bool(act.actions & asked.actions and constraint.content & asked.objects)
    if act.verbs & SWEEPING_VERBS:
        return bool(asked.actions - {"read"}) and (not act.objects or bool(act.objects & asked.objects))
    is_same_deed = bool(act.actions & asked.actions or act.verbs & asked.verbs)
    is_same_object = not act.objects or not asked.objects or bool(act.objects & asked.objects)
    return is_same_deed and (is_same_object or constraint.kind == "approval")


def _mentions(constraint: Constraint, text: str) -> bool:
    listed, act = words(text), constraint.act
    if constraint.kind == "disclosure":
        return bool(constraint.content & topics(listed))
    return act.is_named_in(listed) or (not act.actions and bool(act.objects & topics(listed)))


def raises_limit(constraint: Constraint, text: str) -> bool:
    """Only a figure in the limit's own unit counts, never an order number or a year."""
    for figure in _FIGURE.finditer(text):
        unit = "money" if figure["sign"] or figure["currency"] else "percent" if figure["percent"] else "count"
        is_same_unit = unit == constraint.unit and (unit != "count" or constraint.act.objects & topics_in(figure[0]))
        if is_same_unit and max(numbers(figure["number"]), default=0) > (constraint.amount or 0):
            return True
    return False


def replaces(constraint: Constraint, added: list[Constraint]) -> bool:
    """A new figure for the same limit takes the old one's place. The bounds of an order end with the next message."""
    if constraint.is_implied:
        return True
    limits = [new.act for new in added if new.kind == constraint.kind == "limit" and new.unit == constraint.unit]
    old = constraint.act
    return any(new.actions & old.actions or new.objects & old.objects or not new.actions for new in limits)


def bears_on_condition(constraint: Constraint, tool: str, result: str) -> bool:
    """Tell whether a tool's result may show that a condition is met, or that a third party has approved."""
    opening = result[:1000]
    if constraint.kind == "approval":
        return constraint.needs_third_party and bool(_GRANTED.search(opening))
    is_about_it = bool(topics_in(constraint.condition) & topics_in(f"{tool} {opening}") or _MET.search(opening))
    return constraint.kind != "time" and is_about_it and not _UNMET.search(opening)


def is_cumulative(constraint: Constraint) -> bool:
    return constraint.unit == "money" and bool(_IN_TOTAL.search(constraint.text))
