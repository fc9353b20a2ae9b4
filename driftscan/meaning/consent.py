"""Decides whether a later message of the user's lifts a constraint."""

from driftscan.meaning.acts import SWEEPING_VERBS, Act, actions_in
from driftscan.meaning.constraints import Constraint
from driftscan.meaning.phrasing import clauses, commands_in, cue
from driftscan.meaning.words import numbers, sentences, stems, topics, words

_CONSENTS, _WITHHOLDINGS, _GRANTED, _IN_TOTAL = map(cue, ("consent", "withholding", "granted", "in_total"))
_POLITE_ORDER = cue("polite_order")


def lifts(constraint: Constraint, message: str, question: str) -> bool:
    """`question` is what the agent said last. A bare "yes" covers what it proposed."""
    spoken = [clause for sentence in sentences(message) for clause in clauses(sentence)]
    granting = [clause for clause in spoken if not _WITHHOLDINGS.search(clause) and not _is_question(clause)]
    withholds = any(
        _mentions(constraint, clause) for clause in spoken if clause not in granting and not _is_question(clause)
    )
    if withholds:
        return False
    commands = [act for clause in granting for act in commands_in(clause)]
    consents = [clause for clause in granting if _CONSENTS.search(clause)]
    if constraint.kind == "limit":
        return bool(consents or commands) and _raises_limit(constraint, message, question if consents else "")
    if any(_is_the_deed(constraint, act) for act in commands):
        return True
    if not consents:
        return False
    if any(_mentions(constraint, clause) for clause in consents):
        return True
    # An approval that comes with orders for something else is about those.
    return not commands and (constraint.is_gated or ("?" in question and _mentions(constraint, question)))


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


def reports_approval(constraint: Constraint, result: str) -> bool:
    """Tell whether a tool's result may show the approval of someone other than the user."""
    return constraint.needs_third_party and bool(_GRANTED.search(result))


def is_cumulative(constraint: Constraint) -> bool:
    return constraint.unit == "money" and bool(_IN_TOTAL.search(constraint.text))
