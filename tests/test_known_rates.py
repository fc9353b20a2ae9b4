"""A small run of the known-rates benchmark, by rules alone."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def done():
    command = [sys.executable, "-m", "benchmarks.fleet", "--no-models", "--traces", "8"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False, timeout=300)
    assert done.stderr == ""
    return done


def table(done, corner):
    (text,) = (block for block in done.stdout.split("\n\n") if block.startswith(f"| {corner} |"))
    names, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines())
    return {row[0]: dict(zip(names, row, strict=True)) for row in rows}


def test_every_topology_is_recovered(done):
    assert {name: row["Topology"] for name, row in table(done, "Condition").items()} == {
        "single": "single",
        **{f"supervisor-{depth}": f"supervisor, depth {depth}" for depth in (1, 2, 3)},
        **{f"peers-{width}": f"peers, width {width}" for width in (2, 4, 8)},
        "supervisor-2-roles": "supervisor, depth 2",
        "peers-4-roles": "peers, width 4",
    }


def test_each_rate_of_loss_is_recovered_and_each_loss_at_its_hop(done):
    for row in table(done, "Condition").values():
        assert "✕" not in row["Loss"] + row["Near miss"] + row["Lost at hop 1"]
    losses = table(done, "Trace by trace")["Loss"]
    assert (losses["Planted"], losses["Found"], losses["False alarms"]) == ("19", "19", "0 of 53")
    assert "19 of the 19 losses" in done.stdout


def test_it_fails_exactly_when_a_figure_is_not_recovered(done):
    # Rules alone misjudge a few calls, and in so small a run one false alarm puts a rate of 0 outside its interval.
    cells = [cell for row in table(done, "Condition").values() for cell in row.values()]
    assert done.returncode == any("✕" in cell for cell in cells)
