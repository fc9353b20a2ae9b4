"""Reads Langfuse traces and observations: the download, the public API, table exports and ingestion batches."""

from collections.abc import Iterator
from typing import Any

from driftscan.ingest.reader import Reader
from driftscan.ingest.record import Record
from driftscan.ingest.spans import threads
from driftscan.ingest.spans.attributes import RULES, decoded, first, loosely, pairs
from driftscan.ingest.spans.wire import moment

_TYPES = frozenset(
    {"SPAN", "GENERATION", "EVENT", "TOOL", "AGENT", "CHAIN", "RETRIEVER", "EMBEDDING", "EVALUATOR", "GUARDRAIL"}
)
_TRACE_KEYS = frozenset({"observations", "htmlPath", "html_path", "bookmarked"})
_CHANGES = ("-create", "-update")


def _is_observation(value: Any) -> bool:
    has_ids = isinstance(value, dict) and "id" in value and ("traceId" in value or "trace_id" in value)
    return has_ids and isinstance(value.get("type"), str) and value["type"] in _TYPES


def _is_trace(value: Any) -> bool:
    if "id" not in value or "timestamp" not in value:
        return False
    is_row = "release" in value and "tags" in value and ("sessionId" in value or "session_id" in value)
    return is_row or not _TRACE_KEYS.isdisjoint(value)


def _is_change(value: Any) -> bool:
    kind = value.get("type")
    if not (isinstance(kind, str) and kind.endswith(_CHANGES) and isinstance(value.get("body"), dict)):
        return False
    return kind.rpartition("-")[0].upper() in _TYPES | {"TRACE", "OBSERVATION"}


def _recognises(value: Any) -> bool:
    return isinstance(value, dict) and (_is_observation(value) or _is_trace(value) or _is_change(value))


def _is_score(value: Any) -> bool:
    return isinstance(value, dict) and (
        "dataType" in value or "data_type" in value or value.get("type") in ("score-create", "sdk-log")
    )


def _spans(record: Record) -> Iterator[Record]:
    if _is_change(record.value):
        kind = record.value["type"].rpartition("-")[0].upper()
        body = record["body"].holding({"type": kind, **record.value["body"]})
        yield from _trace(body) if kind == "TRACE" else _observation(body)
    else:
        yield from _observation(record) if _is_observation(record.value) else _trace(record)


def _trace(trace: Record) -> Iterator[Record]:
    """A trace becomes one more span, which holds the request and the session."""
    fields = loosely(trace.value)
    attributes = {
        "langfuse.observation.type": "chain",
        "langfuse.observation.input": fields.get("input"),
        "langfuse.observation.output": fields.get("output"),
        "langfuse.session.id": fields.get("sessionid"),
    }
    span = {"trace": str(fields.get("id")), "id": "", "start": moment(trace, fields.get("timestamp"))}
    # The API's list of traces gives only the ids of their observations.
    named = [each.value for each in trace["observations"] if isinstance(each.value, str)]
    yield trace.holding({**span, "attributes": _present(attributes), "expects": named})
    for observation in trace["observations"]:
        if not isinstance(observation.value, str):
            yield from _observation(observation, str(span["trace"]))


def _observation(observation: Record, trace: str | None = None) -> Iterator[Record]:
    fields = loosely(observation.value)
    trace = fields.get("traceid") or trace
    if not (trace and fields.get("id")):
        observation.complain("an observation with no id or no trace id")
        return
    metadata = pairs(fields.get("metadata"))
    usage = loosely(decoded(first(fields, "usagedetails", "usage")))
    attributes = {
        # What came in over OpenTelemetry keeps its attributes in the metadata, nested or not.
        **{key.removeprefix("attributes."): value for key, value in metadata.items() if "." in key or key == "tools"},
        **pairs(metadata.get("attributes")),
        "metadata": {key: value for key, value in metadata.items() if isinstance(value, str | int)},
    } | _present(
        {
            "langfuse.observation.type": fields.get("type"),
            "langfuse.observation.input": fields.get("input"),
            "langfuse.observation.output": fields.get("output"),
            "langfuse.observation.model.name": first(fields, "model", "providedmodelname"),
            "langfuse.session.id": fields.get("sessionid"),
            "gen_ai.usage.input_tokens": usage.get("input") or first(fields, "inputusage", "prompttokens"),
            "gen_ai.usage.output_tokens": usage.get("output") or first(fields, "outputusage", "completiontokens"),
        }
    )
    parent = fields.get("parentobservationid")
    span = {
        "trace": str(trace),
        "id": str(fields["id"]),
        "parent": None if parent in (trace, f"t-{trace}") else parent,
        "name": fields.get("name"),
        "start": moment(observation, fields.get("starttime")),
        "end": moment(observation, fields.get("endtime")),
        "failed": fields.get("level") == "ERROR",
        "error": fields.get("statusmessage"),
        "attributes": _present(attributes),
    }
    yield observation.holding(span)


def _present(attributes: dict[str, Any]) -> dict[str, Any]:
    """An observation's second copy often has no content, and must not blank the first."""
    return {key: value for key, value in attributes.items() if value not in (None, "", "null", {})}


READER = Reader(
    "langfuse",
    _recognises,
    lambda records: threads.split(span for record in records for span in _spans(record)),
    threads.read,
    "Export each trace with GET /api/public/traces/{traceId}, which includes the inputs of its observations.",
    shows_nested_agents=True,
    child_remedy="Trace every agent, and export all the traces of a session together.",
    content_remedy=RULES["capture"]["langfuse."],
    ignores=_is_score,
    is_divisible=True,
)
