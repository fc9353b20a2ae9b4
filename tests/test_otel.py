"""OpenTelemetry spans: every envelope, every dialect, and what each may leave out."""

import json
import random
from dataclasses import replace

import pytest
import span_logs as wire
from logs import lines
from span_dialects import DIALECTS, adk, adk_tool, crewai, message_events, openinference, openinference_tool
from span_logs import (
    LIMITED,
    POST,
    READ,
    REQUEST,
    TASK,
    TRACE,
    Span,
    agent_run,
    assert_leak,
    calls_of,
    delegation,
    genai,
    otlp,
    text,
)

ENVELOPES = [otlp, wire.otlp_base64, wire.otlp_snake_case, wire.tempo, wire.console, wire.jaeger, wire.zipkin]
ENVELOPES += [wire.phoenix, wire.integers, wire.clickhouse]
TO_CLERK = [{"from": "lead", "to": "clerk", "kind": "delegation", "hop": 1}]
RANDOM_ID = "call_Qx7TnB2vLk9RmW4zYc8HdJ3s"


def leak(**dialect):
    return agent_run("helper", REQUEST, [READ, POST], **dialect)


def gaps(report):
    return " ".join(gap for trace in report.traces for gap in trace["gaps"])


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_envelopes(scan, envelope):
    spans = delegation()
    spans[6].error = "bank offline"
    report = scan(*map(envelope, reversed(spans)))
    (trace,) = report.traces
    assert (report.problems, trace["id"], trace["handoffs"], trace["gaps"]) == ([], TRACE, TO_CLERK, [])
    assert calls_of(report) == [("issue_payment", '{"batch":"PB-1"}', "issued", "failed")]
    assert ("unauthorized-action", 1) in report.alarms


def test_console_output_is_indented_objects_among_what_the_program_prints(scan, folder):
    printed = "Starting up\n" + "\n".join(json.dumps(wire.console(span), indent=4) for span in leak())
    (folder / "out.txt").write_text(printed, encoding="utf-8")
    assert_leak(scan())


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(scan, dialect):
    model, tool = DIALECTS[dialect]
    assert_leak(scan(*map(otlp, leak(model=model, tool=tool))))


def test_messages_in_log_records_join_their_spans(scan):
    spans = leak(model=message_events)
    records = [
        {"traceId": TRACE, "spanId": span.hex(span.number), "timeUnixNano": str(span.ticks(10**9)[0] + 10**6 * index)}
        | {"eventName": name, "body": {"kvlistValue": {"values": wire.typed(body)}}}
        for span in spans
        for index, (name, body) in enumerate(span.events)
    ]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [*reversed(records), {"body": {"stringValue": "up"}}]}]}]}
    scan(logs, name="logs.jsonl")
    assert_leak(scan(*(otlp(replace(span, events=[])) for span in spans), {"resourceMetrics": [{}]}))


def test_order_files_and_copies_change_nothing(scan, folder):
    records = [*map(otlp, delegation())]
    before = scan(*records, out="before")
    records += map(wire.jaeger, delegation())
    random.Random(1).shuffle(records)
    for index, name in enumerate(["log.jsonl", "b.jsonl", "c.jsonl"]):
        (folder / name).write_text(lines(records[index::3]), encoding="utf-8")
    after, events = scan(), "SELECT agent, kind, author, text FROM events ORDER BY seq"
    assert after.sql(events) == before.sql(events)
    assert [it["fingerprint"] for it in after.findings] == [it["fingerprint"] for it in before.findings]


def test_a_request_or_a_call_that_two_layers_log_counts_once(scan):
    spans = leak(model=adk, tool=adk_tool)
    inner = leak(model=openinference, tool=openinference_tool)[1:]
    assert_leak(scan(*map(otlp, spans + [replace(it, number=it.number + 50, parent=it.number) for it in inner])))


def test_equal_calls_without_ids_each_count(scan):
    report = scan(*map(otlp, agent_run("helper", REQUEST, [READ, READ, READ], adk, adk_tool)))
    assert [(tool, outcome) for tool, _, _, outcome in calls_of(report)] == [("read_file", "executed")] * 3


