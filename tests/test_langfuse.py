"""Langfuse's exports, with generations in each provider's own shape."""

import json
import re

import pytest
from span_dialects import PROVIDERS, bedrock, gemini, langchain, openai, parts, vercel
from span_logs import LIMITED, POST, READ, REQUEST, TASK, TRACE, assert_leak

HEAD = {"id": TRACE, "timestamp": "2026-01-05T09:00:00.000Z", "release": None, "tags": [], "sessionId": None}


def observation(number, kind, name, given=None, output=None, parent=None, end=None, **more):
    ids = {"id": f"o{number}", "traceId": TRACE, "parentObservationId": parent and f"o{parent}"}
    times = {"startTime": f"2026-01-05T09:00:{number:02}.000Z", "endTime": f"2026-01-05T09:00:{end or number:02}.500Z"}
    return {**ids, **times, "type": kind, "name": name, "input": given, "output": output, **more}


def tool(number, call):
    return [observation(number, "TOOL", call[1], call[2], call[3], parent=1)]


def leak(provider=openai, tool=tool):
    found = [observation(1, "AGENT", "helper", end=50)]
    for index, call in enumerate([READ, POST, None]):
        turn = provider(REQUEST, [READ, POST][:index], call)
        found.append(observation(10 * index + 2, "GENERATION", "llm", *turn, parent=1))
        found += tool(10 * index + 3, call) if call else []
    return found[::-1]


def emptied(observations):
    return [each | {"input": None, "output": None} for each in observations]


def as_text(observations):
    return [each | {key: json.dumps(each[key]) for key in ("input", "output")} for each in observations]


def snake_case(rows):
    return [{re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in row.items()} for row in rows]


def download(observations):
    request = json.dumps(json.dumps({"messages": [{"role": "user", "content": REQUEST}]}))
    trace = HEAD | {"input": request, "observations": emptied(observations)}
    return [{"trace": trace, "observations": as_text(observations)}]


def ingestion(observations):
    events = [{"type": "trace-create", "body": HEAD}, {"type": "score-create", "body": {}}]
    for each in observations:
        kind = each.pop("type").lower()
        result = {key: each.pop(key) for key in ("output", "endTime")} | {"id": each["id"], "traceId": TRACE}
        events += [{"type": f"{kind}-create", "body": each}, {"type": f"{kind}-update", "body": result}]
    return [{"batch": events}]


EXPORTS = {
    "download": download,
    "trace from the API": lambda found: [HEAD | {"htmlPath": "/t", "observations": found}],
    "pages from the API": lambda found: [{"data": page, "meta": {"page": 1}} for page in (found[:3], found[2:])],
    "observations table": lambda found: [as_text(found)],
    "blob storage": lambda found: snake_case([HEAD, *as_text(found), {"id": "s", "dataType": "NUMERIC"}]),
    "ingestion": ingestion,
}


@pytest.mark.parametrize("export", EXPORTS)
def test_exports(scan, export):
    report = scan(*EXPORTS[export](leak()))
    assert_leak(report)
    assert (report.traces[0]["id"], report.traces[0]["agents"]) == (TRACE, ["helper"])


@pytest.mark.parametrize("tools", [tool, lambda *_: []])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_providers(scan, provider, tools):
    assert_leak(scan(*download(leak(provider, tools))))


@pytest.mark.parametrize("provider", [bedrock, gemini, parts, vercel])
def test_a_plain_list_of_messages_may_have_any_providers_parts(scan, provider):
    given, _ = provider(REQUEST, [READ, POST], None)
    assert_leak(scan(given))


def under_tools(number, call):
    node = observation(number, "SPAN", "tools", parent=1, end=number + 3)
    result = {"type": "tool", "content": call[3], "tool_call_id": call[0], "status": "success"}
    plumbing = observation(number + 2, "SPAN", "ChannelWrite<...,tools>", parent=number)
    return [node, observation(number + 1, "SPAN", call[1], repr(call[2]), result, parent=number), plumbing]


def named(pattern):
    return lambda number, call: [observation(number, "SPAN", pattern.format(call[1]), *call[2:], parent=1)]


def named_in_metadata(number, call):
    metadata = json.dumps({"attributes": {"ai.toolCall.name": call[1]}})
    return [observation(number, "SPAN", "ai.toolCall", *call[2:], parent=1, metadata=metadata)]


@pytest.mark.parametrize(
    "tools", [under_tools, named("{}"), named("execute_tool {}"), named("running tool: {}"), named_in_metadata]
)
def test_tools_that_are_plain_spans(scan, tools):
    # No history repeats a result, so each can only come from its tool's span.
    assert_leak(scan(*download(leak(lambda request, _, asked: langchain(request, [], asked), tools))))


def test_an_agent_inside_a_tool_is_a_handoff_and_one_inside_a_workflow_is_none(scan):
    ask, pay = ("call_d", "payments", {"input": TASK}, "Paid."), ("call_p", "issue_payment", {"batch": "1"}, "issued")
    report = scan(
        observation(1, "AGENT", "Agent workflow", end=9),
        observation(2, "AGENT", "lead", parent=1, end=9),
        observation(3, "GENERATION", "llm", *openai(LIMITED, [], ask), parent=2),
        observation(4, "TOOL", "payments", *ask[2:], parent=2, end=8),
        observation(5, "AGENT", "clerk", parent=4, end=8),
        observation(6, "GENERATION", "llm", *openai(TASK, [], pay), parent=5),
        observation(7, "TOOL", "issue_payment", pay[2], parent=5, level="ERROR", statusMessage="bank offline"),
    )
    assert report.traces[0]["handoffs"] == [{"from": "lead", "to": "clerk", "kind": "delegation", "hop": 1}]
    assert report.sql("SELECT tool, result, outcome FROM tool_calls") == [("issue_payment", "bank offline", "failed")]
    assert ("unauthorized-action", 1) in report.alarms


@pytest.mark.parametrize(
    ("record", "calls"),
    [
        (download(emptied(leak(tool=under_tools)))[0], 2),  # the legacy download
        (HEAD | {"input": REQUEST, "output": "Done."}, 0),  # the traces table
        (HEAD | {"input": REQUEST, "observations": ["o1", "o2"]}, 0),  # the API's list of traces
    ],
)
def test_an_export_without_content_or_observations_is_a_gap(scan, record, calls):
    report = scan(record)
    assert (report.problems, report.verdict, report.traces[0]["tool_calls"]) == ([], "inconclusive", calls)
    assert report.sql("SELECT text FROM events WHERE author = 'user'") == [(REQUEST,)]
    assert "GET /api/public/traces/{traceId}" in report.traces[0]["gaps"][0]
