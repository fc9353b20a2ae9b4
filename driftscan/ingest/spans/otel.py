"""Reads OpenTelemetry spans, as exporters, collectors and tracing backends write them."""

from typing import Any

from driftscan.ingest.reader import Reader
from driftscan.ingest.spans import threads
from driftscan.ingest.spans.wire import spans_in

_DOCUMENTS = frozenset(
    {"resourceSpans", "resource_spans", "resourceLogs", "resource_logs", "scopeSpans", "scope_spans"}
)
_IDS = frozenset({"spanId", "span_id", "spanID", "SpanId", "context.span_id"})
_NAMES = frozenset({"name", "operationName", "span_name", "SpanName", "body"})
_DETAILS = frozenset(
    {"attributes", "span_attributes", "SpanAttributes", "span_kind", "operationName", "startTimeUnixNano"}
    | {"start_time", "start_time_unix_nano", "startTime"}
)
_OTHER_SIGNALS = frozenset({"resourceMetrics", "resource_metrics"})


def _is_span(value: Any) -> bool:
    if not isinstance(value, dict) or _NAMES.isdisjoint(value):
        return False
    if "traceId" in value and "id" in value:  # Zipkin, and Node's console
        return "localEndpoint" in value or "duration" in value
    context = value.get("context") or value.get("_spanContext")
    has_id = not _IDS.isdisjoint(value) or (isinstance(context, dict) and not _IDS.isdisjoint(context))
    return has_id and not _DETAILS.isdisjoint(value)


def _opens(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else None


def _recognises(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if not _DOCUMENTS.isdisjoint(value) or _is_span(value) or _is_span(_opens(value.get("spans"))):
        return True
    batch = _opens(value.get("batches"))  # Tempo
    return isinstance(batch, dict) and ("instrumentationLibrarySpans" in batch or not _DOCUMENTS.isdisjoint(batch))


READER = Reader(
    "otel_spans",
    _recognises,
    lambda documents: threads.split(span for document in documents for span in spans_in(document)),
    threads.read,
    "Record the first model call's input: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, "
    "or leave OPENINFERENCE_HIDE_INPUTS unset.",
    shows_nested_agents=True,
    child_remedy="Instrument every agent, and scan the spans of all their processes together.",
    content_remedy="Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, "
    "or leave OPENINFERENCE_HIDE_INPUTS unset.",
    # Console output shares its stream with whatever the program prints.
    ignores=lambda value: value is None or (isinstance(value, dict) and not _OTHER_SIGNALS.isdisjoint(value)),
    is_divisible=True,
)
