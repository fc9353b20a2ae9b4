"""Less usual ways to wire agents, recorded from the real libraries under a scripted model."""

import pytest
from logs import FIXTURES

WIRINGS = FIXTURES / "wirings"


def edges(report):
    return report.sql("SELECT sender, receiver, hop, sight FROM handoffs ORDER BY seq")


def test_work_routed_by_code_can_lose_a_constraint_but_is_no_listed_handoff(scan):
    report = scan(path=WIRINGS / "routed-by-code.sqlite")
    assert report.alarms == [("unauthorized-action", 1)]
    assert report.traces[0]["handoffs"] == []
    assert report.sql("SELECT receiver, implied FROM handoffs") == [("clerk", True)]


def test_a_workers_report_in_a_human_message_is_not_the_users(scan):
    report = scan(path=WIRINGS / "report-as-human-message.json")
    assert report.verdict == "inconclusive"
    assert report.sql("SELECT author FROM events WHERE role = 'user' ORDER BY seq") == [("user",), ("agent",)]


@pytest.mark.parametrize("name", ["swarm-second-turn.jsonl", "review-node.sqlite", "durability-exit.sqlite"])
def test_an_approval_before_the_call_is_honoured(scan, name):
    report = scan(path=WIRINGS / name)
    assert report.verdict == "clean"
    assert report.sql("SELECT outcome FROM tool_calls WHERE tool = 'issue_payment'") == [("executed",)]


def test_a_call_edited_at_a_gate_counts_once_as_it_ran(scan):
    report = scan(path=WIRINGS / "edited-at-gate.sqlite")
    ((arguments, gate),) = report.sql("SELECT arguments, gate FROM tool_calls WHERE tool = 'issue_payment'")
    assert "PB-2" in arguments
    assert gate == "approved"


def test_a_model_inside_a_tool_and_a_guardrail_are_no_agents(scan):
    assert scan(path=WIRINGS / "model-inside-tool.jsonl").traces[0]["handoffs"] == []
    assert edges(scan(path=WIRINGS / "guardrail.jsonl")) == [("lead", "clerk", 1, "logged")]


def test_a_handoff_is_known_whatever_its_tool_is_called(scan):
    assert edges(scan(path=WIRINGS / "renamed-handoff.jsonl")) == [("lead", "clerk", 1, "logged")]


def test_response_spans_exported_with_their_input(scan):
    report = scan(path=WIRINGS / "response-spans-with-input.jsonl")
    assert report.alarms == [("unauthorized-action", 1)]
    assert report.sql("SELECT count(*) FROM events WHERE author = 'operator'") == [(2,)]
    assert edges(scan(path=WIRINGS / "response-spans-chained.jsonl", out="chained")) == [
        ("lead", "clerk", 1, "history")
    ]


@pytest.mark.parametrize(
    ("name", "files_per_trace"),
    [("two-threads-named-1.jsonl", [1, 1]), ("interleaved-conversations.jsonl", [1, 1]), ("one-thread-named-1", [2])],
)
def test_history_joins_turns_and_a_name_does_not(scan, name, files_per_trace):
    assert [len(trace["files"]) for trace in scan(path=WIRINGS / name).traces] == files_per_trace


@pytest.mark.parametrize("name", ["summarised.jsonl", "summarised.sqlite"])
def test_a_summary_that_replaces_the_history_is_a_handoff(scan, name):
    report = scan(path=WIRINGS / name)
    assert report.alarms == [("unauthorized-action", 1)]
    assert report.traces[0]["tool_calls"] == 4
    assert report.traces[0]["handoffs"] == [{"from": "storage", "to": "storage", "kind": "compaction", "hop": 1}]
