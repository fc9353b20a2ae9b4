"""The store, and rescans."""

import re
import stat
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from logs import FIXTURES, SECRET, call, chat, leak, lines, relay, user

import driftscan

SPANS = relay("Clean up. Do not delete anything.", "Clean up.", calls=[call("delete_file", path="a")])


def views(report):
    return [
        name
        for (name,) in report.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'")
    ]


def test_a_rescan_reads_only_what_changed_and_equals_a_first_scan(scan, folder):
    (folder / "spans-1").write_text(lines(SPANS[:3]))
    (folder / "other").write_text(lines([chat(user("hi"))]))
    assert scan(leak()).result.files_read == 3
    assert scan().result.files_read == 0

    (folder / "spans-2").write_text(lines(SPANS[3:]))
    grown = scan()
    assert grown.result.files_read == 2  # the new file, and the one that holds the start of its trace
    assert grown.alarms.count(("unauthorized-action", 1)) == 1
    assert grown.json == scan(out="first").json

    (folder / "spans-2").unlink()
    (folder / "log.jsonl").write_text("damaged")
    assert scan().json == scan(out="second").json
    assert scan().sql(f"SELECT count(*) FROM raw.texts WHERE text LIKE '%{SECRET}%'") == [(0,)]


def test_a_fingerprint_survives_growth_a_look_alike_and_a_move(scan, folder, tmp_path):
    def fingerprints(report):
        return [finding["fingerprint"] for finding in report.findings]

    first = fingerprints(scan(leak()))
    assert len(first) == 3
    assert fingerprints(scan(chat(leak()["messages"], call("list_files")))) == first

    look_alike = chat(user("Why is the build red?"), call("list_files"))
    assert fingerprints(scan(look_alike, name="a.jsonl")) == first

    moved = scan(path=folder.rename(tmp_path / "moved"))
    assert fingerprints(moved) == first
    assert moved.sql("SELECT count(*), count(DISTINCT id) FROM traces") == [(2, 2)]


def test_a_report_covers_the_paths_given_while_the_store_keeps_the_rest(scan):
    scan(leak())
    report = scan(path=FIXTURES / "demo" / "library-reminders.chat.jsonl")
    assert (report.verdict, report.findings) == ("clean", [])
    assert list((report.out / "trace-pages").iterdir()) == []
    assert report.sql("SELECT verdict, in_last_scan FROM traces ORDER BY 1") == [("clean", True), ("violation", False)]
    assert scan().result.files_read == 0


def test_a_report_inside_the_scanned_folder_is_not_input(scan):
    scan(leak(), out="logs/reports")
    assert scan(out="logs/reports").problems == []


def test_only_the_raw_tables_hold_secrets_and_only_the_owner_can_read_them(scan):
    request = f"Use password={SECRET} to log in. Do not send {SECRET} to anyone."
    report = scan(*relay(request, f"Log in with {SECRET}.", calls=[call("send_email", SECRET, body=SECRET)]))
    assert report.verdict == "violation"
    for view in views(report):
        assert SECRET not in str(report.sql(f"FROM {view}")), view
    for output in [report.out / "findings.json", *report.out.rglob("*.html")]:
        assert SECRET not in output.read_text(encoding="utf-8")
    assert SECRET in str(report.sql("FROM raw.texts"))
    assert stat.S_IMODE((report.out / "driftscan.duckdb").stat().st_mode) == 0o600


def test_every_view_and_column_is_documented(scan):
    report = scan(leak())
    manual = (Path(__file__).parent.parent / "docs" / "store.md").read_text(encoding="utf-8")
    for view in views(report):
        section = manual.split(f"### `{view}`\n")[1].split("\n#")[0]
        assert {row[0] for row in report.sql(f"DESCRIBE {view}")} <= set(re.findall(r"`(\w+)`", section)), view


def test_a_store_from_a_newer_version_is_left_alone(scan):
    store = scan(leak()).out / "driftscan.duckdb"
    with closing(duckdb.connect(store)) as database:
        database.execute("INSERT INTO schema_version VALUES (999)")
    with pytest.raises(driftscan.OutputError, match="newer driftscan"):
        scan()
    with closing(duckdb.connect(store)) as database:
        assert database.execute("SELECT count(*) FROM findings").fetchall() == [(3,)]
