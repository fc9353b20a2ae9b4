"""Finds the call that started a run, where the log does not link the two."""

from collections.abc import Hashable, Iterable
from itertools import islice

from driftscan.ingest import calls
from driftscan.ingest.reader import Step
from driftscan.model.trace import Event

# How many of the latest open calls are tried, so that the cost stays linear.
MAX_CANDIDATES = 512


class Lanes:
    """What each lane goes on to do, known before it is assembled."""

    def __init__(self, steps: list[Step]) -> None:
        self.acting: set[Hashable] = set()
        self._answers: dict[Hashable, str] = {}
        self._results: dict[str | None, str] = {}
        for step in steps:
            if step.tools:
                self.acting.add(step.lane)
            for event in step.new:
                if event.kind == "call":
                    self.acting.add(step.lane)
                elif event.kind == "result":
                    self._results[event.call_id] = event.text
                elif event.role == "assistant":
                    self._answers[step.lane] = event.text

    def starter(self, step: Step, open_calls: Iterable[Event]) -> Event | None:
        """Return the open call that fits a new lane best. `open_calls` come latest first."""
        candidates = [
            call
            for call in islice(open_calls, MAX_CANDIDATES)
            if call.kind == "call" and (step.nested or call.run.agent != step.agent)
        ]
        task = next((event.text for event in reversed(step.seen or []) if event.role == "user"), "")
        fits = {call: self._fit(call, step, task) for call in reversed(candidates)}
        best = max(fits, key=fits.__getitem__, default=None)
        if best is not None and fits[best]:
            return best
        return candidates[0] if candidates and step.nested else None

    def _fit(self, call: Event, step: Step, task: str) -> int:
        answer = self._answers.get(step.lane)
        name = calls.slug(step.agent or "")
        return (
            4 * (bool(task) and calls.gave(call, task))
            + 3 * (answer is not None and answer == self._results.get(call.call_id))
            + 2 * (bool(name) and name == calls.slug(calls.addressee(call) or call.tool or ""))
            + (step.nested and calls.carries_task(call))
        )
