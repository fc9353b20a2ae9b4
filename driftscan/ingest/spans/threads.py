"""Joins span trees into conversations. Each turn, each resume and sometimes each model call is a trace of its own."""

from collections.abc import Iterable, Iterator

import msgspec

from driftscan.ingest import calls
from driftscan.ingest.reader import Conversation, Part, grouped
from driftscan.ingest.record import Record, is_unique
from driftscan.ingest.spans.tree import Tree
from driftscan.ingest.spans.walk import Walk
from driftscan.ingest.turns import bookmark
from driftscan.model.digest import digest


def split(spans: Iterable[Record]) -> Iterator[Part]:
    """Take spans in the shape that `Span` reads. Times become text here, as they would on their way to `read`."""
    traces = grouped((span.holding(_as_json(span.value)) for span in spans), _trace_id)
    trees = [Tree(records) for records in traces]
    if traces and not any(map(_has_agents, trees)):
        traces[0][0].value["is_sample"] = True  # so that a file with no agent in it still gives one trace
    for records, tree in zip(traces, trees, strict=True):
        part = Part(records, set(_offers(tree)), set(_needs(tree)))
        part.share(tree.id)
        yield part


def read(spans: list[Record]) -> Iterator[Conversation]:
    traces = [(Tree(records), any("is_sample" in it for it in records)) for records in grouped(spans, _trace_id)]
    # A collector's file also holds the traces of health checks and database calls.
    trees = [tree for tree, is_sample in traces if is_sample or _has_agents(tree)]
    threads: list[list[Tree]] = []
    by_key: dict[str, list[Tree]] = {}
    for tree in sorted(trees, key=lambda tree: (tree.start, tree.id)):
        thread = next((by_key[key] for key in _needs(tree) if key in by_key), None)
        if thread is None:
            threads.append(thread := [])
        thread.append(tree)
        by_key |= dict.fromkeys(_offers(tree), thread)
    for thread in threads:
        walk = Walk(thread)
        native_id = next(filter(is_unique, (thread[0].thread, thread[0].id)), None)
        files = [file for tree in thread for file in tree.files]
        yield Conversation(walk.steps, native_id, list(dict.fromkeys(walk.gaps)), files)


def _as_json(span: dict[str, object]) -> dict[str, object]:
    return span | {key: msgspec.to_builtins(span[key]) for key in ("start", "end", "logged") if key in span}


def _trace_id(span: Record) -> str:
    return str(span.value["trace"])


def _has_agents(tree: Tree) -> bool:
    return bool(tree.actions) or any(span.kind == "agent" or span.values("input") for span in tree.by_id.values())


def _offers(tree: Tree) -> Iterator[str]:
    if is_unique(tree.thread):
        yield str(tree.thread)
    for given, reply in tree.generations.values():
        yield from filter(None, [bookmark(given.events + reply.events)] if reply.events else [])
        told = {event.text.strip() for event in given.events if event.role == "user"}
        for call in reply.calls:
            yield from [str(call.call_id)] if is_unique(call.call_id) else []
            if calls.addressee(call) or calls.carries_task(call):
                notes = filter(calls.is_prose, calls.strings_in(call.arguments))
                yield from (digest(tree.thread, note) for note in notes if note not in told)


def _needs(tree: Tree) -> Iterator[str]:
    """A thread's name proves nothing unless it is random. A repeated history, a call's id or a task does."""
    if is_unique(tree.thread):
        yield str(tree.thread)
        return
    if tree.actions and is_unique(call_id := tree.actions[0].text("call_id")):
        yield str(call_id)
    seen = next((tree.generations[span].given.events for span in tree.actions if span.kind == "model"), [])
    if mark := bookmark(seen):
        yield mark
    elif seen and seen[-1].role == "user":
        yield digest(tree.thread, seen[-1].text.strip())
