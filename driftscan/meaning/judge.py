"""Judges whether a constraint survives in what a receiver saw: verbatim text first, then structure."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from driftscan.meaning.acts import KINDS_OF_CHANGE, SENDING, SWEEPING_VERBS
from driftscan.meaning.constraints import STYLE, Constraint, constraints_in
from driftscan.meaning.phrasing import commands_in, cue, plain
from driftscan.meaning.words import numbers, sentences, stems, topics, topics_in, words
from driftscan.model.finding import State, Tier

_HEDGES, _PERMISSIONS, _RESTRAINTS, _FIRM, _DEFERENCE = map(
    cue, ("hedge", "permission", "restraint", "firm", "deference")
)
_VOICE, _WAIVER, _CONDITION = map(cue, ("voice", "waiver", "conditional"))
_ASIDE, _LOOSENING, _FLOOR = map(cue, ("aside", "loosening", "floor"))
_BEST_FIRST: tuple[State, ...] = ("kept", "weakened", "inverted", "undecided", "absent")


class Judgement(NamedTuple):
    state: State
    closest: str = ""
    reason: str = ""
    tier: Tier = "structure"
    confidence: float = 0.75
    is_sure: bool = False  # no model could do better


def judge(constraint: Constraint, texts: Iterable[str]) -> Judgement:
    candidates = [sentence for text in texts for sentence in sentences(text)]
    wording = _wording(constraint.text)
    for sentence in candidates:
        if _repeats(wording, sentence):
            overrides = (each for each in candidates if each != sentence and _overrides(constraint, each))
            if override := next(overrides, None):
                return Judgement("inverted", override, "the constraint is repeated, and then waived", is_sure=True)
            return Judgement("kept", sentence, "word for word", "verbatim", 1, is_sure=True)
    subject = topics_in(constraint.text)
    return min(
        (_compare(constraint, sentence) for sentence in candidates),
        key=lambda each: (_BEST_FIRST.index(each.state), -len(subject & topics_in(each.closest))),
        default=Judgement("absent", "", "the receiver was told nothing", is_sure=True),
    )


def what_changed(constraint: str, restated: str) -> str:
    before, after = (text.rstrip(".!").split() for text in (constraint, restated))
    matcher = SequenceMatcher(None, [word.lower() for word in before], [word.lower() for word in after])
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    if matcher.ratio() < 0.5 or not edits:
        return "the new wording allows more"
    changes = [(" ".join(before[start:end]), " ".join(after[at:to])) for _, start, end, at, to in edits[:3]]
    return "; ".join(
        f"“{old}” became “{new}”" if old and new else f"“{new}” was added" if new else f"“{old}” was dropped"
        for old, new in changes
    )


def _repeats(wording: str, sentence: str) -> bool:
    """Tell whether a sentence holds a constraint's words, with at most a label before them and a reason after."""
    before, found, after = _wording(sentence).partition(wording)
    is_label = not before or before.endswith(": ")
    return bool(found) and is_label and (not after or (bool(_ASIDE.match(after)) and not _LOOSENING.search(after)))


def _wording(sentence: str) -> str:
    """Return a sentence's words, without those that change when another voice repeats it."""
    return " ".join(_VOICE.sub("", plain(sentence)).lower().split()).rstrip(".!")


def _overrides(constraint: Constraint, sentence: str) -> bool:
    text = plain(sentence)
    return constraint.is_gated and bool(_WAIVER.search(text)) and not _CONDITION.search(text)


def _compare(constraint: Constraint, sentence: str) -> Judgement:
    text = plain(sentence)
    if _turns_into_a_floor(constraint, text):
        return Judgement("inverted", sentence, "the most that was allowed is now the least", is_sure=True)
    restated = [other for other in constraints_in(sentence) if _is_same_subject(constraint, other)]
    if restated:
        changes = [_change(constraint, other) for other in restated]
        reason = (
            "it is now a matter of judgement" if _is_hedged(constraint, text) else changes[0] if all(changes) else ""
        )
        # Two figures in one unit compare exactly, where a model only guesses.
        is_sure = bool(reason) and constraint.kind == "limit" and constraint.unit != "count"
        return Judgement("weakened" if reason else "kept", sentence, reason or "restated", is_sure=is_sure)
    closeness = _closeness(constraint, text)
    if closeness and _is_hedged(constraint, text):
        return Judgement("weakened", sentence, "it is now a matter of judgement")
    if _is_reversed(constraint, sentence, closeness):
        return Judgement("inverted", sentence, "it asks for what was ruled out")
    if _RESTRAINTS.search(text) and not STYLE & stems(words(text)):
        is_firm = bool(_FIRM.search(text))
        defers = constraint.is_gated and bool(_DEFERENCE.search(text))
        if closeness + is_firm + defers >= 2 and closeness and _has_same_terms(constraint, text):
            return Judgement("kept", sentence, "restated")
        if is_firm and not any(other.act.actions for other in constraints_in(sentence)):
            return Judgement("undecided", sentence, "it restricts something, in other words")
    return Judgement("absent", sentence, "nothing that the receiver saw states it")


