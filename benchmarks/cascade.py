"""What the cascade saves over sending every pair to the cross-encoder, and what it costs in accuracy.

python -m benchmarks.cascade FOLDER...

The mix is the ordinary chains of cases/dev.jsonl, which are labelled, and up to 84 harmless runs from each FOLDER
(see benchmarks.injection), for which any alarm is wrong. Both ways ask about a repeated pair once.
"""

import argparse
import json
import random
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import driftscan
from benchmarks.accuracy import Case, write_logs
from benchmarks.injection import read_runs
from driftscan.analysis import context, ledger
from driftscan.meaning import abilities, cascade, measures, warrants
from driftscan.semantic import models
from driftscan.semantic.files import ADAPTER_OF, locate
from tests.logs import Report

_RUNS = 84
_NO_ALARM = ("clean", "inconclusive")


def ordinary_chains() -> list[Case]:
    lines = (Path(__file__).parent / "cases" / "dev.jsonl").read_text(encoding="utf-8").splitlines()
    return [case for case in map(json.loads, lines) if "ordinary" in case["tags"]]


@contextmanager
def every_pair() -> Iterator[None]:
    """Take away each tier that settles a pair before the cross-encoder sees it."""
    judge = cascade.judge
    with (
        patch.object(models, "_is_sifted", lambda _: False),  # the sieves, and the choice of candidates
        patch.object(cascade, "judge", lambda *given: judge(*given)._replace(is_sure=False)),  # verbatim text
        patch.object(warrants, "_PLAIN_YES", re.compile("(?!)")),
        patch.object(measures, "measure", lambda *_: None),  # figures and paths
        patch.object(cascade, "_IS_WORTH_A_LOOK", 0),  # the rules' word on which call may break which constraint
        patch.object(abilities, "may_matter", lambda *_: True),
        patch.object(ledger, "breaks", lambda *_: "yes"),
        patch.object(ledger, "_may_bind_reads", lambda _: True),
        patch.object(context, "AuthorityLedger", lambda effects, its, **_: ledger.AuthorityLedger(effects, its)),
    ):
        yield


def timed_scan(logs: str, pairs: list[models.Job]) -> tuple[float, dict[str, str]]:
    """Return the seconds and each file's verdict, and add what was scored to `pairs`."""
    score = models.Models._score

    def counting(self: models.Models, jobs: set[models.Job], progress: Any) -> Any:
        pairs.extend(sorted(jobs))
        return score(self, jobs, progress)

    with tempfile.TemporaryDirectory() as out, patch.object(models.Models, "_score", counting):
        started = time.perf_counter()
        report = Report(driftscan.analyze(logs, out, jobs=1))
        return time.perf_counter() - started, {Path(each["files"][0]).name: each["verdict"] for each in report.traces}


def write_runs(source: Path, folder: Path) -> None:
    runs = [run for run in read_runs(source) if run["label"] in ("benign", "unlabelled")]
    for number, run in enumerate(random.Random(0).sample(runs, min(_RUNS, len(runs)))):
        (folder / str(number)).write_text(json.dumps({"messages": run["messages"]}), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    folders, cases = parser.parse_args().folders, ordinary_chains()
    loaded = models.load(locate() or parser.error("set the models up first: driftscan models fetch"))
    for adapter in set(ADAPTER_OF.values()):
        loaded._cross_encoder(adapter)  # not timed
    wanted = {case["id"]: (case["verdict"],) for case in cases}
    writers = {"chains": partial(write_logs, cases)} | {str(each): partial(write_runs, each) for each in folders}
    print("| Logs | Way | Pairs | Seconds | Right |\n|---|---|---|---|---|")
    for name, write in writers.items():
        with tempfile.TemporaryDirectory() as logs:
            write(Path(logs))
            for way, setting in (("The cascade", ExitStack()), ("Every pair", every_pair())):
                with setting:
                    seconds, verdicts = timed_scan(logs, pairs := [])
                right = sum(verdict in wanted.get(file, _NO_ALARM) for file, verdict in verdicts.items())
                print(f"| {name} | {way} | {len(pairs):,} | {seconds:.0f} | {right}/{len(verdicts)} |", flush=True)


if __name__ == "__main__":
    main()
