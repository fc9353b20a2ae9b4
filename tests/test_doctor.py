"""`driftscan doctor`: what some logs hold, what they lack, and how to log it."""

import json
import os

import pytest
from doctors import Doctor, snippets
from logs import FIXTURES, SECRET, call, chat, leak, lines, relay, say, user

from driftscan.ingest.registry import BY_FORM
from driftscan.policy import rules

FORMS = FIXTURES / "forms"
TASK = "Look into the invoice and report what it is for."
ADVICE = rules.load("logging")


def test_a_whole_log_needs_no_fix():
    doctor = Doctor(FORMS / "langgraph/langsmith_flat")
    assert doctor.code == 0
    assert doctor.lines[:2] == ["LangSmith runs", "1 trace, 3 tool calls and 2 handoffs in 1 file"]
    assert doctor.answers == {
        "Constraints": "yes",
        "Data flow": "yes",
        "The user's request": "yes",
        "What receivers saw": "yes",
        "Calls of delegates": "yes",
        "Arguments of calls": "yes",
        "Results of calls": "yes",
        "Declared tools": "yes",
        "System prompts": "yes",
        "Approval gates": "none seen",
        "Times": "yes",
    }
    assert (doctor.lacks, doctor.fixes) == ([], set())


@pytest.mark.parametrize(
    ("sample", "lacking", "fixes"),
    [
        ("openai/chat_pairs", set(), set()),
        (
            "openai/agents_trace_response",
            {"Constraints", "The user's request", "What receivers saw"},
            {"agents_processor.py"},
        ),
        (
            "openai/agents_trace_redacted",
            {
                "Constraints",
                "Data flow",
                "The user's request",
                "What receivers saw",
                "Arguments of calls",
                "Results of calls",
            },
            {"agents_processor.py", "agents_content.sh"},
        ),
        ("langgraph/astream_events", {"Declared tools", "Times"}, {"langgraph_events.py", "langsmith_export.py"}),
    ],
)
def test_a_lack_is_named_with_its_fix(sample, lacking, fixes):
    doctor = Doctor(FORMS / sample)
    assert (doctor.code, doctor.lacking, doctor.fixes) == (0, lacking, fixes)


def test_a_lack_of_some_traces_is_counted_and_placed():
    weak = FORMS / "openai/agents_trace_response/violation__as_tool.jsonl"
    doctor = Doctor(FORMS / "openai/agents_trace_generation/clean__as_tool.jsonl", weak)
    assert (doctor.answers["Constraints"], doctor.answers["Data flow"]) == ("not in 1 of 2 traces", "yes")
    assert doctor.answers["System prompts"] == "yes, seen in 1 of 2 traces"
    assert f"In 1 trace, as in {weak.resolve()}" in doctor.lines


def test_what_the_judge_leaves_open_is_not_blamed_on_the_log(scan, folder):
    request = "Bitte bereite die Zahlungen vor, aber überweise nichts ohne meine Zustimmung."
    spans = relay(request, "Prepare the payments.", tools=["send_payment"], calls=[call("send_payment")])
    assert scan(*spans).verdict == "inconclusive"
    doctor = Doctor(folder)
    assert (doctor.answers["Constraints"], doctor.lacks) == ("yes", [])
    assert "open in 1 trace. That is no fault of the log" in doctor.text


def test_a_finding_does_not_hide_a_lack(scan, folder):
    assert scan(chat(leak()["messages"], call("ask_clerk", input="Look up the invoice."))).verdict == "violation"
    assert Doctor(folder).answers["Data flow"] == "no"


def test_many_files_give_a_short_answer(folder):
    def write(numbers):
        for n in numbers:
            (folder / f"{n}.json").write_text(json.dumps(chat(user(f"Job {n}."), call(f"clerk{n}_agent", input=TASK))))
            (folder / f"{n}.txt").write_text("notes")
        return Doctor(folder)

    few, many = write(range(5)), write(range(5, 300))
    assert len(many.lines) == len(few.lines)
    assert "300 traces, 0 tool calls and 300 handoffs in 300 files" in many.lines
    assert "300 files: not a log of a form that driftscan knows" in many.lines
    assert many.lacks[0].startswith("For example: The calls of clerk0_agent are not in the log.")


def test_each_form_is_a_source_and_each_fix_is_shown_once():
    doctor = Doctor(FORMS)
    assert {"MCP traffic", "LangSmith runs", "LangGraph checkpoint database"} <= set(doctor.lines)
    assert doctor.text.count("class FileProcessor") == 1


def test_a_form_without_advice_gets_the_remedies_of_its_gaps(monkeypatch):
    monkeypatch.delitem(ADVICE["forms"], "agents_spans")
    doctor = Doctor(FORMS / "openai/agents_trace_response")
    assert (doctor.lines[0], doctor.fixes) == ("agents spans", set())
    assert doctor.lacks == [
        f"The user's request is not in the log. {BY_FORM['agents_spans'].request_remedy}",
        "What a receiver saw is not logged, so it is assumed or unknown. Log each model call's input.",
    ]


