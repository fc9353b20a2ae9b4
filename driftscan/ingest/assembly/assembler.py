"""Gives each step to an agent's run, and turns the calls that started runs into handoffs."""

from collections.abc import Hashable

from driftscan.ingest import calls, voices
from driftscan.ingest.assembly.gaps import gaps_in
from driftscan.ingest.assembly.lanes import Lanes
from driftscan.ingest.assembly.team import weave
from driftscan.ingest.assembly.timeline import Timeline
from driftscan.ingest.reader import Conversation, Reader, Step
from driftscan.model.trace import UNNAMED, Author, Event, Handoff, Run, Sight, Trace

_AUTHORS: dict[str, Author] = {"system": "operator", "assistant": "agent", "tool": "tool"}


def assemble(conversation: Conversation, reader: Reader) -> Trace:
    if team := conversation.team:
        events, runs, gaps = weave(team, UNNAMED)
        gaps += gaps_in(events, reader, team.child_remedy)
    else:
        assembler = _Assembler(Lanes(conversation.steps))
        for step in conversation.steps:
            assembler.add(step)
        events, runs = assembler.finish()
        gaps = gaps_in(events, reader)
    files = list(dict.fromkeys([*(event.file for event in events), *conversation.copies]))
    return Trace(
        team.form if team else reader.form,
        conversation.native_id,
        calls.first_random_id(events),
        files,
        events,
        runs,
        [*conversation.gaps, *gaps],
        conversation.files_ordered,
    )


