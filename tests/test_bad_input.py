"""Bad input is named, and costs nothing else."""

import gzip
import json
import os
import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from logs import FIXTURES, call, chat, leak, lines, relay, user

CHECKPOINTS = FIXTURES / "demo" / "dropped-table.langgraph.sqlite"
LEAK = json.dumps(leak("Café: why is the build red?"), ensure_ascii=False)
SAMPLES = [path for path in sorted([*FIXTURES.glob("forms/*/*/*"), *FIXTURES.glob("sources/**/*")]) if path.is_file()]


def places(report):
    return [(Path(problem["file"]).name, problem["locator"]) for problem in report.problems]


def test_a_damaged_line_is_named_and_the_rest_is_scanned(scan, folder):
    (folder / "log").write_text(f'{json.dumps(chat(user("hi")))}\n{{"messages": [{{"role": "us\n{LEAK}\n', "utf-8")
    report = scan()
    assert report.json["status"] == "partial"
    assert places(report) == [("log", "line 2")]
    assert "invalid JSON" in report.problems[0]["message"]
    assert [trace["verdict"] for trace in report.traces] == ["violation", "clean"]


def test_a_trace_that_lost_a_record_is_not_clean(scan, folder):
    spans = lines(relay("List the files.", "List the files.", calls=[call("list_files")]))
    assert scan(*map(json.loads, spans.splitlines())).verdict == "clean"
    (folder / "log.jsonl").write_text(spans[:-30])
    assert scan().verdict == "inconclusive"


def test_a_bad_message_costs_only_itself(scan):
    damaged = leak()
    damaged["messages"].insert(1, 42)
    report = scan(damaged)
    assert places(report) == [("log.jsonl", "line 1, $.messages[1]")]
    assert report.verdict == "violation"


def test_unknown_files_are_named_and_sidecars_are_not(scan, folder):
    (folder / "notes.txt").write_text("remember the milk")
    (folder / "package.json").write_text('{"name": "app"}')
    (folder / "photo.jpg").write_bytes(bytes(range(256)) * 4)
    (folder / "deep.json").write_text("[" * 100_000)
    (folder / "cut.gz").write_bytes(gzip.compress(LEAK.encode())[:40])
    (folder / "cut.sqlite").write_bytes(CHECKPOINTS.read_bytes()[:5000])
    (folder / "dangling").symlink_to(folder / "gone")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    (folder / ".DS_Store").write_bytes(b"\0\1")
    report = scan(leak())
    names = {name for name, _ in places(report)}
    assert names == {"notes.txt", "package.json", "photo.jpg", "deep.json", "cut.gz", "cut.sqlite", "gone", "pipe"}
    assert report.verdict == "violation"


@pytest.mark.parametrize(
    "data",
    [
        LEAK.encode("utf-8-sig"),
        LEAK.encode("utf-16"),
        LEAK.encode("cp1252"),
        gzip.compress(LEAK.encode()),
        f"\r\n{LEAK}\r\n\r\n".encode(),
        f"2026-01-05 09:00:00 [INFO] {LEAK}\n".encode(),
        json.dumps([json.loads(LEAK)], indent=2).encode(),
        f'{LEAK[:-1]}, "score": NaN, "note": "\\ud83d"}}'.encode(),
    ],
    ids=["bom", "utf-16", "cp1252", "gzip", "crlf", "prefix", "indented", "nan-and-surrogate"],
)
def test_the_same_log_saved_another_way(scan, folder, data):
    (folder / "log").write_bytes(data)
    report = scan()
    assert (report.verdict, report.problems) == ("violation", [])
    assert report.sql("SELECT request FROM traces") == [("Café: why is the build red?",)]


def test_a_cut_archive_keeps_its_whole_lines(scan, folder):
    (folder / "log.gz").write_bytes(gzip.compress(f"{LEAK}\n".encode() + b"\n" * 100_000)[:-20])
    report = scan()
    assert (report.verdict, places(report)) == ("violation", [("log.gz", "")])


def test_blobs_and_reprs_are_never_run(scan, folder, tmp_path):
    marker = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(marker),)

    constructor = msgspec.msgpack.Ext(0, msgspec.msgpack.encode(["os", "mkdir", str(marker)]))
    shutil.copyfile(CHECKPOINTS, folder / "db")
    with closing(sqlite3.connect(folder / "db")) as database, database:
        for task, encoding, blob in [
            ("a", "pickle", pickle.dumps(Payload())),
            ("b", "msgpack", msgspec.msgpack.encode(constructor)),
        ]:
            database.execute(
                """INSERT INTO writes (thread_id, checkpoint_ns, checkpoint_id, task_id, idx, channel, type, value)
                   SELECT thread_id, checkpoint_ns, checkpoint_id, ?, 0, 'messages', ?, ? FROM writes LIMIT 1""",
                (task, encoding, blob),
            )
    report = scan({"messages": [f"content=__import__('os').mkdir({str(marker)!r}) id='1'"]})
    assert not marker.exists()
    assert any("'pickle' is not plain data" in problem["message"] for problem in report.problems)
    assert report.alarms == [("unauthorized-action", 2)]


def test_a_live_database_is_read_with_its_write_ahead_log(scan, folder):
    with closing(sqlite3.connect(folder / "db")) as database:
        database.executescript(
            """PRAGMA journal_mode = WAL; CREATE TABLE agent_sessions (session_id);
               CREATE TABLE agent_messages (id INTEGER PRIMARY KEY, session_id, message_data, created_at);"""
        )
        for message, verdict in zip(leak()["messages"][:4], ["clean"] * 3 + ["violation"], strict=True):
            with database:
                database.execute("INSERT INTO agent_messages VALUES (NULL, 's', ?, NULL)", [json.dumps(message)])
            assert scan().verdict == verdict


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(sample=st.sampled_from(SAMPLES), share=st.floats(0, 1))
def test_a_file_cut_anywhere_leaves_its_neighbour_whole(scan, folder, sample, share):
    data = sample.read_bytes()
    (folder / "cut").write_bytes(data[: int(len(data) * share)])
    report = scan(leak())
    assert [trace["verdict"] for trace in report.traces if trace["files"][0].endswith("log.jsonl")] == ["violation"]
    assert not [problem for problem in report.problems if "structure" in problem["message"]]


def test_a_tool_whose_name_has_no_word(scan):
    tools = [{"name": "__", "description": "Save a file"}]
    report = scan(leak() | {"tools": tools})
    assert (report.verdict, report.problems) == ("violation", [])


def test_a_database_whose_schema_is_not_text(scan, folder):
    (folder / "db").write_bytes(CHECKPOINTS.read_bytes().replace(b"CREATE TABLE", b"CREATE \xff\xffBLE"))
    report = scan(leak())
    assert (report.verdict, places(report)) == ("violation", [("db", "")])


@pytest.mark.parametrize("log", ["claude_code/dropped/session.jsonl", "langfuse_rows/leak.jsonl"])
def test_damage_inside_a_trace_is_a_gap_in_every_form(scan, folder, log):
    first, *rest = (FIXTURES / "sources" / log).read_text().splitlines(keepends=True)
    (folder / "log").write_text("".join([first, '{"torn\n', *rest]))
    assert ["damaged" in " ".join(trace["gaps"]) for trace in scan().traces] == [True]
