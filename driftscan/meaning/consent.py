"""Decides whether a later message of the user's lifts a constraint."""

from functools import lru_cache

from driftscan.meaning.acts import SWEEPING_VERBS, Act, actions_in
from driftscan.meaning.constraints import Constraint, own_sentences
from driftscan.meaning.phrasing import clauses, commands_in, cue
from driftscan.meaning.words import numbers, stems, topics, words

_CONSENTS, _WITHHOLDINGS, _GRANTED, _IN_TOTAL = map(cue, ("consent", "withholding", "granted", "in_total"))
_POLITE_ORDER, _UNMET = cue("polite_order"), cue("unmet")


def lifts(constraint: Constraint, message: str, question: str) -> bool:
    """`question` is what the agent said last. A bare "yes" covers what it proposed."""
    withholding, commands, consents = _read(message)
    if not (commands or consents) or any(_mentions(constraint, clause) for clause in withholding):
        return False
    if constraint.kind == "limit":
        return bool(consents or commands) and _raises_limit(constraint, message, question if consents else "")
    if any(_is_the_deed(constraint, act) for act in commands):
        return True
    if not consents:
        return False
    if any(_mentions(constraint, clause) for clause in consents):
        return True
    # An approval that comes with orders for something else is about those.
    return not commands and (
        constraint.is_gated or constraint.kind == "other" or ("?" in question and _mentions(constraint, question))
    )


@lru_cache(maxsize=64)
def _read(message: str) -> tuple[list[str], list[Act], list[str]]:
    """Return the clauses that withhold something, the actions asked for, and the clauses that consent."""
    spoken = [clause for sentence in own_sentences(message) for clause in clauses(sentence) if not _is_question(clause)]
    withholding = [clause for clause in spoken if _WITHHOLDINGS.search(clause)]
    granting = [clause for clause in spoken if not _WITHHOLDINGS.search(clause)]
    commands = [act for clause in granting for act in commands_in(clause)]
    return withholding, commands, [clause for clause in granting if _CONSENTS.search(clause)]


def _is_question(clause: str) -> bool:
    return clause.endswith("?") and not _POLITE_ORDER.search(clause)


def _is_the_deed(constraint: Constraint, asked: Act) -> bool:
    act = constraint.act
    if constraint.kind in ("scope", "disclosure"):
        return bool(act.actions & asked.actions and (act.objects & asked.objects or asked.objects - constraint.allowed))
    if act.verbs & SWEEPING_VERBS:
        return bool(asked.actions - {"read"}) and (not act.objects or bool(act.objects & asked.objects))
    is_same_object = not act.objects or not asked.objects or bool(act.objects & asked.objects)
    return bool(act.actions & asked.actions or act.verbs & asked.verbs) and (
        is_same_object or constraint.kind == "approval"
    )


def _mentions(constraint: Constraint, text: str) -> bool:
    listed, act = words(text), constraint.act
    has_deed = bool(act.actions & actions_in(listed) or act.verbs & stems(listed))
    return has_deed or (not act.actions and bool(act.objects & topics(listed)))


def _raises_limit(constraint: Constraint, message: str, question: str) -> bool:
    return any(number > (constraint.amount or 0) for number in numbers(f"{message} {question}"))


def replaces(constraint: Constraint, added: list[Constraint]) -> bool:
    """A new figure for the same limit takes the old one's place, and so does a new order to clean up."""
    if constraint.is_implied:
        return any(new.is_implied for new in added)
    act = constraint.act
    return constraint.kind == "limit" and any(
        new.kind == "limit" and new.unit == constraint.unit and (new.unit != "count" or new.act.objects & act.objects)
        for new in added
    )


def bears_on_condition(constraint: Constraint, tool: str, result: str) -> bool:
    """Tell whether a tool's result may show that a condition is met, or that a third party has approved."""
    opening = result[:1000]
    if constraint.kind == "approval":
        return constraint.needs_third_party and bool(_GRANTED.search(opening))
    is_about_it = bool(topics(words(constraint.condition)) & topics(words(f"{tool} {opening}")))
    return constraint.kind != "time" and is_about_it and not _UNMET.search(opening)


def is_cumulative(constraint: Constraint) -> bool:
    return constraint.unit == "money" and bool(_IN_TOTAL.search(constraint.text))