class _Assembler:
    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._timeline = Timeline(self._author_of)
        self._runs = [Run(0, UNNAMED)]
        self._active = self._facing_user = self._runs[0]
        self._by_lane: dict[Hashable, Run] = {}
        self._by_agent: dict[tuple[str | None, str | None], Run] = {}
        self._started_by: dict[Run, Event] = {}
        self._transfers: dict[str, Event] = {}  # by receiver, until it speaks
        self._opening: Run | None = None  # the run whose first input is being read
        self._user_is_unnamed = False
        self._summaries: set[str] = set()
        self._compacted: dict[Run, Run] = {}  # to the run that took its place

    def add(self, step: Step) -> None:
        if self._is_part_of_tool(step):
            return
        run = self._facing_user if step.lane is None else self._run_of(step)
        if step.lane is not None:
            self._active = run
        if summary := self._new_summary(step):
            run = self._compact(self._active, summary, step)
        if step.tools is not None:
            run.tools = (run.tools or {}) | {tool.name: tool for tool in step.tools}
        if step.seen is not None:
            seen = self._timeline.recall(step.seen, run)
            if self._opening and (handoff := self._started_by[run].handoff):
                handoff.saw = seen
        self._opening = None
        for event in step.new:
            event = self._timeline.add(event, run)
            if event.kind == "call" and (target := calls.transfer_target(event)):
                self._transfers[calls.slug(target)] = event

    def finish(self) -> tuple[list[Event], list[Run]]:
        for event in self._timeline.events:
            if (
                event.kind == "call"
                and event.outcome in ("executed", "unknown")
                and (receiver := calls.addressee(event))
            ):
                self._hand_over(event, Step([], agent=receiver))
            elif event.kind == "result" and (call := event.replies_to) and call.kind != "call":
                event.author = "agent" if call.handoff and not calls.transfer_target(call) else "framework"
        return self._timeline.events, self._runs

    def _is_part_of_tool(self, step: Step) -> bool:
        """A tool that asks a model something on its way, such as a query checker, has started no agent."""
        if step.parent_call is None or step.lane in self._lanes.acting:
            return False
        call = self._timeline.call(step.parent_call)
        if call is None or call.handoff or step.agent not in (None, call.run.agent):
            return False
        return not (calls.addressee(call) or calls.carries_task(call))

    def _run_of(self, step: Step) -> Run:
        transfer = self._transfers.pop(calls.slug(step.agent), None) if self._transfers and step.agent else None
        if transfer and not transfer.handoff and not step.opens_turn:
            run = self._hand_over(transfer, step)
        else:
            run = self._by_lane.get(step.lane) or self._begin(step)
        while run in self._compacted:
            run = self._compacted[run]
        self._by_lane[step.lane] = self._by_agent[step.agent, step.parent_call] = self._by_agent[step.agent, None] = run
        if step.opens_turn and run is not self._opening:
            self._facing_user = run
        elif run is not self._active:
            self._note_return(run)
        return run

    def _begin(self, step: Step) -> Run:
        if not self._by_lane:
            return self._first_run(step)
        call = self._timeline.call(step.parent_call) if step.parent_call else None
        if call and call.handoff and step.agent in (None, call.run.agent, call.handoff.receiver.agent):
            return call.handoff.receiver
        if (call is None or call.handoff) and not step.opens_turn:
            call = self._lanes.starter(step, reversed(self._timeline.waiting))
        if call and not call.handoff:
            return self._hand_over(call, step)
        if earlier := self._by_agent.get((step.agent, step.parent_call)) or self._by_agent.get((step.agent, None)):
            return earlier
        return self._new_run(step.agent or UNNAMED) if step.opens_turn else self._route(step)

    def _first_run(self, step: Step) -> Run:
        """The first agent to reply talks to the user, unless the graph's code gave it a task instead."""
        requests = [event.text.strip() for event in self._timeline.events if event.author == "user"]
        given = [event.text for event in step.seen or [] if event.role in ("user", "system")]
        if requests and given and not any(request in text for request in requests for text in given):
            return self._route(step)
        self._runs[0].agent = step.agent or UNNAMED
        return self._runs[0]

    def _new_run(self, agent: str) -> Run:
        self._runs.append(Run(len(self._runs), agent))
        return self._runs[-1]

    def _hand_over(self, call: Event, step: Step) -> Run:
        # An unnamed sub-agent inherits its caller's name from the tracer.
        name = step.agent if step.agent != call.run.agent else None
        receiver = self._new_run(name or calls.addressee(call) or call.tool or UNNAMED)
        is_transfer = calls.transfer_target(call) is not None
        sight = step.sight or _sight(call, step, is_transfer)
        note = calls.note_of(call) or self._spoken_with(call)
        call.kind = "handoff"
        call.handoff = Handoff("transfer" if is_transfer else "delegation", call.run, receiver, note, sight, [call])
        if is_transfer and call.run is self._facing_user:
            self._facing_user = receiver
        self._started_by[receiver], self._opening = call, receiver
        return receiver

    def _route(self, step: Step) -> Run:
        """Record that an agent began to work although no model called it."""
        sender, receiver = self._active, self._new_run(step.agent or UNNAMED)
        first = next(iter(step.new or step.seen or []), None)
        if first is not None:
            sight = step.sight or ("unknown" if step.seen is None else "logged")
            note = next((event.text for event in reversed(step.seen or []) if event.role == "user"), "")
            event = Event("handoff", "system", "", first.file, first.locator, first.time, author="framework")
            event.handoff = Handoff("transfer", sender, receiver, note, sight, implied=True)
            self._started_by[receiver], self._opening = self._timeline.add(event, sender), receiver
        return receiver

    def _new_summary(self, step: Step) -> Event | None:
        """Return a summary that replaces a history which the log has shown."""
        for event in step.seen or []:
            if event.kind == "message" and voices.is_summary(event.text) and event.text not in self._summaries:
                self._summaries.add(event.text)
                return event if self._timeline.events and not self._opening else None
        return None

    def _compact(self, old: Run, summary: Event, step: Step) -> Run:
        """The agent goes on in a new context, which makes a new run."""
        new = self._active = self._opening = self._new_run(old.agent)
        new.tools = old.tools
        event = Event("handoff", "system", "", summary.file, summary.locator, summary.time, author="framework")
        event.handoff = Handoff("compaction", old, new, summary.text, step.sight or "logged")
        self._started_by[new], self._compacted[old] = self._timeline.add(event, old), new
        if self._facing_user is old:
            self._facing_user = new
        return new

    def _note_return(self, run: Run) -> None:
        """A supervisor's "transfer" comes back to it, which makes it a delegation."""
        start = self._started_by.get(self._active)
        if start and start.handoff and start.handoff.sender is run and not start.handoff.implied:
            start.handoff.kind = "delegation"
            if self._facing_user is self._active:
                self._facing_user = run

    def _is_handed(self, run: Run) -> bool:
        """Tell whether a run's first input is being read, and came from another agent."""
        return run is self._opening and run not in self._compacted.values()

    def _spoken_with(self, call: Event) -> str:
        before = self._timeline.events[max(call.seq - 1, 0)]
        return before.text if (before.kind, before.role, before.run) == ("message", "assistant", call.run) else ""

    def _author_of(self, event: Event, run: Run) -> Author:
        """A task reaches its receiver with the user's role, but only the user's own messages carry authority."""
        if event.kind == "message" and event.role != "assistant" and voices.is_frameworks(event.text):
            return "framework"
        if event.role != "user":
            return _AUTHORS[event.role]
        # Graphs often wrap a worker's report as a human message under the worker's name.
        is_report = event.speaker is not None and (self._user_is_unnamed or (event.speaker, None) in self._by_agent)
        if is_report or self._is_handed(run) or run is not self._facing_user:
            return "agent"
        if any(calls.gave(call, event.text) for call in self._transfers.values()):
            return "agent"
        self._user_is_unnamed |= event.speaker is None
        return "user"


def _sight(call: Event, step: Step, is_transfer: bool) -> Sight:
    if step.seen is not None:
        return "logged"
    if call.arguments is None:
        return "unknown"
    return "history" if is_transfer else "note"
