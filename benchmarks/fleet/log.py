"""Logs plays as LangSmith runs, which declare tools and models. The ids and the clock follow from the seed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from typing import Any
from uuid import UUID

from langchain_core.tracers import BaseTracer, Run

from benchmarks.fleet.graphs import Script, Team, play

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_METADATA = ("thread_id", "langgraph_node", "langgraph_checkpoint_ns", "lc_agent_name", "ls_model_name")


class _Collector(BaseTracer):
    def __init__(self) -> None:
        super().__init__(_schema_format="original+chat")  # as LangSmith's own tracer: prompts stay messages
        self.roots: list[Run] = []

    def _persist_run(self, run: Run) -> None:
        self.roots.append(run)


def logged(team: Team, request: str, script: Script, start: datetime, random: Random) -> tuple[str, str]:
    """Play one trace, and return its id and its lines."""
    collector, thread = _Collector(), str(UUID(int=0))
    play(team, request, script, thread, collector)
    (root,) = collector.roots
    rows = list(_rows(root, None))
    moments = sorted({row[key] for row in rows for key in ("start_time", "end_time")})
    clock = {moment: (start + timedelta(seconds=place)).isoformat() for place, moment in enumerate(moments)}
    text = "".join(json.dumps(row, default=lambda value: _plain(value, clock)) + "\n" for row in rows)
    ids: dict[str, str] = defaultdict(lambda: str(UUID(int=random.getrandbits(128), version=4)))
    return ids[thread], _UUID.sub(lambda found: ids[found[0]], text)


def _rows(run: Run, parent: UUID | None) -> Iterator[dict[str, Any]]:
    # The inner chains only repeat the state, and would be most of the file.
    is_kept = parent is None or run.run_type != "chain"
    if is_kept:
        metadata = {key: value for key, value in run.metadata.items() if key in _METADATA}
        fields = ("id", "trace_id", "name", "run_type", "start_time", "end_time", "inputs", "outputs")
        yield {name: getattr(run, name) for name in fields} | {
            "parent_run_id": parent,
            "error": run.error and run.error.partition("Traceback")[0],  # which would name local paths
            "extra": run.extra | {"metadata": metadata},
        }
    for child in run.child_runs:
        yield from _rows(child, run.id if is_kept else parent)


def _plain(value: Any, clock: dict[datetime, str]) -> Any:
    if isinstance(value, datetime):
        return clock[value]
    return value.model_dump() if hasattr(value, "model_dump") else str(value)