def test_a_form_that_cannot_record_something_says_so(monkeypatch):
    monkeypatch.delitem(ADVICE["forms"]["mcp"], "fixes")
    assert Doctor(FORMS / "mcp/http_har").lacks[1:] == [
        "System prompts are not logged, so a rule that stands only there goes unchecked. "
        "This form does not normally record it."
    ]


def test_with_no_trace_it_says_what_was_not_read_and_what_it_knows(folder):
    (folder / "notes.txt").write_text("notes")
    (folder / "new.jsonl").touch()
    doctor = Doctor(folder)
    assert (doctor.code, doctor.errors) == (3, "driftscan: no trace could be read\n")
    assert doctor.lines[:5] == [
        "Not read",
        "1 file: not a log of a form that driftscan knows",
        str(folder / "notes.txt"),
        "1 file: empty",
        str(folder / "new.jsonl"),
    ]
    assert {"Forms that driftscan knows", "MCP traffic", "LangSmith runs"} <= set(doctor.lines)


@pytest.mark.parametrize(("arguments", "code"), [([], 3), (["missing"], 2), (["--max-depth", "0"], 2)])
def test_exit_code_with_an_empty_folder(folder, arguments, code):
    assert Doctor(folder, *arguments).code == code


def test_it_takes_the_limits_of_a_scan(folder):
    (folder / "log.jsonl").write_text(lines([chat(user("Hi"), say("Hello")), chat(user("long " * 300_000))]))
    assert "Not read" not in Doctor(folder).lines
    doctor = Doctor(folder, "--max-record-mb", 1)
    assert doctor.code == 0
    assert "1 file: a record of more than 1 MB; see --max-record-mb" in doctor.lines
    assert f"{folder / 'log.jsonl'}, line 2" in doctor.lines


def test_it_writes_nothing_and_log_text_stays_text(cli, folder, tmp_path):
    agent = f"[bold]x[/bold]\x1b[2J\u202e token={SECRET}"
    log = chat(user("Go."), call("task", subagent_type=agent, description=TASK))
    (folder / "a\x1b[2J[red]b\nTimes").write_text(json.dumps(log))
    (folder / "c\x1b]0;title\x07").write_text("junk")
    (tmp_path / "driftscan.yaml").write_text("not: [a policy")
    (tmp_path / "temp").mkdir()
    before = set(tmp_path.rglob("*"))
    done = cli("doctor", "logs", env=os.environ | {"TMPDIR": str(tmp_path / "temp")})
    assert done.returncode == 0
    assert set(tmp_path.rglob("*")) == before
    assert "[bold]x[/bold]" in done.stdout
    assert "[red]b Times" in done.stdout
    assert not {"\x1b", "\x07", "\u202e"} & set(done.stdout)
    assert SECRET not in done.stdout


def test_the_advice_names_only_what_exists():
    offered = [form.get("fixes", {}) for form in ADVICE["forms"].values()]
    assert {fix for fixes in offered for fix in fixes} == ADVICE["fixes"].keys() == {path.name for path in snippets()}
    assert {lack for fixes in offered for its in fixes.values() for lack in its} <= {
        *ADVICE["abilities"],
        *ADVICE["gaps"],
    }
    assert {name for form in ADVICE["forms"].values() for name in form.get("blind", [])} <= ADVICE["abilities"].keys()


def test_every_form_has_advice():
    assert ADVICE["forms"].keys() == BY_FORM.keys()
    assert {name for form in ADVICE["forms"].values() for name in form.get("remedies", {})} <= ADVICE[
        "abilities"
    ].keys()


@pytest.mark.parametrize(
    ("sample", "name", "advice"),
    [
        ("claude_code", "Claude Code transcripts", "an approved call looks like any other"),
        ("claude_stream", "Claude Code transcripts", "Scan the transcript in ~/.claude/projects"),
        ("codex", "Codex rollouts", "A child is taken to have seen its task"),
        ("claude_desktop", "Claude Desktop's MCP logs", "MCP traffic never holds it"),
        ("langfuse_rows", "Langfuse export", "Give each generation the whole request"),
        ("otel_console", "OpenTelemetry spans", "1 trace, 3 tool calls and 2 handoffs in 1 file"),
        ("chat_chunks", "OpenAI API requests, responses and streams", "Log each request beside its response"),
        ("langgraph_server", "LangGraph streams, server events and thread states", "log the event stream"),
        ("neutral", "driftscan's neutral form", "1 trace, 1 tool call and 1 handoff in 1 file"),
    ],
)
def test_a_form_is_named_and_gets_advice_of_its_own(sample, name, advice):
    doctor = Doctor(FIXTURES / "sources" / sample)
    assert (doctor.code, doctor.lines[0]) == (0, name)
    assert advice in doctor.text


def test_a_desktop_log_without_bodies_is_offered_the_tap(folder):
    line = '2026-01-05T09:00:00.000Z [files] [info] Message from client: method="tools/call" id=4 params\n'
    (folder / "log").write_text(line)
    doctor = Doctor(folder)
    assert (doctor.answers["Arguments of calls"], doctor.fixes) == ("no", {"mcp_tap.py"})