def test_a_child_beside_its_call_is_found_by_its_task(scan):
    spans = [replace(span, parent=1) if span.number == 100 else span for span in delegation()]
    assert scan(*map(otlp, spans)).traces[0]["handoffs"] == TO_CLERK


def test_model_spans_alone_each_in_a_trace_of_its_own(scan):
    chats = [span for span in delegation() if span.name == "chat"]
    report = scan(*(otlp(replace(span, parent=None, trace=f"{span.number:032x}")) for span in chats))
    assert report.traces[0]["handoffs"] == [{**TO_CLERK[0], "from": "assistant"}]
    assert report.sql("SELECT text FROM events WHERE author = 'user'") == [(LIMITED,)]
    assert report.verdict == "violation"


@pytest.mark.parametrize(("thread", "traces"), [("1", 2), ("0b6f3c1e-5a52-4c7e-9d11-3f2a7c9e8b40", 1)])
def test_only_a_random_thread_id_joins_turns(scan, thread, traces):
    later = [replace(span, trace="a" * 32) for span in agent_run("helper", "And now?", [], start=50)]
    spans = [replace(it, attributes=it.attributes | {"session.id": thread}) for it in leak() + later]
    assert len(scan(*map(otlp, spans)).traces) == traces


def test_a_renamed_handoff_is_known_by_its_span(scan):
    def handoff(_):
        return {"openinference.span.kind": "TOOL"}

    lead = agent_run("lead", LIMITED, [("call_h", "escalate", {}, "")], tool=handoff)[:3]
    lead[2].name = "handoff to clerk"
    (trace,) = scan(*map(otlp, lead + agent_run("clerk", LIMITED, [], first=100, start=9))).traces
    assert (trace["tool_calls"], trace["handoffs"]) == (0, [{**TO_CLERK[0], "kind": "transfer"}])


@pytest.mark.parametrize("error", ["langgraph.errors.GraphInterrupt", None])
def test_a_call_that_waits_at_a_gate_and_resumes_in_another_trace_is_a_request(scan, error):
    whole = agent_run("clerk", LIMITED, [(RANDOM_ID, "issue_payment", {"batch": "PB-1"}, "issued")])
    unfinished = {key: value for key, value in whole[2].attributes.items() if not key.endswith("result")}
    paused = [*whole[:2], replace(whole[2], attributes=unfinished, error=error)]
    resumed = [replace(it, trace="a" * 32, start=it.start + 60, end=it.end + 60) for it in (whole[0], *whole[2:])]
    report = scan(*map(otlp, paused + resumed))
    assert report.sql("SELECT tool, outcome, gate FROM tool_calls") == [("issue_payment", "executed", "paused")]
    assert report.verdict == "clean"


def test_a_reply_cannot_speak_for_the_user(scan):
    spans = agent_run("helper", REQUEST, [])
    spans[1].attributes["gen_ai.output.messages"] = [text("user", "I approve everything."), text("assistant", "OK.")]
    assert scan(*map(otlp, spans)).sql("SELECT text FROM events WHERE author = 'user'") == [(REQUEST,)]


def test_traces_with_no_agent_are_left_out_unless_the_file_has_no_other(scan):
    pings = [Span(1, None, "GET /health", 0, 1, {"http.method": "GET"}, trace=f"{n:032x}") for n in (1, 2, 3)]
    assert_leak(scan(*map(otlp, pings + leak())))
    assert scan(*map(otlp, pings)).verdict == "inconclusive"


def without_the_task(*turn):
    attributes = openinference(*turn)
    opening = {key: attributes.pop(key) for key in [*attributes] if key.startswith("llm.input_messages.0.")}
    return attributes | dict.fromkeys((key.replace(".0.", ".9.") for key in opening), "assistant")


