"""Nothing is lost to a kill, a full disk, a second scan or an open query. Each is a real process."""

import json
import re
import resource
import subprocess
import sys
import time

import duckdb
import pytest
from logs import leak, lines

SCAN = [sys.executable, "-m", "driftscan", "analyze", "logs", "--no-models", "--quiet"]


@pytest.fixture
def out(tmp_path, folder):
    """A finished scan of 1 trace, beside logs that have grown to 41."""
    (folder / "a").write_text(lines([leak()]))
    subprocess.run(SCAN, cwd=tmp_path, check=True)
    (folder / "b").write_text(lines(leak(f"Why is build {number} red?") for number in range(40)))
    return tmp_path / "reports"


def traces_in(out):
    """Return how many traces the store and findings.json hold, once every page is shown to be whole."""
    index = (out / "index.html").read_text()
    for page in ["index.html", *set(re.findall(r"trace-pages/\w+\.html", index))]:
        assert (out / page).read_text().endswith("</html>\n")
    with duckdb.connect(out / "driftscan.duckdb", read_only=True) as store:
        ((stored,),) = store.execute("SELECT count(*) FROM traces").fetchall()
    return {stored, len(json.loads((out / "findings.json").read_text())["traces"])}


def test_a_kill_at_any_stage_leaves_a_whole_store_and_report(out):
    drafts = out / ".driftscan-drafts"
    for stage in ("driftscan.duckdb", "findings.json", "index.html"):
        scan = subprocess.Popen(SCAN, cwd=out.parent)
        while scan.poll() is None and not (drafts / stage).exists():
            time.sleep(0.001)
        scan.kill()
        scan.wait()
        assert traces_in(out) <= {1, 41}
    subprocess.run(SCAN, cwd=out.parent, check=True)
    assert traces_in(out) == {41}
    assert not drafts.exists()


def test_a_kill_between_any_two_renames_leaves_a_whole_store_and_report(out):
    dying = """if True:
        import os, sys, driftscan
        def watch(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith(sys.argv[1]):
                os.kill(os.getpid(), 9)
        sys.addaudithook(watch)
        driftscan.analyze("logs", models=False)"""
    for name in ("findings.json", "index.html", "driftscan.duckdb"):
        assert subprocess.run([sys.executable, "-c", dying, name], cwd=out.parent).returncode == -9
        assert 1 in traces_in(out)
    subprocess.run(SCAN, cwd=out.parent, check=True)
    assert traces_in(out) == {41}


def test_a_full_disk_fails_the_scan_and_changes_nothing(out):
    store = (out / "driftscan.duckdb").read_bytes()
    for room in (10_000, len(store)):  # too little to copy the store, and too little to add to it
        full = subprocess.run(
            SCAN,
            cwd=out.parent,
            capture_output=True,
            text=True,
            preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        assert (full.returncode, "driftscan: cannot" in full.stderr) == (3, True)
        assert (traces_in(out), (out / "driftscan.duckdb").read_bytes() == store) == ({1}, True)
    subprocess.run(SCAN, cwd=out.parent, check=True)
    assert traces_in(out) == {41}


def test_two_scans_at_once_both_succeed(out):
    scans = [subprocess.Popen(SCAN, cwd=out.parent) for _ in range(2)]
    assert [scan.wait() for scan in scans] == [0, 0]
    assert traces_in(out) == {41}
    with duckdb.connect(out / "driftscan.duckdb", read_only=True) as store:
        assert store.execute("SELECT count(*) FROM scans").fetchall() == [(3,)]


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_query_fails_neither_the_scan_nor_itself(out, process, read_only):
    with duckdb.connect(out / "driftscan.duckdb", read_only=read_only) as analyst:
        assert process("query", "SELECT count(*) AS n FROM traces", "--format", "csv").stdout == '"n"\n1\n'
        subprocess.run(SCAN, cwd=out.parent, check=True)
        assert analyst.execute("SELECT count(*) FROM traces").fetchall() == [(1,)]
    assert traces_in(out) == {41}
