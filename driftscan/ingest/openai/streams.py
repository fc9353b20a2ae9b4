"""Rebuilds a response from the chunks of a Chat Completions stream, or from the events of a Responses stream."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from driftscan.ingest.copies import distinct
from driftscan.ingest.har import payload_in
from driftscan.ingest.record import Record, to_text

CUT = "__cut__"  # set on a response whose stream stops before its end

_ENDINGS = ("response.completed", "response.incomplete", "response.failed", "response.done")
# The field of an item that each kind of delta adds to.
_FIELDS = {
    "output_text": "content",
    "refusal": "content",
    "function_call_arguments": "arguments",
    "mcp_call_arguments": "arguments",
    "custom_tool_call_input": "input",
    "code_interpreter_call_code": "code",
}


def is_piece(value: Any) -> bool:
    return isinstance(value, dict) and (_is_chunk(value) or _is_event(value))


def _is_chunk(value: dict[str, Any]) -> bool:
    match value:
        case {"object": "chat.completion.chunk"} | {"choices": [{"delta": dict()}, *_]}:
            return True
    return value.get("choices") == [] and value.get("object") != "chat.completion"  # token counts or filter results


def _is_event(value: dict[str, Any]) -> bool:
    return isinstance(kind := value.get("type"), str) and kind.startswith("response.") and kind != "response.create"


def is_stream(value: Any) -> bool:
    """Tell whether a value is a whole stream: a list of its pieces, or the text of its server-sent events."""
    if isinstance(value, str):
        return value.startswith(("data:", "event:", ":")) and any(mark in value for mark in ('"delta"', '"response.'))
    return isinstance(value, list) and any(
        is_piece(each) or (isinstance(each, dict) and is_piece(each.get("data"))) for each in islice(value, 3)
    )


def response_in(stream: Record) -> Record:
    """Return the response that a whole stream adds up to, or an empty record if it is no stream."""
    if not is_stream(stream.value):
        return stream.holding(None)
    listed = stream.holding(payload_in(stream.value, stream)) if isinstance(stream.value, str) else stream
    pieces = [piece for each in listed if is_piece((piece := each["data"] or each).value)]
    if chunks := [piece for piece in pieces if _is_chunk(piece.value)]:
        return _completion(chunks)
    return next(_responses(pieces), stream.holding(None))


def responses_in(pieces: list[Record]) -> Iterator[Record]:
    """Rebuild the responses of any number of streams, which may be interleaved."""
    yield from map(_completion, _completions([piece for piece in pieces if _is_chunk(piece.value)]))
    yield from _responses([piece for piece in pieces if not _is_chunk(piece.value)])


def ids_in(piece: Record) -> list[str | None]:
    """Return the ids that tie a piece to the rest of its stream."""
    response = piece["response"]
    items = [piece["item"], *response["output"]]
    return [piece.text("id", "item_id"), response.text("id"), *(item.text("id") for item in items)]


def _completions(chunks: list[Record]) -> list[list[Record]]:
    streams: list[list[Record]] = []
    unfinished: dict[str | None, list[Record]] = {}
    for chunk in chunks:
        choice, stream = _choice(chunk), unfinished.get(chunk.text("id"))
        if not choice["delta"] and stream is None:  # token counts follow the end
            if streams and chunk.text("id") == streams[-1][0].text("id"):
                streams[-1].append(chunk)
            continue
        # Some servers give each chunk an id of its own.
        if stream is None and not choice["delta"].text("role") and unfinished:
            stream = next(reversed(unfinished.values()))
        if stream is None:
            streams.append(stream := unfinished.setdefault(chunk.text("id"), []))
        stream.append(chunk)
        if choice["finish_reason"]:
            del unfinished[stream[0].text("id")]
    return streams


def _choice(chunk: Record) -> Record:
    return next((choice for choice in chunk["choices"] if not choice["index"]), chunk.holding(None))


def _completion(chunks: list[Record]) -> Record:
    choices = [_choice(chunk) for chunk in chunks]
    deltas = [choice["delta"] for choice in choices]
    parts = [part for delta in deltas for part in [*delta["tool_calls"], *filter(None, [delta["function_call"]])]]
    text = "".join(delta.text("content", "refusal") or "" for delta in deltas)
    response = {key: chunk.value[key] for chunk in chunks for key in ("id", "created", "model", "usage") if chunk[key]}
    response["choices"] = [{"message": {"role": "assistant", "content": text, "tool_calls": joined_calls(parts)}}]
    return chunks[0].holding(response | {CUT: not any(choice["finish_reason"] for choice in choices)})


def joined_calls(parts: list[Record]) -> list[dict[str, Any]]:
    """Join the fragments of tool calls. A new id begins a new call, since some servers give every call index 0."""
    calls: list[dict[str, Any]] = []
    latest: dict[int | None, dict[str, Any]] = {}
    for part in parts:
        spec, call_id = part["function"] or part["custom"] or part, part.text("id")
        call = latest.get(part.count("index"))
        if call is None or (call_id and call["id"] and call_id != call["id"] and spec.text("name")):
            call = latest[part.count("index")] = {"id": call_id, "name": None, "arguments": []}
            calls.append(call)
        call["id"], call["name"] = call["id"] or call_id, call["name"] or spec.text("name")
        call["arguments"] += [to_text(spec[key].value) for key in ("arguments", "args", "input") if spec[key]]
    return [call | {"name": call["name"] or "tool", "arguments": "".join(call["arguments"])} for call in calls]


def _responses(events: list[Record]) -> Iterator[Record]:
    """Only an event that carries the whole response names it. The others belong to it through their item."""
    owners = {item.text("id"): event["response"].text("id") for event in events for item in event["response"]["output"]}
    owners.pop(None, None)
    streams: dict[str | None, list[Record]] = defaultdict(list)
    current = None
    for event in events:
        item_id = event.text("item_id") or event["item"].text("id")
        current = event["response"].text("id") or event.text("response_id") or current
        streams[owners.setdefault(item_id, current) if item_id else current].append(event)
    return map(_response, streams.values())


def _response(events: list[Record]) -> Record:
    if all(event.count("sequence_number") is not None for event in events):
        events = sorted(distinct(events), key=lambda event: event.value["sequence_number"])
    ending = next((event for event in events if event.value["type"] in _ENDINGS), None)
    if ending and ending["response"]["output"]:
        return ending["response"].holding(ending["response"].value | {"object": "response"})
    known = next(filter(None, (event["response"] for event in [*events, *filter(None, [ending])][::-1])), events[0])
    fields = {key: field.value for key, field in known.fields()}
    return known.holding(fields | {"object": "response", "output": _items(events), CUT: ending is None})


def _items(events: list[Record]) -> list[Any]:
    items: dict[object, dict[str, Any]] = {}
    deltas: dict[tuple[object, str], list[str]] = defaultdict(list)
    done = set()
    for event in events:
        key = event.text("item_id") or event["item"].text("id") or event.count("output_index")
        subject, _, stage = event.value["type"].removeprefix("response.").partition(".")
        if isinstance(item := event["item"].value, dict) and key not in done:
            items[key] = dict(item)
            done |= {key} if stage == "done" else set()
        elif stage == "delta" and subject in _FIELDS:
            deltas[key, _FIELDS[subject]].append(event.text("delta") or "")
    for (its, field), texts in deltas.items():
        if its not in done:
            unannounced = {"role": "assistant"} if field == "content" else {"type": "function_call", "call_id": its}
            items.setdefault(its, unannounced)[field] = "".join(texts)
    return list(items.values())