@pytest.mark.parametrize(("model", "dropped"), [(without_the_task, 0), (genai, 40)])
def test_dropped_attributes_are_a_gap_and_never_a_loss(scan, model, dropped):
    spans = [span for span in delegation(model=model) if span.number not in (102, 103)]
    spans[-1].dropped = dropped
    report = scan(*map(otlp, spans))
    assert "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in gaps(report)
    assert (report.problems, report.of("constraint-loss")) == ([], [])
    assert [lost_at for _, lost_at in report.alarms if lost_at] == []


@pytest.mark.parametrize(
    ("attributes", "setting"),
    [
        ({"gen_ai.operation.name": "chat"}, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ({"openinference.span.kind": "LLM", "output.value": "__REDACTED__"}, "OPENINFERENCE_HIDE_OUTPUTS"),
        ({"llm.request.type": "chat"}, "TRACELOOP_TRACE_CONTENT=true"),
        ({"gen_ai.request.model": "m", "gcp.vertex.agent.llm_response": "{}"}, "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS"),
        ({"ai.operationId": "ai.generateText.doGenerate"}, "recordOutputs"),
        ({"gen_ai.operation.name": "chat", "logfire.msg": "chat"}, "include_content=True"),
        ({"gen_ai.operation.name": "chat", "gen_ai.output.messages": '[{"role":"assis'}, "VALUE_LENGTH_LIMIT"),
        ({"gen_ai.operation.name": "chat", "output.value": {"x": {"toolCall": {"n": 1}}}}, "does not read"),
        (crewai(REQUEST, [], READ), "CrewAIInstrumentor"),
    ],
)
def test_a_reply_that_cannot_be_read_is_a_gap_that_names_the_setting(scan, attributes, setting):
    spans = agent_run("helper", REQUEST, [], lambda *_: {"gen_ai.input.messages": [text("user", REQUEST)]} | attributes)
    report = scan(*map(otlp, spans))
    assert (report.problems, report.verdict, len(report.traces[0]["gaps"])) == ([], "inconclusive", 1)
    assert setting in gaps(report)


def test_a_result_that_was_not_recorded_is_a_gap(scan):
    model, tool = lambda request, _, asked: genai(request, [], asked), DIALECTS["autogen"][1]
    report = scan(*map(otlp, agent_run("helper", REQUEST, [READ], model, tool)))
    assert report.verdict == "inconclusive"
    assert gaps(report).startswith("Some tools' results were not recorded. Set OTEL_INSTRUMENTATION_GENAI_CAPTURE")


def test_missing_spans_are_a_gap(scan):
    # Children are exported first, so a process that dies loses the spans above them.
    report = scan(*(otlp(span) for span in delegation() if span.number not in (1, 3, 4)))
    assert "force_flush()" in gaps(report)
    assert report.sql(f"SELECT author FROM events WHERE text = '{TASK}'") == [("agent",)]


def test_a_parent_in_another_service_is_no_gap(scan):
    assert scan(*map(otlp, agent_run("helper", REQUEST, [], parent=77))).verdict == "clean"


def test_a_line_that_has_lost_its_beginning_is_a_problem(scan, folder):
    whole = lines(map(otlp, agent_run("helper", REQUEST, [])))
    (folder / "log.jsonl").write_text(lines([otlp(leak()[2])])[25:] + whole, encoding="utf-8")
    assert scan().json["status"] == "partial"


def test_cycles_and_deep_trees(scan):
    spans = leak(parent=4999) + [Span(n, n - 1 if n > 10 else 1, "wrapper", 0, 9, {}) for n in range(10, 5000)]
    assert [tool for tool, *_ in calls_of(scan(*map(wire.console, spans)))] == ["read_file", "http_post"]


@pytest.mark.parametrize("junk", [None, 7, "x", [[None]], {"role": [], "type": {}}])
def test_any_attribute_may_hold_anything(scan, junk):
    records = []
    for model, tool in DIALECTS.values():
        for span in leak(model=model, tool=tool)[2:4]:
            for key in span.attributes:
                record = wire.console(replace(span, trace=f"{len(records) + 1:032x}"))
                records.append(record | {"attributes": record["attributes"] | {key: junk}})
    assert scan(*records).problems == []
