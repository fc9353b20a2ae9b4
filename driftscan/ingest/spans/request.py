"""Finds what the application passed in at the top of a trace: the user's request, or their answer to a pause."""

from driftscan.ingest.langgraph.interrupts import answers
from driftscan.ingest.reader import Step
from driftscan.ingest.reprs import from_repr
from driftscan.ingest.spans.attributes import decoded
from driftscan.ingest.spans.generation import read_input, read_reply
from driftscan.ingest.spans.span import Span
from driftscan.ingest.spans.tree import Tree
from driftscan.model.trace import Event

_MAX_TOPS = 4


def opening(tree: Tree) -> Step | None:
    first = next((tree.generations[span] for span in tree.actions if span.kind == "model"), None)
    is_shown = first is not None and any(event.role == "user" for event in first.given.events)
    for span in _tops(tree):
        for value in span.values("input"):
            is_repr = isinstance(value, str) and value.startswith("Command(")
            resume = span.record.holding(from_repr(value) if is_repr else decoded(value))["resume"]
            if resume.value is not None and (is_repr or "goto" in span.record.holding(decoded(value))):
                return Step(answers(resume))
        given = read_input(span)
        # A function's arguments are a guess at the request, which a model's own input makes needless.
        if any(event.role == "user" for event in given.events) and (given.has_roles or not is_shown):
            # With no spans below it, a graph's final state is the only account of the calls.
            state = read_reply(span) if not tree.actions else None
            return Step([], seen=given.events + _after(given.events, state.events if state else []))
    return None


def _after(given: list[Event], state: list[Event]) -> list[Event]:
    repeats = [event.text for event in state[: len(given)]] == [event.text for event in given]
    return state[len(given) :] if repeats else state


def _tops(tree: Tree) -> list[Span]:
    """The spans above the first action, outermost first."""
    path: dict[Span, None] = {}
    span = tree.parent(tree.actions[0]) if tree.actions else None
    while span and span not in path:
        path[span] = None
        span = tree.parent(span)
    roots = [span for span in tree.of("agent", "other") if not span.parent_id and span not in path]
    return [span for span in [*roots[:1], *reversed(path)] if span.kind in ("agent", "other")][:_MAX_TOPS]
