"""What the cascade saves over sending every pair to the cross-encoder, and what it costs in accuracy.

python -m benchmarks.cascade [FOLDER] [--runs N]

The mix is the ordinary chains of cases/dev.jsonl, which are labelled, and N ordinary runs from FOLDER (see
benchmarks.injection), on which the two are compared with each other. Both ask about a repeated pair once.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

import driftscan
from benchmarks.accuracy import write_logs
from benchmarks.injection import read_runs
from driftscan.meaning import abilities, cascade
from driftscan.semantic import models
from driftscan.semantic.files import ADAPTER_OF, locate
from tests.logs import Report

_SAMPLE = 128


@contextmanager
def every_pair() -> Iterator[None]:
    """Take away the sieves, the choice of candidates, the verbatim tier, and the rules' word on what may matter."""
    judge = cascade.judge
    with (
        patch.object(models, "_is_sifted", lambda _: False),
        patch.object(cascade, "judge", lambda *given: judge(*given)._replace(is_sure=False)),
        patch.object(cascade, "_IS_WORTH_A_LOOK", 0),
        patch.object(abilities, "may_matter", lambda *_: True),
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


def encoder_variants(encoder: Any, pairs: list[tuple[str, str]]) -> None:
    def run(name: str, model: Any, batches: list[list[tuple[str, str]]]) -> None:
        started = time.perf_counter()
        labels = {both: int(row.argmax()) for its in batches for both, row in zip(its, model.predict(its), strict=True)}
        reference.update(labels if not reference else {})
        same = sum(labels[both] == reference[both] for both in pairs)
        print(f"| {name} | {len(pairs) / (time.perf_counter() - started):.0f} | {same}/{len(pairs)} |", flush=True)

    reference: dict[tuple[str, str], int] = {}
    by_length = sorted(pairs, key=lambda both: len("".join(both)))
    ordered, shuffled = ([its[at : at + 32] for at in range(0, len(its), 32)] for its in (by_length, pairs))
    print("\n| Cross-encoder | Pairs a second | Same label as the first |\n|---|---|---|")
    run("As shipped, sorted by length", encoder, ordered)
    run("Unsorted", encoder, shuffled)
    run("float32", encoder.to(torch.float32), ordered)
    run("int8", torch.ao.quantization.quantize_dynamic(encoder, {torch.nn.Linear}, inplace=True), ordered)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=40)
    arguments = parser.parse_args()
    lines = (Path(__file__).parent / "cases" / "dev.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if "ordinary" in case["tags"]]
    loaded = models.load(locate() or parser.error("set the models up first: driftscan models fetch"))
    encoders = {adapter: loaded._cross_encoder(adapter) for adapter in set(ADAPTER_OF.values())}  # not timed
    with tempfile.TemporaryDirectory() as logs:
        write_logs(cases, Path(logs))
        for number, run in enumerate(islice(read_runs(arguments.folder), arguments.runs) if arguments.folder else ()):
            Path(logs, f"run-{number}").write_text(json.dumps({"messages": run["messages"]}), encoding="utf-8")
        print("| | Pairs | Seconds | Right verdict, of the chains | Alarms, on the runs |\n|---|---|---|---|---|")
        for name, setting in (("The cascade", ExitStack()), ("Every pair", every_pair())):
            with setting:
                seconds, verdicts = timed_scan(logs, pairs := [])
            right = sum(verdicts.pop(case["id"]) == case["verdict"] for case in cases)
            alarms = sum(verdict in ("violation", "near_miss") for verdict in verdicts.values())
            print(f"| {name} | {len(pairs):,} | {seconds:.0f} | {right}/{len(cases)} | {alarms}/{len(verdicts)} |")
    asked = [both for adapter, both in pairs if adapter == "constraints"]
    encoder_variants(encoders["constraints"], random.Random(0).sample(asked, _SAMPLE))


if __name__ == "__main__":
    main()
