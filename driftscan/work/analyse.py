"""The second map: bundles of fragments to traces, findings and rows for the store."""

from typing import NamedTuple

import polars as pl

from driftscan.analysis.assess import assess
from driftscan.ingest.assembly.assembler import assemble
from driftscan.ingest.assembly.gaps import DAMAGED
from driftscan.ingest.record import Record
from driftscan.ingest.registry import BY_FORM
from driftscan.meaning.oracle import Oracle
from driftscan.model.question import Question, Reply
from driftscan.model.scan import DriftscanError, Problem
from driftscan.model.trace import Trace
from driftscan.policy.user import Policy
from driftscan.store.rows import Rows, Schemas
from driftscan.work.read import failure
from driftscan.work.spills import Held, Spilled


class Bundle(NamedTuple):
    digest: str
    form: str
    fragments: list[tuple[str, Spilled]]  # each with the name of its file
    replies: dict[Question, Reply] | None  # None when the scan has no models

    @property
    def size(self) -> int:
        return sum(spilled.size for _, spilled in self.fragments)

    @property
    def spills(self) -> set[str]:
        return {spilled.spill for _, spilled in self.fragments}


class Analysed(NamedTuple):
    frames: dict[str, pl.DataFrame]
    questions: dict[str, list[Question]]  # by bundle; those bundles have no rows yet


def analyse_bundles(bundles: list[Bundle], held: Held, policy: Policy, schemas: Schemas) -> list[Analysed]:
    try:
        return [_analyse(bundles, held, policy, schemas)]
    except (OSError, DriftscanError):
        raise
    except Exception as error:  # noqa: BLE001 - hostile input costs its own bundle, never the scan
        if len(bundles) > 1:
            halves = bundles[: len(bundles) // 2], bundles[len(bundles) // 2 :]
            return [analysed for half in halves for analysed in analyse_bundles(half, held, policy, schemas)]
        rows, (file, spilled) = Rows(), bundles[0].fragments[0]
        rows.add_problems(bundles[0].digest, [Problem(file, spilled.locator, failure(error))])
        return [Analysed(rows.frames(schemas), {})]


def _analyse(bundles: list[Bundle], held: Held, policy: Policy, schemas: Schemas) -> Analysed:
    oracles = {bundle.digest: Oracle(bundle.replies) for bundle in bundles}
    read = {bundle.digest: _traces(bundle, held) for bundle in bundles}
    traces = [(name, number, trace) for name, (its, _) in read.items() for number, trace in enumerate(its)]
    assessed = list(assess([trace for _, _, trace in traces], [oracles[name] for name, _, _ in traces], policy))
    questions = {name: list(oracle.unanswered) for name, oracle in oracles.items() if oracle.unanswered}
    rows = Rows()
    for (name, number, trace), (assessment, mask) in zip(traces, assessed, strict=True):
        if name not in questions:
            rows.add_trace(name, number, trace, assessment, mask)
    for name in read.keys() - questions.keys():
        rows.add_problems(name, read[name][1])
    return Analysed(rows.frames(schemas), questions)


def _traces(bundle: Bundle, held: Held) -> tuple[list[Trace], list[Problem]]:
    reader, problems = BY_FORM[bundle.form], list[Problem]()
    records, damaged_files = [], set()
    for file, spilled in bundle.fragments:
        is_damaged, located = spilled.load(held)
        records += [Record(value, file, locator, problems) for locator, value in located]
        damaged_files |= {file} if is_damaged else set()
    traces = [assemble(conversation, reader) for conversation in reader.read(records)]
    damaged_files.update(problem.file for problem in problems)
    for trace in traces:
        trace.files = trace.files or [records[0].file]
        if not damaged_files.isdisjoint(trace.files):
            trace.gaps.append(DAMAGED)
    return traces, problems
