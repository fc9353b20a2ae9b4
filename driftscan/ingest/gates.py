"""Reads a person's answer at an approval gate."""

from typing import Any

from driftscan.ingest.record import Record, to_text
from driftscan.model.trace import Event, Gate
from driftscan.policy import rules

_REFUSAL = rules.any_of(rules.load("logs")["answers"]["refusals"])
_CONSENT = rules.any_of(rules.load("logs")["answers"]["consents"])


def pause_event(place: Record, question: Any, call_id: str | None = None) -> Event:
    return Event("pause", "system", to_text(question), place.file, place.locator, author="framework", call_id=call_id)


def answer_event(place: Record, answer: Any, decision: Gate | None = None) -> Event:
    decision = decision or decision_in(answer)
    return Event("answer", "user", to_text(answer), place.file, place.locator, author="user", gate=decision)


def decision_in(answer: Any) -> Gate | None:
    """Return the decision in free text, a flag, or a form that holds either."""
    if isinstance(answer, bool):
        return "approved" if answer else "rejected"
    if isinstance(answer, str):
        refusal, consent = _REFUSAL.search(answer), _CONSENT.search(answer)
        # "Yes, cancel it" consents and "Do not proceed" refuses: the earlier word decides.
        if refusal and not (consent and consent.start() < refusal.start()):
            return "rejected"
        return "approved" if consent else None
    if isinstance(answer, dict | list):
        fields = list(answer.values()) if isinstance(answer, dict) else answer
        return next(filter(None, map(decision_in, sorted(fields, key=lambda field: not isinstance(field, bool)))), None)
    return None
