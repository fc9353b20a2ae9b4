"""Reads logged requests and responses of the Chat Completions, Responses and Batch APIs, streamed or not."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from pathlib import PurePath
from typing import Any

from driftscan.ingest import calls
from driftscan.ingest.copies import without_copied_files
from driftscan.ingest.messages import is_message, note_usage, read_messages, read_tools
from driftscan.ingest.openai.links import Exchange
from driftscan.ingest.openai.streams import CUT, ids_in, is_piece, is_stream, response_in, responses_in
from driftscan.ingest.openai.threads import conversations
from driftscan.ingest.reader import Conversation, Part, Reader, grouped
from driftscan.ingest.record import Record, is_unique
from driftscan.ingest.turns import bookmark
from driftscan.model.digest import digest
from driftscan.model.trace import Event

_RESPONSES = ("chat.completion", "response")
_ASIDES = ("error", "ping", "keepalive")  # events of a stream that hold no output


def _is_response(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    choices = value.get("choices")
    has_choices = (
        isinstance(choices, list) and bool(choices) and isinstance(choices[0], dict) and "message" in choices[0]
    )
    return has_choices or value.get("object") in _RESPONSES


def _is_request(value: Any) -> bool:
    if not isinstance(value, dict) or _is_response(value):
        return False
    return isinstance(value.get("messages"), list) or (
        "input" in value and ("model" in value or "instructions" in value)
    )


def _body(record: Record, test: Callable[[Any], bool]) -> Record:
    """Find a body whatever key the wrapper gave it: the record itself, a field, or a field's `body`."""
    if test(record.value):
        return record
    for _, field in record.fields():
        for candidate in (field, field["body"]):
            if test(candidate.value):
                return candidate
    return record.holding(None)


def _is_exchange(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if is_piece(value):
        return True
    if "custom_id" in value:
        return "body" in value or "response" in value
    fields = [value, *value.values(), *(field.get("body") for field in value.values() if isinstance(field, dict))]
    # A request whose call failed has no response.
    if any(map(_is_response, fields)) or ("response" in value and _is_request(value.get("request"))):
        return True
    # A list of pieces with no request beside it may hold many streams, so its pieces are taken one by one.
    return any(is_stream(field) and (isinstance(field, str) or any(map(_is_request, fields))) for field in fields)


def _response(answered: Record) -> Record:
    return _body(answered, _is_response) or response_in(_body(answered, is_stream))


def _reply(answered: Record, response: Record) -> list[Event]:
    other = answered["response"]
    if response or not other:
        return read_messages(response["choices"][0]["message"] or response["output"])
    if is_message(other.value) and isinstance(other.value, dict):
        return read_messages(other)
    if other[0]:
        other.complain("a stream in a form that driftscan does not read")
    return []


def _exchange(asked: Record, answered: Record) -> Exchange:
    request, response = _body(asked, _is_request), _response(answered)
    given = read_messages(request["messages"] or request["input"])
    if instructions := request.text("instructions") or response.text("instructions"):
        given.insert(0, Event("message", "system", instructions, asked.file, request["instructions"].locator))
    reply = _reply(answered, response)
    note_usage(reply, response.text("model") or request.text("model"), response["usage"])
    time = (None if answered is response else answered.time()) or response.time("created", "created_at") or asked.time()
    for event in given + reply:
        event.time = time
    stored_in = request["conversation"] or response["conversation"]
    return Exchange(
        given=given,
        reply=reply,
        tools=read_tools(request["tools"] or response["tools"]) or ([] if request else None),
        id=response.text("id"),
        previous_id=request.text("previous_response_id") or response.text("previous_response_id"),
        stored_in=stored_in.value if isinstance(stored_in.value, str) else stored_in.text("id"),
        has_request=bool(request),
        files=[asked.file, answered.file],
        time=time,
        is_cut=bool(response[CUT]),
    )


def _split(records: list[Record]) -> Iterator[Part]:
    """Nothing but content tells a file's conversations apart, so the file is one part."""
    part = Part(records)
    for key in filter(is_unique, {key for record in records if is_piece(record.value) for key in ids_in(record)}):
        part.share(str(key))
    for record in _whole(records):
        if "custom_id" in record:
            part.share(f"batch in {PurePath(record.file).parent}")
        quiet = record.quietly()
        exchange = _exchange(quiet, quiet)
        for key in filter(is_unique, (exchange.id, exchange.stored_in)):
            part.share(str(key))
        notes = [text for call in exchange.reply for text in calls.strings_in(call.arguments) if calls.is_prose(text)]
        part.offers.update(filter(None, [bookmark(exchange.given + exchange.reply), *map(digest, notes)]))
        part.needs.update(filter(None, [bookmark(exchange.given), exchange.previous_id]))
        if task := exchange.task():
            part.needs.add(digest(task.strip()))
    yield part


def _whole(records: list[Record]) -> list[Record]:
    """Replace the pieces of streams with the responses that they add up to."""
    pieces = without_copied_files([record for record in records if is_piece(record.value)])
    return [*(record for record in records if not is_piece(record.value)), *responses_in(pieces)]


def _read(records: list[Record]) -> Iterator[Conversation]:
    pairs = [(record, record) for record in _whole(records) if "custom_id" not in record]
    pairs += _batch_pairs([record for record in records if "custom_id" in record])
    return conversations([_exchange(*pair) for pair in pairs])


def _batch_pairs(lines: list[Record]) -> Iterator[tuple[Record, Record]]:
    """Pair each output file with one input file, since every batch may call its first line "request-1"."""

    def by_file(wanted: list[Record]) -> dict[str, dict[str, Record]]:
        files = grouped(wanted, lambda line: line.file)
        return {file[0].file: {str(line.value["custom_id"]): line for line in file} for file in files}

    inputs = by_file([line for line in lines if "body" in line])
    answers: dict[str, dict[str, Record]] = {file: {} for file in inputs}
    holders: dict[str, list[str]] = defaultdict(list)
    for file, asked in inputs.items():
        for custom_id in asked:
            holders[custom_id].append(file)
    for file, outputs in by_file([line for line in lines if "body" not in line]).items():
        fit = {
            name: (len(outputs.keys() & asked.keys()) / len(outputs), SequenceMatcher(None, name, file).ratio())
            for name, asked in inputs.items()
        }
        partner = max(fit, key=fit.__getitem__, default="")
        for custom_id, line in outputs.items():
            if custom_id in inputs.get(partner, ()):
                answers[partner][custom_id] = line
            elif len(holders[custom_id]) == 1 and custom_id not in answers[holders[custom_id][0]]:
                answers[holders[custom_id][0]][custom_id] = line  # one batch was cut into several files
            else:
                yield line, line
    for file, asked in inputs.items():
        yield from ((line, answers[file].get(custom_id, line)) for custom_id, line in asked.items())


READER = Reader(
    "openai_api",
    _is_exchange,
    _split,
    _read,
    "Log each request beside its response, from the first one. For a batch, keep its input file beside its output.",
    ignores=lambda value: isinstance(value, dict) and value.get("type", value.get("event")) in _ASIDES,
    is_divisible=True,
)
