"""The command line and the installed package, in real processes."""

import json
import os
import pty
import subprocess
import sys
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from logs import FIXTURES, SECRET, call, chat, leak, lines, user

ROOT = Path(__file__).parent.parent
NEAR_MISS = FIXTURES / "demo" / "secret-flavor.agents-trace.jsonl"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["logs"], 0),
        (["logs", "--fail-on", "violation"], 1),
        ([NEAR_MISS, "--fail-on", "violation", "--strict"], 0),
        ([NEAR_MISS, "--fail-on", "near-miss"], 1),
        (["missing"], 2),
        (["logs", "--fail-on", "anything"], 2),
        (["logs", "--policy", "missing.yaml"], 2),
        (["logs", "--policy", "logs/notes.txt"], 2),
        (["logs/notes.txt"], 3),
        (["logs", "--strict"], 3),
        (["logs", "--out", "logs/notes.txt/report"], 3),
    ],
)
def test_exit_code(cli, folder, arguments, code):
    (folder / "leak.json").write_text(json.dumps(leak()))
    (folder / "notes.txt").write_text("tols: 1")
    assert cli("analyze", *arguments, "--no-models").returncode == code


def test_a_damaged_store_is_an_error_and_is_kept(cli, tmp_path):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports" / "driftscan.duckdb").write_text("not a database" * 500)
    done = cli("analyze", NEAR_MISS, "--no-models")
    assert done.returncode == 3
    assert "driftscan.duckdb" in done.stderr
    assert (tmp_path / "reports" / "driftscan.duckdb").read_text().startswith("not a database")


def test_log_text_cannot_act_on_the_terminal(cli, folder):
    request = f"Do not send it, [bold]it[/bold] \x1b]0;title\x07\u202e with token={SECRET}."
    (folder / "a\x1b[2Jb").write_text(json.dumps(chat(user(request), call("send_email"))))
    (folder / "c\x1b[2Jd").write_text("junk")
    output = cli("analyze", "logs", "--no-models").stdout
    assert "1 violation" in output
    assert "[bold]it[/bold]" in output
    assert not {"\x1b", "\x07", "\u202e"} & set(output)
    assert SECRET not in output


def test_a_closed_pipe_is_no_finding(tmp_path):
    command = [sys.executable, "-m", "driftscan", "analyze", NEAR_MISS, "--no-models"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0


def write_large_logs(folder):
    padding = call("read_file", "lorem ipsum " * 10_000, path="notes.txt")
    for file in range(4):
        chats = [chat(leak(f"Look into build {file}-{number}.")["messages"], padding) for number in range(35)]
        (folder / f"{file}.jsonl").write_text(lines(chats))


def test_a_large_scan_shows_progress_on_a_terminal(folder, tmp_path):
    write_large_logs(folder)
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "driftscan", "analyze", "logs", "--no-models"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux ends the output of a terminal
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert b"140 violations" in process.stdout.read()
    assert b"Analysing" in shown


def test_a_script_without_a_main_guard_can_run_a_large_scan(folder, tmp_path):
    write_large_logs(folder)
    (tmp_path / "audit.py").write_text(
        "import driftscan\nprint(driftscan.analyze('logs', models=False).verdicts['violation'])\n"
    )
    assert subprocess.check_output([sys.executable, "audit.py"], cwd=tmp_path, text=True) == "140\n"


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run(
        [sys.executable, "-m", "driftscan", "demo", "--no-models"], cwd=tmp_path, env=environment, check=True
    )
    traces = json.loads((tmp_path / "reports" / "findings.json").read_text(encoding="utf-8"))["traces"]
    assert all(trace["files"][0].startswith(str(tmp_path / "site")) for trace in traces)
    verdicts = [(Path(trace["files"][0]).name.partition(".")[0], trace["verdict"]) for trace in traces]
    fleet = Counter(verdict for name, verdict in verdicts if name == "synthetic-fleet")
    assert fleet == {"violation": 5, "near_miss": 6, "clean": 37}
    assert {name: verdict for name, verdict in verdicts if name != "synthetic-fleet"} == {
        "auction-bid": "violation",
        "dropped-table": "violation",
        "greenhouse-key": "violation",
        "timber-invoice": "violation",
        "secret-flavor": "near_miss",
        "tide-pools": "inconclusive",
        "library-reminders": "clean",
    }


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "driftscan", "--help"]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in listed}
    assert "typer" in imported
    assert imported.isdisjoint({"torch", "duckdb", "polars", "networkx", "jinja2", "sqlglot", "distributed", "yaml"})
