import os
import subprocess
import sys
from contextlib import chdir

import pytest
from logs import Report, lines
from typer.testing import CliRunner

import driftscan
from driftscan.cli import app

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run on every core
READ_THE_PAGES = {f"test_{name}" for name in ("audit", "cli", "langfuse", "models", "pages", "review", "store")}


def blank_pages(_, drafts, __):
    (drafts / "trace-pages").mkdir()
    (drafts / "index.html").touch()
    (drafts / "fleet.html").touch()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture
def scan(tmp_path, folder, request, monkeypatch):
    """Write the given records as one more file of the log folder, and scan that folder or else `path`."""
    if request.module.__name__ not in READ_THE_PAGES:  # rendering them takes as long as a small scan
        monkeypatch.setattr("driftscan.pipeline.survey", lambda _: {})
        monkeypatch.setattr("driftscan.pipeline.with_transcripts", lambda stored, _: stored)
        monkeypatch.setattr("driftscan.work.output.write_html", blank_pages)

    def run(*records, path=folder, name="log.jsonl", out="out", models=False, **options):
        if records:
            (folder / name).write_text(lines(records), encoding="utf-8")
        return Report(driftscan.analyze([path], out=tmp_path / out, models=models, **options))

    return run


@pytest.fixture
def process(tmp_path):
    """Run a command in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "driftscan", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False, **options)
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def cli(tmp_path, process):
    """The same, but in this process unless it is given options, since starting one takes longer than most scans."""

    def run(*arguments, **options):
        if options:
            return process(*arguments, **options)
        umask = os.umask(0o022)
        with chdir(tmp_path):
            done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, prog_name="driftscan")
        os.umask(umask)
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)

    return run
