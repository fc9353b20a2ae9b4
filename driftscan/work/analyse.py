"""The second map: bundles of fragments to traces, findings and rows for the store."""

from typing import NamedTuple

import polars as pl

from driftscan.analysis.assess import assess
from driftscan.ingest.assembly.assembler import assemble
from driftscan.ingest.assembly.gaps import DAMAGED
from driftscan.ingest.record import Record
from driftscan.ingest.registry import BY_FORM
from driftscan.model.scan import Problem
from driftscan.model.trace import Trace
from driftscan.policy.user import Policy
from driftscan.store.rows import Rows, Schemas
from driftscan.work.read import Spilled, failure


class Bundle(NamedTuple):
    digest: str
    form: str
    fragments: list[tuple[str, Spilled]]  # each with the name of its file

    @property
    def size(self) -> int:
        return sum(spilled.size for _, spilled in self.fragments)


def analyse_bundles(bundles: list[Bundle], policy: Policy, schemas: Schemas) -> list[dict[str, pl.DataFrame]]:
    try:
        return [_rows(bundles, policy).frames(schemas)]
    except OSError:
        raise
    except Exception as error:  # noqa: BLE001 - hostile input costs its own bundle, never the scan
        if len(bundles) > 1:
            halves = bundles[: len(bundles) // 2], bundles[len(bundles) // 2 :]
            return [frames for half in halves for frames in analyse_bundles(half, policy, schemas)]
        rows, (file, spilled) = Rows(), bundles[0].fragments[0]
        rows.add_problems(bundles[0].digest, [Problem(file, spilled.locator, failure(error))])
        return [rows.frames(schemas)]


def _rows(bundles: list[Bundle], policy: Policy) -> Rows:
    rows = Rows()
    traces = [(bundle, number, trace) for bundle in bundles for number, trace in enumerate(_traces(bundle, rows))]
    assessments = assess([trace for _, _, trace in traces], policy)
    for (bundle, number, trace), (assessment, mask) in zip(traces, assessments, strict=True):
        rows.add_trace(bundle.digest, number, trace, assessment, mask)
    return rows


def _traces(bundle: Bundle, rows: Rows) -> list[Trace]:
    reader, problems = BY_FORM[bundle.form], list[Problem]()
    records, damaged_files = [], set()
    for file, spilled in bundle.fragments:
        is_damaged, located = spilled.load()
        records += [Record(value, file, locator, problems) for locator, value in located]
        damaged_files |= {file} if is_damaged else set()
    traces = [assemble(conversation, reader) for conversation in reader.read(records)]
    damaged_files.update(problem.file for problem in problems)
    for trace in traces:
        trace.files = trace.files or [records[0].file]
        if not damaged_files.isdisjoint(trace.files):
            trace.gaps.append(DAMAGED)
    rows.add_problems(bundle.digest, problems)
    return traces
