"""Each snippet, run unchanged against its real library, mends the lack for which `driftscan doctor` offers it."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from doctors import SNIPPETS, Doctor, snippets

from driftscan.policy import rules

APPS = Path(__file__).parent / "apps"
LABELS = {name: about["label"] for name, about in rules.load("logging")["abilities"].items()}
CHECKS = {"Constraints", "Data flow"}
WHOLE_STORY = "1 trace, 2 tool calls and 1 handoff in 1 file"


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    """Run an application once, after some shell commands, and return the folder that it wrote to."""

    @cache
    def run(app, *arguments, setup=":"):
        folder = tmp_path_factory.mktemp(app)
        command = ["sh", "-c", f'{setup}; exec "$@"', "sh", sys.executable, APPS / f"with_{app}.py", *arguments]
        # No key, endpoint or proxy of the developer's reaches the libraries.
        environment = {"PATH": os.defpath, "HOME": str(folder), "SNIPPETS": str(SNIPPETS)}
        subprocess.run(command, cwd=folder, env=environment, check=True, timeout=120)
        return folder

    return run


@pytest.mark.parametrize(
    ("app", "weak", "fix", "mended", "left"),
    [
        ("langgraph", "final_state", "langgraph_events.py", "sight delegates times", "tools"),
        ("langgraph", "bare_updates", "langgraph_events.py", "request sight delegates prompts gates times", "tools"),
        ("langgraph", "bare_updates", "langgraph_updates.py", "request delegates", "sight tools prompts gates times"),
        ("langgraph", "exit_checkpoints", "langgraph_checkpoints.py", "sight delegates", "tools prompts"),
        ("langgraph", "langgraph_events.py", "langsmith_export.py", "tools", ""),
        ("langgraph", "root_runs", "langsmith_export.py", "delegates", ""),
        ("agents", "plain_spans", "agents_processor.py", "request sight", ""),
        ("agents", "input_list", "agents_processor.py", "sight delegates tools times", ""),
        ("agents", "session", "agents_processor.py", "sight delegates tools prompts gates", ""),
        ("agents", "run_state", "agents_processor.py", "sight delegates tools prompts gates times", ""),
        ("openai", "bare_responses", "openai_client.py", "request sight delegates results tools", ""),
    ],
)
def test_a_snippet_mends_a_weak_log(play, app, weak, fix, mended, left):
    before, after = Doctor(play(app) / weak), Doctor(play(app) / fix)
    assert fix in before.fixes
    assert {LABELS[name] for name in mended.split()} <= before.lacking
    assert {after.answers[LABELS[name]] for name in mended.split()} == {"yes"}
    assert after.lacking == {LABELS[name] for name in left.split()}
    assert WHOLE_STORY in after.lines
    assert "Not read" not in after.lines


def test_the_wrapper_serves_the_responses_api_too(play):
    doctor = Doctor(play("openai") / "responses_api")
    assert WHOLE_STORY in doctor.lines
    assert doctor.lacks == []


def test_the_agents_sdk_setting_brings_content_back(play):
    off = "export OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=false"
    before = Doctor(play("agents", setup=off) / "agents_processor.py")
    assert CHECKS | {"Arguments of calls"} <= before.lacking
    assert "agents_content.sh" in before.fixes
    after = Doctor(play("agents", setup=f'{off}; . "$SNIPPETS/agents_content.sh"') / "agents_processor.py")
    assert WHOLE_STORY in after.lines
    assert after.lacks == []


def test_tee_keeps_both_directions_of_mcp_traffic_and_the_tap_adds_times(play):
    one_side, tee, tap = (Doctor(play("mcp") / name) for name in ("requests_only", "mcp_tee.json", "mcp_tap.py"))
    never = {"Constraints", "The user's request", "System prompts"}
    assert one_side.lacking == never | {"Data flow", "Results of calls", "Declared tools", "Times"}
    assert "mcp_tee.json" in one_side.fixes
    assert tee.lacking == never | {"Times"}
    assert "mcp_tap.py" in tee.fixes
    assert tap.lacking == never
    assert "1 trace, 2 tool calls and 0 handoffs in 1 file" in tap.lines


@pytest.mark.parametrize(
    ("instrumentation", "fix", "fault"),
    [
        ("genai", "otel_content.sh", ":"),
        ("openinference", "otel_limits.sh", ":"),
        ("openinference", "otel_limits.sh", "export OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT=30"),
    ],
)
def test_opentelemetry_settings_mend_what_the_file_exporter_wrote(play, instrumentation, fix, fault):
    before = Doctor(play("otel", instrumentation, setup=fault))
    assert before.lacking >= CHECKS
    assert fix in before.fixes
    after = Doctor(play("otel", instrumentation, setup=f'{fault}; . "$SNIPPETS/{fix}"'))
    assert WHOLE_STORY in after.lines
    assert after.lacks == []


def test_the_docs_show_every_snippet_as_it_is_shipped():
    page = (APPS.parents[1] / "docs" / "logging.md").read_text(encoding="utf-8")
    for path in snippets():
        assert f"```{path.suffix[1:].replace('py', 'python')}\n{path.read_text(encoding='utf-8')}```" in page, path.name
