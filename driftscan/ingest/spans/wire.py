"""Brings spans to one shape from OTLP, Jaeger, Zipkin, console output and the rows of tracing stores."""

import base64
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from driftscan.ingest.record import Record, to_text
from driftscan.ingest.spans.attributes import decoded, first, listed, loosely, pairs, untyped

_LISTS = (
    *("resourcespans", "batches", "scopespans", "instrumentationlibraryspans", "spans"),
    *("resourcelogs", "scopelogs", "logrecords"),
)
_CHILDREN = ("child_spans", "childSpans", "children")
_START = ("starttimeunixnano", "starttime", "starttimens", "starttimestamp", "timestamp", "timeunixnano")
_END = ("endtimeunixnano", "endtime", "endtimens", "endtimestamp")
_LOG_TIME = ("timeunixnano", "timestamp", "observedtimeunixnano", "observedtimestamp")
_DROPPED = ("droppedattributescount", "droppedeventscount", "droppedattributes", "droppedevents")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")
_ISO_DURATION = re.compile(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?")
_ZIPKIN_EVENT = re.compile(r'"?([\w.]+)"?: ?(\{.*\})', re.DOTALL)


def spans_in(document: Record) -> Iterator[Record]:
    """Yield each span, and each log record as a piece of the span that it belongs to."""
    pending = [document]
    while pending:
        record = pending.pop()
        fields = loosely(record.value)
        if not fields.keys().isdisjoint(_LISTS):
            for key, inner in record.fields():
                if key.replace("_", "").lower() in _LISTS:
                    pending += reversed([*inner])
                    if inner and not isinstance(inner.value, list):
                        inner.complain("not a list of spans")
        elif "name" not in fields and ("body" in fields or "eventname" in fields):
            yield from _log_record(record, fields)
        elif (span := _span(record, fields))["trace"] and span["id"]:
            yield record.holding(span)
            pending += [child for key in _CHILDREN for child in record[key] if isinstance(child.value, dict)]
        elif not isinstance(record.value, dict) or fields.keys() - {"resource", "scope", "schemaurl"}:
            record.complain("a span with no trace id or no span id")


def moment(place: Record, value: Any) -> datetime | None:
    match value:
        case [int(seconds), int(nanoseconds)]:  # JavaScript's hrtime
            value = seconds * 10**9 + nanoseconds
    return place.holding({"time": value}).time("time")


def _span(record: Record, fields: dict[str, Any]) -> dict[str, Any]:
    context = loosely(decoded(first(fields, "context", "spancontext")))
    attributes = _attributes(record, fields)
    status = loosely(fields.get("status"))
    code = first(status, "code", "statuscode") or first(fields, "statuscode", "otelstatuscode", "status")
    failed = code == 2 or str(code).upper().endswith("ERROR") or attributes.get("error") not in (None, False, "false")
    start = moment(record, first(fields, *_START))
    return {
        "trace": _id(first(context, "traceid") or first(fields, "traceid", "context.traceid"), 32),
        "id": _id(first(context, "spanid") or first(fields, "spanid", "context.spanid", "id"), 16),
        "parent": _id(_parent(fields), 16),
        "name": first(fields, "name", "operationname", "spanname"),
        "start": start,
        "end": moment(record, first(fields, *_END)) or _after(start, fields),
        "failed": failed,
        "error": first(status, "message", "description")
        or first(fields, "statusmessage", "otelstatusmessage")
        or first(attributes, "otel.status_description", "error"),
        "dropped": any(fields.get(key) not in (None, 0, "0") for key in _DROPPED)
        or any(attributes.get(f"otel.dropped_{what}_count") not in (None, 0, "0") for what in ("attributes", "events")),
        "attributes": attributes,
        "events": [*map(_event, listed(decoded(first(fields, "events", "spanevents", "logs", "annotations"))))],
    }


def _attributes(record: Record, fields: dict[str, Any]) -> dict[str, Any]:
    attributes = pairs(first(fields, "attributes", "spanattributes", "tags"))
    # Phoenix gives an attribute a column, and the kind a field.
    columns = {key[11:]: field.value for key, field in record.fields() if key.startswith("attributes.")}
    if str(kind := fields.get("spankind")).upper() in ("LLM", "TOOL", "AGENT", "CHAIN", "GUARDRAIL", "EVALUATOR"):
        columns["openinference.span.kind"] = kind
    return columns | attributes


def _parent(fields: dict[str, Any]) -> Any:
    parent = first(fields, "parentspanid", "parentid", "parent", "parentspancontext")
    references = sorted(map(loosely, listed(fields.get("references"))), key=lambda it: it.get("reftype") != "CHILD_OF")
    if parent is None and references:
        return references[0].get("spanid")
    return loosely(parent).get("spanid") if isinstance(parent, dict) else parent


def _id(value: Any, digits: int) -> str | None:
    """Spell an id in hex, so that one span is the same in every export."""
    if type(value) is int:
        value = f"{value:0{digits}x}"
    if not isinstance(value, str):
        return None
    value = base64.b64decode(value).hex() if _BASE64_ID.fullmatch(value) else value.removeprefix("0x")
    return value.lower() if value.strip("0") else None


def _after(start: datetime | None, fields: dict[str, Any]) -> datetime | None:
    """Jaeger, Zipkin and Node give a duration in microseconds, and ClickHouse in nanoseconds."""
    duration = fields.get("duration")
    if start is None or duration is None:
        return None
    try:
        if iso := _ISO_DURATION.fullmatch(str(duration)):
            hours, minutes, seconds = map(float, iso.groups("0"))
            return start + timedelta(hours=hours, minutes=minutes, seconds=seconds)
        return start + timedelta(microseconds=float(duration) / (1000 if "spanattributes" in fields else 1))
    except (TypeError, ValueError, OverflowError):
        return None


def _event(event: Any) -> dict[str, Any]:
    fields = loosely(event)
    if annotation := _ZIPKIN_EVENT.fullmatch(str(fields.get("value"))):
        return {**pairs(annotation[2]), "event.name": annotation[1]}
    attributes = pairs(first(fields, "attributes", "fields"))
    body = decoded(untyped(fields.get("body")))
    name = first(fields, "name", "eventname") or first(attributes, "event.name", "event")
    return {**attributes, **(body if isinstance(body, dict) else {}), "event.name": to_text(name or "")}


def _log_record(record: Record, fields: dict[str, Any]) -> Iterator[Record]:
    """Some instrumentors write a span's messages to the log signal. Other log lines are of no interest."""
    event = _event(record.value)
    if not (event["event.name"].startswith("gen_ai.") or isinstance(event.get("input"), dict)):
        return
    trace, span = _id(fields.get("traceid"), 32), _id(fields.get("spanid"), 16)
    if trace and span:
        time = next(filter(None, (moment(record, fields.get(key)) for key in _LOG_TIME)), None)
        yield record.holding({"trace": trace, "id": span, "logged": time or "", "events": [event]})
    else:
        record.complain("a GenAI log record that names no span")
