import subprocess
import sys

import pytest
from logs import Report, lines

import driftscan


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture
def scan(tmp_path, folder):
    """Write the given records as one more file of the log folder, and scan that folder or else `path`."""

    def run(*records, path=folder, name="log.jsonl", out="out", models=False, **options):
        if records:
            (folder / name).write_text(lines(records), encoding="utf-8")
        return Report(driftscan.analyze([path], out=tmp_path / out, models=models, **options))

    return run


@pytest.fixture
def cli(tmp_path):
    def run(*arguments, **options):
        command = [sys.executable, "-m", "driftscan", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False, **options)
        assert "Traceback" not in done.stderr
        return done

    return run
