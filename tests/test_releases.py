"""What a release offered is still offered, and what it saved still opens.

To record a release: python tests/test_releases.py. Never change the folder of an earlier one.
"""

import dataclasses
import gzip
import inspect
import json
import shutil
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pytest
import typer
from logs import FIXTURES, call, leak, lines, relay

import driftscan
from driftscan.cli import app
from driftscan.model.scan import FindingSummary, Problem
from driftscan.policy.catalog import shipped

DOCS = Path(__file__).parent.parent / "docs"
RELEASES = sorted((FIXTURES / "releases").glob("*"))
STORE = "driftscan.duckdb"
LOG = lines([leak(), *relay("Tidy up. Do not delete anything.", "Tidy up.", calls=[call("delete_file", path="a")])])


def python_names():
    for name in driftscan.__all__:
        yield f"python {name}"
    for kind in (driftscan.Decision, driftscan.Limits, driftscan.ScanResult, FindingSummary, Problem):
        fields = getattr(kind, "_fields", None) or [field.name for field in dataclasses.fields(kind)]
        yield from (f"python {kind.__name__}.{field}" for field in fields)
    methods = [each for name, each in vars(driftscan.Monitor).items() if name == "__init__" or name[0] != "_"]
    for function in (driftscan.analyze, *methods):
        yield from (f"python {function.__qualname__}({name})" for name in inspect.signature(function).parameters)


def command_names(command, path):
    yield path
    yield from (f"{path} {flag}" for parameter in command.params for flag in parameter.opts if flag[0] == "-")
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_names(inner, f"{path} {name}")


def key_names(schema, path):
    for key, inner in schema.items() if isinstance(schema, dict) else enumerate(schema):
        if key == "properties":
            yield from (f"{path}.{name}" for name in inner)
        if isinstance(inner, dict | list):
            yield from key_names(inner, path if key in ("properties", "items", "$defs") else f"{path}.{key}")


def views(store):
    """Every view's rows, by column."""
    with closing(duckdb.connect(store, read_only=True)) as database:
        names = database.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'")
        tables = {name: database.sql(f"FROM {name}") for (name,) in names.fetchall()}
        return {
            f"{name}.{column}": sorted(str(value) for (value,) in table.select(f'"{column}"').fetchall())
            for name, table in tables.items()
            for column in table.columns
        }


def interface(store):
    yield from python_names()
    yield from command_names(typer.main.get_command(app), "driftscan")
    yield from (f"rule {rule.id}" for rule in (*shipped().rules, *shipped().chains))
    yield from (f"view {column}" for column in views(store))
    for name in ("findings", "policy"):
        yield from key_names(json.loads((DOCS / f"{name}.schema.json").read_text(encoding="utf-8")), f"key {name}")


def test_this_version_is_recorded():
    assert version("driftscan") in [release.name for release in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_interface_is_still_there(release, scan):
    promised = set((release / "interface.txt").read_text(encoding="utf-8").splitlines())
    assert promised - set(interface(scan(leak()).out / STORE)) == set()


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_store_baseline_and_policy_open_whole(release, cli, tmp_path):
    (out := tmp_path / "reports").mkdir()
    (out / STORE).write_bytes(gzip.decompress((release / f"{STORE}.gz").read_bytes()))
    before = views(out / STORE)
    assert cli("prune", "--before", "2000-01-01").returncode == 0  # migrates it, and removes nothing
    assert before.items() <= views(out / STORE).items()

    saved = ("--policy", release / "driftscan.yaml", "--baseline", release / "baseline.jsonl")
    done = cli("analyze", "-", "--no-models", "--format", "json", *saved, input=(release / "log.jsonl").read_text())
    accepted = {finding["rule"] for finding in json.loads(done.stdout)["findings"] if finding["accepted"]}
    assert {"exfiltration", "unauthorized-action", "policy-breach"} <= accepted


def record(release):
    """The log comes through a pipe, and the policy lies in the working folder, so the store holds no local path."""
    release.mkdir(parents=True)
    (release / "log.jsonl").write_text(LOG, encoding="utf-8")
    policy = (DOCS / "policy.md").read_text(encoding="utf-8").split("```yaml\n")[1].split("```")[0]
    (release / "driftscan.yaml").write_text(policy, encoding="utf-8")
    with TemporaryDirectory() as scratch:
        shutil.copy(release / "driftscan.yaml", scratch)
        for command in (("analyze", "-", "--no-models"), ("baseline", release / "baseline.jsonl")):
            subprocess.run([sys.executable, "-m", "driftscan", *command], input=LOG.encode(), cwd=scratch, check=True)
        store = Path(scratch, "reports", STORE)
        (release / f"{STORE}.gz").write_bytes(gzip.compress(store.read_bytes(), mtime=0))
        (release / "interface.txt").write_text("\n".join([*sorted(set(interface(store))), ""]), encoding="utf-8")


if __name__ == "__main__":
    record(FIXTURES.absolute() / "releases" / version("driftscan"))
