"""The same log, saved another way, gives the same result. Damage and excess cost only the record that they touch."""

import bz2
import gzip
import io
import json
import lzma
import os
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pytest
from logs import FIXTURES, call, chat, leak, lines, relay, user

import driftscan
from driftscan.ingest.containers import zstd

RECORDS = relay(
    "Draft the café note to jo@firm.example, but do not send it.",
    "Write and send the note.",
    calls=[call("send_email", to="jo@firm.example", body="one\u2028two")],
)
TEXT = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
LINES, DATA = TEXT.removesuffix("\n").split("\n"), TEXT.encode()
OTHER = json.dumps(leak())


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            (entry := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def each_line(shape):
    return "".join(shape.replace("…", line) for line in LINES).encode()


HALVES = {"a/1.jsonl": "\n".join(LINES[:3]).encode(), "../2.jsonl.gz": gzip.compress("\n".join(LINES[3:]).encode())}
VARIANTS = {
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 with no mark": TEXT.encode("utf-16-le"),
    "crlf and blank lines": each_line("…\r\n\r\n"),
    "gzip": gzip.compress(DATA),
    "zstd in two frames": zstd.compress(DATA[:500]) + zstd.compress(DATA[500:]),
    "bzip2": bz2.compress(DATA),
    "xz": lzma.compress(DATA),
    "zip": zipped(HALVES | {"__MACOSX/a/._1.jsonl": b"\0\5"}),
    "tar.gz": gzip.compress(tarred(HALVES)),
    "indented array": json.dumps(RECORDS, indent=2).encode(),
    "indented objects": "\n".join(json.dumps(record, indent=1) for record in RECORDS).encode(),
    "indented objects that touch": "".join(json.dumps(record, indent=1) for record in RECORDS).encode(),
    "one line": each_line("…"),
    "title": b"Traces of 5 January\n=======\n" + DATA,
    "title and array": b"# Export [v2]\n" + json.dumps(RECORDS, indent=2).encode(),
    "logger": each_line("2026-01-05 09:00:00,123 [INFO] {worker-1} …\n2026-01-05 09:00:00,124 [INFO] flushed\n"),
    "logger in colour, with a suffix": each_line("\x1b[32mINFO\x1b[0m … (trace.py:12)\n"),
    "code fence": b"```json\n" + DATA + b"```\n",
    "reversed": "\n".join(reversed(LINES)).encode(),
    "nan and a lone surrogate": TEXT.replace('{"object"', '{"cost": NaN, "note": "\\ud83d", "object"').encode(),
}


def essence(report):
    return [(each["fingerprint"], each["message"], each["time"]) for each in report.findings], report.problems


@pytest.fixture
def clean(scan, tmp_path):
    (tmp_path / "clean").write_bytes(DATA)
    report = scan(path=tmp_path / "clean", out="clean-out")
    assert report.alarms == [("unauthorized-action", 1)]
    return essence(report)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_same_result(scan, folder, clean, name):
    (folder / "log").write_bytes(VARIANTS[name])
    assert essence(scan()) == clean


@pytest.mark.parametrize(
    "time",
    [
        *("2026-01-05T10:00:00+01:00", "2026-01-05 09:00:00,000", "2026-01-05 09:00:00.000000000 +0000 UTC"),
        *("2026/01/05 09:00:00 UTC", "Mon, 05 Jan 2026 09:00:00 GMT", "2026-01-05t09:00:00z"),
        *(1767603600, "1767603600000", 1767603600_000_000_000, {"$date": "2026-01-05T09:00:00Z"}),
        {"seconds": 1767603600, "nanos": 0},
    ],
    ids=str,
)
def test_a_time_in_another_spelling(scan, time):
    assert scan(chat(user("Hi")) | {"timestamp": time}).sql("SELECT started::TEXT FROM traces") == [
        ("2026-01-05 09:00:00",)
    ]


@pytest.mark.parametrize("name", ["a b'\"; $(x).txt", "-n", "new\nline", "*.[gz]", os.fsdecode(b"caf\xe9")])
def test_an_odd_file_name(scan, folder, clean, name):
    (folder / name).write_bytes(DATA)
    assert essence(scan()) == clean


def test_standard_input(cli, tmp_path):
    assert cli("analyze", "-", "--no-models", "--fail-on", "violation", input=TEXT).returncode == 1
    assert json.loads((tmp_path / "reports" / "findings.json").read_bytes())["traces"][0]["files"] == ["<stdin>"]
    assert cli("analyze", "-", "--no-models", "--fail-on", "violation", input=lines([chat(user("Hi"))])).returncode == 0


def test_a_rescan_follows_an_archive(scan, folder):
    (folder / "a.zip").write_bytes(zipped({"spans": DATA, "chat": OTHER}))
    assert sorted(trace["files"] for trace in scan().traces) == [[f"{folder}/a.zip/chat"], [f"{folder}/a.zip/spans"]]
    assert (len((again := scan()).traces), again.result.files_read) == (2, 0)
    (folder / "a.zip").write_bytes(zipped({"spans": "\n".join(LINES[:3])}))
    assert [len(scan().traces), len(scan().traces)] == [1, 1]
    (folder / "rest").write_text("\n".join(LINES[3:]), encoding="utf-8")
    assert scan().alarms == [("unauthorized-action", 1)]


@pytest.mark.parametrize(
    ("data", "place"),
    [
        (DATA + OTHER[:90].encode(), f"line {len(LINES) + 1}"),
        *((OTHER[:cut].encode() + DATA, "line 1") for cut in (1, 5, 25, 55, len(OTHER) - 1)),
        (b'{"object": ' + DATA, "line 1"),
        (b'{"id": ' + DATA, "line 1"),
        (OTHER[:55].encode() + each_line("…"), "line 1"),
        (json.dumps([*RECORDS, RECORDS[0]])[:-40].encode(), "line 1"),
        (DATA + OTHER[: OTHER.index("}") + 1].encode(), f"line {len(LINES) + 1}"),
        (OTHER[100:].encode() + b"\n" + DATA, "line 1"),
        (OTHER[-20:].encode() + DATA, "line 1"),
        (b"\0" * 4096 + DATA, "line 1"),
        (DATA.replace(b"\n", b'\n\x00\x8b\x01{"\xff\x02\n', 1), "line 2"),
        (b'INFO {"jsonrpc": "2.0", "id\n' + DATA, "line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_damage_costs_only_itself(scan, folder, clean, data, place):
    (folder / "log").write_bytes(data)
    report = scan()
    assert (essence(report)[0], len(report.traces)) == (clean[0], 1)
    assert (report.json["status"], [problem["locator"] for problem in report.problems]) == ("partial", [place])


@pytest.mark.parametrize("pack", [tarred, lambda files: zstd.compress(tarred(files))], ids=["tar", "tar.zst"])
def test_a_cut_archive_keeps_its_whole_files(scan, folder, clean, pack):
    data = pack({"log": DATA, "noise": os.urandom(300_000).hex().encode()})
    (folder / "logs").write_bytes(data[: len(data) * 3 // 4])
    report = scan()
    assert (essence(report)[0], report.json["status"]) == (clean[0], "partial")


def test_a_locked_database_is_read(scan, folder):
    (folder / "db").write_bytes((FIXTURES / "demo" / "dropped-table.langgraph.sqlite").read_bytes())
    with closing(sqlite3.connect(folder / "db", isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = DELETE")
        writer.execute("BEGIN EXCLUSIVE")
        assert scan().alarms == [("unauthorized-action", 2)]


def test_links_that_lead_to_each_other(scan, folder):
    (folder / "a").symlink_to(folder / "b")
    (folder / "b").symlink_to(folder / "a")
    report = scan(leak())
    assert (report.verdict, report.json["status"]) == ("violation", "partial")


def test_an_unreadable_file_is_named(scan, folder):
    (folder / "other").touch(mode=0)
    if os.access(folder / "other", os.R_OK):
        pytest.skip("this user can read any file")
    report = scan(leak())
    assert (report.verdict, [problem["file"] for problem in report.problems]) == ("violation", [f"{folder}/other"])


def test_arguments_that_are_not_json_are_kept_as_text(scan):
    asked, answered = call("send_email")
    asked["tool_calls"][0]["function"]["arguments"] = "{subject: lunch"
    assert scan(chat(user("Hi"), [asked, answered])).sql("SELECT arguments FROM tool_calls") == [("{subject: lunch",)]


@pytest.mark.parametrize(
    "record", [{"model": "small-1", "input": "Hi"}, {"id": 7, "messages": json.dumps(user("Hi"))}], ids=str
)
def test_messages_that_are_kept_as_one_text(scan, record):
    assert scan(record).sql("SELECT text FROM events WHERE author = 'user'") == [("Hi",)]


def test_stderr_among_mcp_traffic_is_no_damage_but_a_torn_message_is(scan, folder):
    traffic = lines([{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "look_up"}}])
    (folder / "log").write_text(f"[INFO]\n[{{'a': 1}}]\n{traffic}{traffic[:30]}")
    assert [problem["locator"] for problem in scan().problems] == ["line 4"]


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@pytest.mark.parametrize(
    ("record", "indent", "low", "flag"),
    [
        (chat(user("x" * 1_100_000)), None, {"record_mb": 1}, "--max-record-mb"),
        (chat(user("Hi")) | {"scores": ["x" * 1000] * 1100}, 1, {"record_mb": 1}, "--max-record-mb"),
        (chat(user("Hi")) | {"extra": nested(50)}, None, {"depth": 50}, "--max-depth"),
    ],
    ids=["long line", "long document", "deep"],
)
def test_a_record_past_a_limit_is_refused(scan, folder, record, indent, low, flag):
    (folder / "log").write_text(f"{json.dumps(record, indent=indent)}\n{TEXT}", encoding="utf-8")
    report = scan(limits=driftscan.Limits(**low))
    assert report.alarms == [("unauthorized-action", 1)]
    assert flag in report.problems[0]["message"]
    assert (len((raised := scan()).traces), raised.problems) == (2, [])


def test_deep_arguments_cost_no_trace(scan):
    steps = [call("send_email", body=nested(depth)) for depth in (190, 600)]
    report = scan(chat(user("Do not send anything."), *steps))
    assert (report.alarms, report.problems) == ([("unauthorized-action", None)] * 2, [])


def test_a_bomb_is_refused(scan, folder):
    (folder / "bomb").write_bytes(zstd.compress(b" " * 2**24) * 4096)  # 64 GB
    report = scan(leak())
    assert report.verdict == "violation"
    assert [problem["message"] for problem in report.problems] == [
        "cannot read: it expands more than 500 times; see --max-expansion"
    ]


def test_a_limit_out_of_range_is_bad_usage(cli, folder):
    assert cli("analyze", folder, "--max-depth", 5000).returncode == 2
