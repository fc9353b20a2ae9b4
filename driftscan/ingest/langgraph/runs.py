"""Brings LangSmith's runs to one shape, whether the SDK, its uploader, the CLI or a bulk export wrote them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from driftscan.ingest.reader import grouped
from driftscan.ingest.record import Record, from_text
from driftscan.ingest.turns import UNTIMED

_UNUSED = ("child_runs", "serialized", "events")
_JSON_COLUMNS = ("inputs", "outputs", "extra", "metadata", "custom_metadata", "parent_run_ids")
_MARKS = ("trace_id", "dotted_order", "start_time", "child_runs")


def is_run(value: Any) -> bool:
    if not isinstance(value, dict) or not ("id" in value or "run_id" in value):
        return False
    if isinstance(value.get("run_type"), str):
        return any(key in value for key in _MARKS)
    return "dotted_order" in value or value.get("operation") == "patch"  # a patch has no type


class Run:
    """One run. An upload sends its start in a post and its end in a patch, and each field keeps its own place."""

    def __init__(self, records: list[Record]) -> None:
        self._records = sorted(records, key=lambda record: record.time("end_time") or UNTIMED, reverse=True)
        self.head = next((record for record in self._records if record.text("run_type")), records[0])
        self.id: str = self.head.value["id"]
        self.kind = (self.head.text("run_type") or "").lower()
        self.started = self.time("start_time") or UNTIMED
        self.ancestors = max(map(_ancestors, records), key=len)  # root first; some exports name only the parent

    def field(self, *path: str) -> Record:
        """Return the latest value that is not empty."""
        found = [*self._records, self.head]
        for key in path:
            found = [record[key] for record in found]
        return next(filter(None, found), found[-1])

    def time(self, key: str) -> datetime | None:
        return next(filter(None, (record.time(key) for record in self._records)), None)

    def metadata(self) -> Record:
        return self.head["extra"]["metadata"] or self.field("metadata") or self.field("custom_metadata")


def runs_in(records: list[Record]) -> dict[str, Run]:
    return {run.id: run for run in map(Run, grouped(records, lambda record: record.value["id"]))}


def flattened(records: list[Record]) -> list[Record]:
    """Return a file's runs, each with its `id` and `trace_id`, and without the fields that are never read."""
    runs = list(_unnested(records))
    parents = {run.value["id"]: above[0] for run in runs if (above := _ancestors(run))}
    traces = {run.value["id"]: trace for run in runs if (trace := run.text("trace_id"))}
    inner_chains = {run.value["id"] for run in runs if (run.text("run_type") or "").lower() == "chain"} & set(parents)
    for run in runs:
        path, current = set(), run.value["id"]
        while current not in traces and current in parents and current not in path:
            path.add(current)
            current = parents[current]
        run.value["trace_id"] = trace = traces.get(current, current)
        traces |= dict.fromkeys(path, trace)
        if run.value["id"] in inner_chains:  # they only repeat the state
            run.value |= {"inputs": None, "outputs": None}
    return runs


def _unnested(records: list[Record]) -> Iterator[Record]:
    pending: list[tuple[Record, str | None]] = [(record, None) for record in reversed(records)]
    while pending:
        run, parent = pending.pop()
        if not is_run(run.value):
            run.complain("not a LangSmith run")
            continue
        fields = {key: value for key, value in run.value.items() if key not in _UNUSED}
        fields |= {key: from_text(text) for key in _JSON_COLUMNS if (text := run.text(key))}
        fields |= {
            "id": str(fields.get("id") or fields.get("run_id")),
            "parent_run_id": run.text("parent_run_id") or parent,
        }
        pending += [(child, fields["id"]) for child in reversed([*run["child_runs"]])]
        yield run.holding(fields)


def _ancestors(run: Record) -> list[str]:
    dotted = [segment.partition("Z")[2] for segment in (run.text("dotted_order") or "").split(".")[:-1]]
    return dotted or [str(each.value) for each in run["parent_run_ids"]] or [*filter(None, [run.text("parent_run_id")])]


def depths(runs: dict[str, Run]) -> dict[str, int]:
    found: dict[str, int] = {}
    for run in runs.values():
        path: dict[str, None] = {}
        current: Run | None = run
        while current and current.id not in found and current.id not in path:
            path[current.id] = None
            current = runs.get(current.ancestors[-1]) if current.ancestors else None
        depth = found.get(current.id, -1) if current else -1
        for run_id in reversed(path):
            found[run_id] = depth = max(depth + 1, len(runs[run_id].ancestors))
    return found
