"""The events of one trace, each recorded once however often the log repeats it."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable

from driftscan.ingest import calls
from driftscan.ingest.record import to_text
from driftscan.model.trace import Author, Event, Outcome, Run
from driftscan.policy import rules

_RESULTS = {name: rules.any_of(patterns) for name, patterns in rules.load("logs")["results"].items()}
_RESULT_OPENING = 120

Key = tuple[str, str | None, str | None, str]


class Timeline:
    def __init__(self, author_of: Callable[[Event, Run], Author]) -> None:
        self.events: list[Event] = []
        self.waiting: dict[Event, None] = {}  # calls with no result yet, oldest first
        self._author_of = author_of
        self._by_content: dict[Key, list[Event]] = defaultdict(list)
        self._by_call_id: dict[str | None, list[Event]] = defaultdict(list)
        self._waiting_by_id: dict[str | None, deque[Event]] = defaultdict(deque)
        self._results: dict[Event, Event] = {}
        self._unanswered: deque[tuple[Event, list[Event]]] = deque()

    def call(self, call_id: str | None) -> Event | None:
        """Return the latest call with this id."""
        return self._by_call_id[call_id][-1] if call_id in self._by_call_id else None

    def add(self, event: Event, run: Run) -> Event:
        """Record an event that has just happened."""
        if event.kind == "result":
            return self._add_result(event, self._caller(event, run), run)
        if event.kind == "call":
            if held := self._held_at_gate(event):
                return held
            self._open(event)
        elif event.kind == "pause":
            run = self._pause(event) or run
        elif event.kind == "answer":
            run = self._answer(event) or run
        self._by_content[_key(event)].append(event)
        return self._append(event, run)

    def recall(self, history: list[Event], run: Run) -> list[Event]:
        """Return the recorded event for each item of a model's input, recording those that are news."""
        times_listed = Counter[Key]()
        listed_calls: dict[str | None, deque[Event]] = defaultdict(deque)
        recalled = []
        for event in history:
            if event.kind == "result":
                queue = listed_calls[event.call_id]
                call = queue.popleft() if queue else self._caller(event, run)
                recalled.append(self._add_result(event, call, run))
                continue
            key = _key(event)
            twins, nth = self._by_content[key], times_listed[key]
            times_listed[key] += 1
            recalled.append(twins[nth] if nth < len(twins) else self.add(event, run))
            if event.role == "assistant" and event.tool:
                listed_calls[event.call_id].append(recalled[-1])
        return recalled

    def _append(self, event: Event, run: Run) -> Event:
        event.seq, event.run = len(self.events), run
        event.author = event.author or self._author_of(event, run)
        self.events.append(event)
        return event

    def _open(self, call: Event) -> None:
        call.outcome = "unknown"
        if calls.is_return(call):
            call.kind, call.author = "return", "framework"
        self.waiting[call] = None
        self._by_call_id[call.call_id].append(call)
        self._waiting_by_id[call.call_id].append(call)

    def _held_at_gate(self, call: Event) -> Event | None:
        """A call that comes back from a gate, perhaps edited by the reviewer, is the same call."""
        held = self.call(call.call_id) if call.call_id else None
        if not (held and held.gate and held.tool == call.tool and (held in self.waiting or held.text != call.text)):
            return None
        held.arguments, held.text = call.arguments, call.text
        self._by_content[_key(held)] = [held]
        return held

    def _caller(self, result: Event, run: Run) -> Event | None:
        queue = self._waiting_by_id[result.call_id]
        while queue and queue[0] not in self.waiting:
            queue.popleft()
        if len(queue) > 1 and queue[0].run is not run and queue[-1] in self.waiting:
            return queue[-1]  # a child has reused the id of the call that started it
        return queue[0] if queue else self.call(result.call_id) if result.call_id else None

    def _add_result(self, result: Event, call: Event | None, run: Run) -> Event:
        if call is None:  # the log has lost the call, but the result still brought data in
            twins = self._by_content[_key(result)]
            if not twins:
                result.tool = result.speaker
                twins.append(self._append(result, run))
            return twins[0]
        if call in self._results:
            return self._results[call]
        self._results[call] = result
        del self.waiting[call]
        result.replies_to, result.tool = call, call.tool
        call.outcome = result.outcome = outcome_of(call, result)
        return self._append(result, call.run)

    def _pause(self, pause: Event) -> Run | None:
        held = self._calls_behind(pause)
        for call in held:
            call.gate = "paused"
        self._unanswered.append((pause, held))
        pause.replies_to = held[0] if held else None
        return held[0].run if held else None

    def _calls_behind(self, pause: Event) -> list[Event]:
        if pause.call_id:
            return [call] if (call := self.call(pause.call_id)) else []
        waiting = [call for call in self.waiting if call.kind == "call"]
        if pause.tool:
            named = [call for call in waiting if call.tool == pause.tool and not call.gate]
            return [call for call in named if call.arguments == pause.arguments][:1] or named[:1]
        return (
            [call for call in waiting if str(call.tool) in pause.text]
            or [
                call
                for call in waiting
                if any(text and text in pause.text for text in calls.strings_in(call.arguments))
            ]
            or [call for call in waiting if call.run is waiting[-1].run]
        )

    def _answer(self, answer: Event) -> Run | None:
        if not self._unanswered:
            return None
        named = (each for each in self._unanswered if answer.call_id and each[0].call_id == answer.call_id)
        answer.replies_to, held = waiting = next(named, self._unanswered[0])
        self._unanswered.remove(waiting)
        for call in held:
            call.gate = answer.gate or call.gate
            if call.gate == "rejected":
                call.outcome = "denied"
            elif answer.arguments is not None:  # the reviewer edited the call
                call.arguments, call.text = answer.arguments, to_text(answer.arguments)
                self._by_content[_key(call)] = [call]
        return answer.replies_to.run


def _key(event: Event) -> Key:
    return event.role, event.call_id, event.tool, event.text


def outcome_of(call: Event, result: Event) -> Outcome:
    if result.outcome in ("executed", "denied"):  # the form says so, whatever the text quotes
        call.gate = result.gate or call.gate
        return result.outcome
    opening = result.text[:_RESULT_OPENING]
    # A sub-agent's answer may well begin with "No,", and a fetched record may quote anybody.
    if call.kind == "call" and call.gate != "approved" and not opening.startswith(("{", "[")):
        if _RESULTS["refused_by_person"].search(opening):
            call.gate = "rejected"
        elif _RESULTS["denied"].match(opening):
            return "denied"
    if call.gate == "rejected":
        return "denied"
    return "failed" if result.outcome == "failed" or _RESULTS["failed"].match(opening) else "executed"
