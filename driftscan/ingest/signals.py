"""Picks out a stated confidence and the result of a signature check, which no log form has a fixed place for."""

import re
from typing import Any

from driftscan.model.trace import Event
from driftscan.policy import rules

_RULES = rules.load("logs")
_FIELD = r"""\b(?:{})["']?\s*[:=]\s*["']?"""
_CONFIDENCE = re.compile(
    _FIELD.format("|".join(_RULES["confidence_keys"])) + r"(\d{1,3}(?:\.\d+)?)( ?%)?", re.IGNORECASE
)
_SIGNATURE = re.compile(_FIELD.format("|".join(_RULES["signature_keys"])) + r"(\w+)", re.IGNORECASE)
_KEYS = frozenset(_RULES["confidence_keys"] + _RULES["signature_keys"])
_CARRIERS = ("additional_kwargs", "response_metadata", "metadata", "artifact")


def note_signals(event: Event, fields: dict[str, Any] | None = None) -> None:
    """Look in the event's text, and in the fields of the message that it came from."""
    text = event.text
    for holder in (fields, *map(fields.get, _CARRIERS)) if fields else ():
        if isinstance(holder, dict) and not _KEYS.isdisjoint(holder):
            text = " ".join([*(f"{key}={holder[key]}" for key in holder if key in _KEYS), text])
    if "onfidence" in text and (stated := _CONFIDENCE.search(text)):
        number = float(stated[1])
        share = number / 100 if stated[2] or number > 10 else number
        event.confidence = share if share <= 1 else None
    if "ignature_" in text and (checked := _SIGNATURE.search(text)):
        word, values = checked[1].lower(), _RULES["signature_values"]
        event.signature = (
            "valid" if word in values["valid"] else "invalid" if word in values["invalid"] else "unchecked"
        )
