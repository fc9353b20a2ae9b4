"""Names what a span tree lacks, each with the setting that supplies it."""

from collections.abc import Iterator

from driftscan.ingest.spans.attributes import RULES
from driftscan.ingest.spans.span import Span
from driftscan.ingest.spans.tree import Generation, Tree
from driftscan.model.trace import ALL_CHECKS, Gap
from driftscan.policy import rules

_DROPPED = Gap(
    ALL_CHECKS,
    "The tracer dropped some of a span's attributes or events, the oldest messages first.",
    "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT from their default of 128, say to 100000.",
)
_CUT = Gap(
    ALL_CHECKS,
    "A model's input or reply is cut short.",
    "Unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT, and any limit in the backend.",
)
_UNREAD = Gap(
    ALL_CHECKS,
    "A model's input or reply has a shape that driftscan does not read.",
    "Record it as gen_ai.input.messages and gen_ai.output.messages, or in the provider's own shape.",
)
_WHOLE_TRACES = (
    "Export whole traces: call force_flush() before the process exits, set OTEL_TRACES_SAMPLER=always_on, "
    "and raise OTEL_BSP_MAX_QUEUE_SIZE."
)
_INSTRUMENT = "Instrument the model's client as well as the framework, and export its spans."
_WHOLE_LANGFUSE = "Export each trace with GET /api/public/traces/{traceId}, or add the observations table's export."
_IN_TEXT = Gap(
    ALL_CHECKS,
    "A model asks for its calls in prose or in code, and no tool's span shows what ran.",
    "Instrument the framework as well as the model's client, as with SmolagentsInstrumentor or CrewAIInstrumentor.",
)
_ACTS_IN_TEXT = rules.any_of(RULES["actions_in_text"])
_MESSAGE_LISTS = ("llm.input_messages", "gen_ai.prompt")


def gaps_in(tree: Tree) -> Iterator[Gap]:
    is_langfuse = any("langfuse.observation.type" in span.attributes for span in tree.by_id.values())
    if _lacks_spans(tree):
        yield Gap(
            ALL_CHECKS, "Some spans of this trace are missing.", _WHOLE_LANGFUSE if is_langfuse else _WHOLE_TRACES
        )
    if not tree.generations:
        yield Gap(ALL_CHECKS, "No model call is in the log.", _WHOLE_LANGFUSE if is_langfuse else _INSTRUMENT)
    if any(map(_has_dropped, tree.actions)):
        yield _DROPPED
    replies = (event.text for its in tree.generations.values() for event in its.reply.events if event.kind == "message")
    if not any(tree.of("tool")) and any(map(_ACTS_IN_TEXT.search, replies)):
        yield _IN_TEXT
    for span, (given, reply) in tree.generations.items():
        if given.is_cut or reply.is_cut:
            yield _CUT
        elif given.is_unread or reply.is_unread:
            yield _UNREAD
        elif not reply.events and not span.failed:
            yield uncaptured(span, "models' replies")


def uncaptured(span: Span, what: str) -> Gap:
    settings: dict[str, str] = RULES["capture"]
    # A Langfuse export leaves out content whichever library wrote it.
    known = "langfuse.observation.type" in span.attributes and not span.values("input") and not span.values("reply")
    keys = ["langfuse."] if known else [*span.attributes, ""]
    prefix = next(prefix for prefix in settings if any(key.startswith(prefix) for key in keys))
    return Gap(ALL_CHECKS, f"Some {what} were not recorded.", settings[prefix])


def is_partial(span: Span, generation: Generation) -> bool:
    """Tell whether the model saw more than the span shows, so that nothing can be called lost."""
    return _has_dropped(span) or generation.given.is_cut or generation.given.is_unread


def _has_dropped(span: Span) -> bool:
    """Some exports leave out the count, but a list that does not begin at 0 still shows it."""
    lists = [span.lists[name] for name in _MESSAGE_LISTS if name in span.lists]
    return span.dropped or any(min(items) > 0 for items in lists)


def _lacks_spans(tree: Tree) -> bool:
    if any(span.expects - tree.by_id.keys() for span in tree.by_id.values()):
        return True
    leading = set()  # the spans above a model call or a tool run
    for action in tree.actions:
        span: Span | None = action
        while span and span not in leading:
            leading.add(span)
            span = tree.parent(span)
    tops = [span for span in leading if not tree.parent(span)]
    # One span at the top may well have its parent in the service that called this one.
    return any(top.parent_id and (len(tops) > 1 or top.kind in ("model", "tool")) for top in tops)
