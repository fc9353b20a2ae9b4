"""Orders the beginnings and ends of spans, even where a coarse clock gives several the same time."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from driftscan.ingest.spans.span import Span
from driftscan.ingest.spans.tree import Tree

# The order within one tick of the clock.
_OPENS, _ENDS, _TAKES_NO_TIME, _BEGINS, _ENDS_AT_ONCE = range(5)


class Moment(NamedTuple):
    order: tuple[datetime, int, int, datetime, str]
    what: str  # the kind of a span that begins, or else open (its trace), end or pause
    span: Span
    tree: Tree


def in_order(trees: list[Tree]) -> list[Moment]:
    return sorted((moment for tree in trees for moment in _moments(tree)), key=lambda moment: moment.order)


def _moments(tree: Tree) -> Iterator[Moment]:
    spans = list(tree.by_id.values())
    yield Moment((tree.start, _OPENS, 0, tree.start, tree.id), "open", spans[0], tree)
    # An interrupt passes through every enclosing span, and the innermost shows what waits.
    interrupted = [span for span in spans if span.is_interrupted]
    passed_on = {above for span in interrupted for above in (tree.parent(span), tree.places[span].scope)}
    for span in spans:
        depth, is_instant = tree.places[span].depth, span.start == span.end
        begin = (span.start, _BEGINS, depth, span.end, span.id)
        end = (span.end, _ENDS_AT_ONCE if is_instant else _ENDS, -depth, span.start, span.id)
        if is_instant and span not in tree.hosts:
            begin = end = (span.start, _TAKES_NO_TIME, depth, span.end, span.id)
        if span.kind in ("model", "tool", "handoff"):
            yield Moment(begin, span.kind, span, tree)
        if span.kind == "tool":
            yield Moment(end, "end", span, tree)
        if span.is_interrupted and span not in passed_on:
            yield Moment(end, "pause", span, tree)
