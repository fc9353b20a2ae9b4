"""Tells who really wrote a text that a coding agent's log gives the user's role."""

import re

from driftscan.ingest import voices
from driftscan.ingest.record import Record
from driftscan.model.trace import Author, Event, Role
from driftscan.policy import rules

_RULES = rules.load("coding")
_VOICES: dict[Author, re.Pattern[str]] = {author: rules.any_of(its) for author, its in _RULES["voices"].items()}
_ASIDE = re.compile(rf"<({'|'.join(_RULES['asides'])})>.*?(?:</\1>|\Z)", re.DOTALL)
_ROLES: dict[Author, Role] = {"operator": "system"}


def said(place: Record, text: str, author: Author) -> list[Event]:
    text = text.strip()
    role = _ROLES.get(author, "user")
    return [Event("message", role, text, place.file, place.locator, author=author)] if text else []


def heard(place: Record, text: str, writer: Author) -> list[Event]:
    """Split a text by author. `writer` wrote whatever is not plainly another's."""
    text = text.strip()
    if author := next((author for author, opening in _VOICES.items() if opening.match(text)), None):
        return said(place, text, author)
    asides = [aside[0] for aside in _ASIDE.finditer(text)]
    editor, _, own = _ASIDE.sub("", text).rpartition(_RULES["request_heading"])
    own = own.strip()
    return [
        *said(place, "\n".join([*asides, editor]), "framework"),
        *said(place, own, "framework" if voices.is_frameworks(own) else writer),
    ]


def answered(place: Record, question: str, answer: str) -> list[Event]:
    """Return a question that a tool put to the user, and the user's choice."""
    asked = Event("message", "assistant", question, place.file, place.locator)
    return [asked, *said(place, answer, "user")] if answer.strip() else []