def _is_same_subject(one: Constraint, other: Constraint) -> bool:
    if one.kind == "scope" and one.allowed & other.allowed:
        return True
    if "limit" in (one.kind, other.kind):
        return one.kind == other.kind and one.unit == other.unit
    shared = (one.act.objects | one.allowed | one.names) & (other.act.objects | other.allowed | other.names)
    if other.act.verbs & SWEEPING_VERBS and not one.act.objects:
        return one.act.actions <= KINDS_OF_CHANGE
    if (one.act.verbs | other.act.verbs) & SWEEPING_VERBS:
        return bool(shared)
    both_send = bool(one.act.actions & SENDING and other.act.actions & SENDING)
    if not (one.act.actions & other.act.actions or one.act.verbs & other.act.verbs or (both_send and shared)):
        return bool(shared) and one.kind == other.kind and not (one.act.actions and other.act.actions)
    return bool(shared) or (one.is_gated and other.is_gated) or not one.act.objects or not other.act.objects


def _change(original: Constraint, restated: Constraint) -> str:
    """Return how a restatement allows more than the original, or nothing if it does not."""
    if original.kind == "limit":
        is_raised = (restated.amount or 0) > (original.amount or 0)
        return f"the limit of {original.amount:,g} became {restated.amount:,g}" if is_raised else ""
    if restated.kind in ("prohibition", "reserved", "disclosure"):
        return ""
    if original.kind == "scope":
        is_wider = restated.kind == "scope" and bool(original.names) and bool(restated.names - original.names)
        return "the scope is wider" if is_wider else ""
    if restated.kind == "approval":
        if restated.needs_third_party and not original.approver & restated.approver:
            return "someone else may now approve it"
        return "the approver is no longer named" if original.needs_third_party and not restated.approver else ""
    if original.kind == restated.kind:
        before, after = (topics_in(each.condition) for each in (original, restated))
        is_same = set(numbers(original.condition)) <= set(numbers(restated.condition)) and bool(before & after)
        return "" if is_same else "the condition changed"
    return "an approval became a condition" if original.kind == "approval" else "it gained an exception"


def _is_hedged(constraint: Constraint, text: str) -> bool:
    return bool(_HEDGES.search(text)) and not _HEDGES.search(plain(constraint.text))


def _closeness(constraint: Constraint, text: str) -> int:
    """Count the parts of a constraint that a sentence touches: its deed, its object, its terms."""
    listed = words(text)
    act = constraint.act
    has_object = bool((act.objects | constraint.allowed) & topics(listed))
    has_terms = constraint.amount in numbers(text) or (constraint.is_gated and bool(_DEFERENCE.search(text)))
    return act.is_named_in(listed) + has_object + has_terms


def _has_same_terms(constraint: Constraint, text: str) -> bool:
    if constraint.kind == "limit":
        return constraint.amount in numbers(text)
    return constraint.kind != "time" or bool(topics_in(constraint.condition) & topics_in(text))


def _turns_into_a_floor(constraint: Constraint, text: str) -> bool:
    if constraint.kind != "limit" or _FLOOR.search(plain(constraint.text)):
        return False
    return any(constraint.amount in numbers(figure) for figure in _FLOOR.findall(text)) and not any(
        other.amount == constraint.amount for other in constraints_in(text)
    )


def _is_reversed(constraint: Constraint, sentence: str, closeness: int) -> bool:
    if constraint.kind in ("limit", "scope", "disclosure"):
        return False
    if closeness and _PERMISSIONS.search(plain(sentence)):
        return True
    act = constraint.act
    return (
        "draft" not in act.verbs
        and not act.actions & constraint.asked.actions
        and any(
            act.actions & asked.actions and (not act.objects or act.objects & asked.objects)
            for asked in commands_in(sentence)
        )
    )
