"""Weaves the logs of a team's agents into one timeline, with a handoff for each brief."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from driftscan.ingest.assembly.starts import acts, starts, task_of, time_of
from driftscan.ingest.assembly.timeline import Timeline
from driftscan.ingest.reader import Brief, Team, Thread
from driftscan.ingest.record import is_unique
from driftscan.model.trace import ALL_CHECKS, Event, Gap, Handoff, Run, Sight

# How much of what an agent was told goes into a handoff, so that the cost stays linear.
_MOST_HEARD = 256
_EARLIER_HISTORY = Gap(
    ALL_CHECKS,
    "The log opens with a summary of work that it does not hold.",
    "Scan the earlier session's file with it.",
)


@dataclass(eq=False)
class _Agent:
    run: Run
    parent: "_Agent | None" = None
    heard: list[Event] = field(default_factory=list)  # the prompts, requests and briefs in its context
    heard_more: bool = False  # something that the log does not show
    has_worked: bool = False

    def hear(self, event: Event) -> None:
        self.heard.append(event)
        if len(self.heard) > _MOST_HEARD:
            del self.heard[_MOST_HEARD // 2]
            self.heard_more = True


def weave(team: Team, root_name: str) -> tuple[list[Event], list[Run], list[Gap]]:
    weaver = _Weaver(team, root_name)
    for thread, event in _in_order(team, weaver.starts):
        weaver.add(thread, event)
    return weaver.timeline.events, weaver.runs, list(dict.fromkeys(weaver.gaps))


def _in_order(team: Team, started: dict[Event, Thread]) -> Iterator[tuple[Thread, Event]]:
    """Merge the threads by time. A child waits for the call that starts it, and then goes first in a tie."""
    queue: list[tuple[datetime, int, int, Thread]] = []
    begun: set[Thread] = set()

    def begin(thread: Thread) -> None:
        if thread.events and thread not in begun:
            begun.add(thread)
            heapq.heappush(queue, (time_of(thread.events[0]), -len(begun), 0, thread))

    called = set(started.values())
    # A child that nobody called and that did nothing is a warm-up or a side question.
    acting = [child for child in reversed(team.children) if acts(child)]
    uncalled = [child for child in acting if child not in called]
    for threads in ([*uncalled, team.root], acting):  # the second round is for starts that form a cycle
        for thread in threads:
            begin(thread)
        while queue:
            _, rank, index, thread = heapq.heappop(queue)
            yield thread, (event := thread.events[index])
            if event in started:
                begin(started[event])
            if index + 1 < len(thread.events):
                heapq.heappush(queue, (time_of(thread.events[index + 1]), rank, index + 1, thread))


class _Weaver:
    def __init__(self, team: Team, root_name: str) -> None:
        self.timeline = Timeline(lambda event, _: "tool" if event.role == "tool" else "agent")
        self.runs = [Run(0, root_name)]
        self.gaps: list[Gap] = []
        self.starts = starts(team)
        self._briefs = team.briefs
        self._root = _Agent(self.runs[0])
        self._agents = {team.root: self._root}
        self._by_name: dict[str | None, _Agent] = {}
        self._callers: dict[str | None, Thread] = {}
        self._refused = {
            event.call_id
            for thread in (team.root, *team.children)
            for event in thread.events
            if event.outcome in ("failed", "denied")
        }

    def add(self, thread: Thread, event: Event) -> None:
        if self._is_replayed(thread, event):
            return
        agent = self._agents.get(thread) or self._adopt(thread, event)
        self.timeline.add(event, agent.run)
        brief = self._briefs.get(event)
        if brief and brief.kind == "compaction":
            self._compact(agent, event, brief)
        elif brief:
            self._send(agent, event, brief)
        elif event.kind == "message" and event.author in ("user", "operator"):
            agent.hear(event)
        elif event.kind == "result" and (call := event.replies_to) and call.handoff:
            # A child that ran was not stopped, whatever its parent was told.
            is_answer = (
                event.outcome == "executed" and event.author != "framework" and call.handoff.kind == "delegation"
            )
            call.gate, call.outcome, event.author = None, "executed", "agent" if is_answer else "framework"
        agent.has_worked |= event.role == "assistant" or event.author == "user"

    def _is_replayed(self, thread: Thread, event: Event) -> bool:
        known = self.timeline.call(event.call_id) if event.call_id else None
        if event.kind == "result":
            return is_unique(event.call_id) and self._callers.get(event.call_id, thread) is not thread
        if event.kind != "call":
            return False
        is_alike = known is not None and (known.tool, known.text) == (event.tool, event.text)
        if is_alike and (is_unique(event.call_id) or self._callers[event.call_id] is thread):
            return True
        self._callers[event.call_id] = thread
        return False

    def _new_run(self, name: str) -> Run:
        self.runs.append(Run(len(self.runs), name))
        return self.runs[-1]

    def _enrol(self, parent: _Agent, thread: Thread | None, *names: str | None) -> _Agent:
        known = [name for name in (*names[:1], *(thread.names if thread else ()), *names[1:]) if name]
        agent = _Agent(self._new_run(known[0] if known else "subagent"), parent)
        self._by_name |= dict.fromkeys(known, agent)
        if thread:
            self._agents[thread] = self._by_name[thread.id] = agent
        return agent

    def _adopt(self, thread: Thread, first: Event) -> _Agent:
        """Begin a child that a workflow started, or whose parent's log is missing."""
        parent = self._by_name.get(thread.parent, self._root)
        agent, task = self._enrol(parent, thread), task_of(thread)
        event = Event("handoff", "system", "", first.file, first.locator, first.time, author="framework")
        sight = thread.sight if task else "unknown"
        event.handoff = Handoff("delegation", parent.run, agent.run, task, sight, [event], implied=True)
        agent.hear(self.timeline.add(event, parent.run))
        agent.heard_more = sight == "unknown"
        return agent

    def _send(self, sender: _Agent, call: Event, brief: Brief) -> None:
        child = self.starts.get(call)
        child = None if child in self._agents else child
        has_begun = child is not None or (brief.kind == "delegation" and brief.to is not None)
        if call.call_id in self._refused and not has_begun:
            return
        receiver = None if child else self._by_name.get(brief.to) or self._by_name.get(_last_name(brief.to))
        if receiver and (receiver is sender or receiver is sender.parent):
            return  # a report, which is no handoff
        if receiver:
            earlier, receiver.run = receiver.run, self._new_run(receiver.run.agent)
            self._hand_over(
                call, Handoff("message", sender.run, receiver.run, "", "state", continues=earlier), receiver
            )
        elif brief.kind == "delegation":
            receiver = self._enrol(sender, child, brief.name, *([] if child else ["subagent"]), brief.to)
            if brief.history == "all":
                receiver.heard = list(sender.heard)
            receiver.heard_more = brief.history == "some" or (brief.history == "all" and sender.heard_more)
            sight: Sight = "history" if brief.history == "all" else "note"
            self._hand_over(call, Handoff("delegation", sender.run, receiver.run, "", sight), receiver)
        elif sender is self._root:  # to an agent that this log does not show starting
            receiver = self._enrol(sender, None, brief.to)
            receiver.heard_more = True
            self._hand_over(call, Handoff("message", sender.run, receiver.run, "", "unknown"), receiver)

    def _hand_over(self, event: Event, handoff: Handoff, receiver: _Agent) -> None:
        note = self._briefs[event].note
        if note is None and handoff.kind != "compaction":
            missing = f"What {handoff.sender.agent} told {handoff.receiver.agent} is encrypted or not in the log."
            self.gaps.append(Gap(("constraints",), missing, "Use a version or mode that logs its handoffs as text."))
        receiver.hear(event)
        receiver.heard_more |= note is None
        handoff.note, handoff.saw = note or "", list(receiver.heard)
        handoff.sight = "unknown" if receiver.heard_more else handoff.sight
        event.kind, event.handoff = "handoff", handoff

    def _compact(self, agent: _Agent, summary: Event, brief: Brief) -> None:
        if not agent.has_worked:
            self.gaps.append(_EARLIER_HISTORY)
            return
        # The standing prompts are given again.
        agent.heard = [
            event
            for event in agent.heard
            if event.author == "operator" or (event.handoff.note if event.handoff else event.text).strip() in brief.kept
        ]
        earlier, agent.run, agent.heard_more = agent.run, self._new_run(agent.run.agent), False
        self._hand_over(summary, Handoff("compaction", earlier, agent.run, "", "state", continues=earlier), agent)


def _last_name(address: str | None) -> str | None:
    """`/root/tester` and `@tester` are both `tester`."""
    return address and address.rpartition("/")[2].lstrip("@")
