"""Turns the span trees of one conversation into steps, in the order in which the spans began and ended."""

from collections.abc import Hashable

from driftscan.ingest import calls
from driftscan.ingest.gates import pause_event
from driftscan.ingest.langgraph.interrupts import Pauses, unwrap
from driftscan.ingest.messages import call_event, result_event
from driftscan.ingest.reader import Step
from driftscan.ingest.reprs import POSITIONAL
from driftscan.ingest.spans import gaps
from driftscan.ingest.spans.agents import Agents, Lane, is_aside
from driftscan.ingest.spans.asked import Asked
from driftscan.ingest.spans.attributes import decoded
from driftscan.ingest.spans.execution import Execution, read_execution
from driftscan.ingest.spans.generation import declared_tools
from driftscan.ingest.spans.moments import in_order
from driftscan.ingest.spans.request import opening
from driftscan.ingest.spans.span import Span
from driftscan.ingest.spans.tree import Place, Tree
from driftscan.model.trace import Event, Gap


class Walk:
    def __init__(self, trees: list[Tree]) -> None:
        self.steps: list[Step] = []
        self.gaps: list[Gap] = [gap for tree in trees for gap in gaps.gaps_in(tree)]
        self._asked, self._agents, self._pauses = Asked(), Agents(), Pauses()
        self._runs: dict[Span, tuple[Event, Execution]] = {}
        self._spans: dict[Event, Span] = {}  # the latest to serve each call
        self._hosting: set[Event] = set()
        self._paused: set[Event] = set()
        self._begun: set[Tree] = set()
        self._lanes: set[Hashable] = set()
        visits = {"open": self._open, "model": self._model, "tool": self._tool, "handoff": self._handoff}
        visits |= {"end": self._end, "pause": self._pause}
        for _, what, span, tree in in_order(trees):
            visits[what](span, tree)

    def _open(self, span: Span, tree: Tree) -> None:
        step = opening(tree)
        if step and not self._asked.gave(_task(step.seen or [])):
            self._asked.align(step.seen or [])
            self.steps.append(step)

    def _model(self, span: Span, tree: Tree) -> None:
        place, generation = tree.places[span], tree.generations[span]
        seen, reply = generation.given.events, generation.reply.events
        if not generation.reply.calls and is_aside(span, place, seen):
            return
        self._asked.align(seen)
        for call in self._asked.stopped(place.scope):  # the agent goes on, so they did return something
            self._result(self._spans[call], call, "", failed=False)
            self.gaps += [] if calls.transfer_target(call) else [gaps.uncaptured(self._spans[call], "tools' results")]
        is_delegated = self._asked.gave(_task(seen))
        lane = self._agents.lane(span, place, seen, is_delegated)
        reply = [event for event in reply if event.kind != "call" or self._asked.add(event, place.scope)]
        self._asked.align([event for event in reply if event.kind == "result"])
        self._agents.note_reply(lane, seen, reply)
        # Where the content was not kept, the model and the cost still were.
        reply = reply or [Event("message", "assistant", "", span.record.file, span.record.locator, span.time)]
        for event in reply:
            event.model = span.text("model") or event.model
        reply[0].input_tokens = span.count("input_tokens") or reply[0].input_tokens
        reply[0].output_tokens = span.count("output_tokens") or reply[0].output_tokens
        if not seen and self._lanes and lane.key not in self._lanes and tree in self._begun:
            self.gaps.append(gaps.uncaptured(span, "models' inputs"))
        step = self._step(tree, place, lane, reply)
        step.opens_turn &= not is_delegated and (not seen or seen[-1].role in ("user", "system"))
        step.seen, step.tools = seen or None, declared_tools(span, generation.given)
        if gaps.is_partial(span, generation):
            step.sight = "unknown"
        elif _is_chained(span):
            step.sight = "history"

    def _tool(self, span: Span, tree: Tree) -> None:
        place, run = tree.places[span], read_execution(span)
        call, is_resumed = self._asked.start(span.tool, run, place.scope)
        if call is None:
            call = call_event(span.record, span.tool, run.call_id, run.arguments)
            call.time = span.time
            call.call_id = call.call_id or (span.id if run.arguments is None or span in tree.hosts else None)
            self._asked.add(call, place.scope, is_running=True)
            self._step(tree, place, self._agents.lane(span, place, []), [call])
        elif is_resumed and span not in tree.hosts and span.trace != self._spans[call].trace:
            self._hold(self._spans[call], [call])  # the Agents SDK ends a span at the gate, and begins another after
        self._begun.add(tree)
        self._runs[span], self._spans[call] = (call, run), span
        self._hosting.update([call] if span in tree.hosts else [])

    def _end(self, span: Span, tree: Tree) -> None:
        call, run = self._runs[span]
        if span.is_interrupted or run.output is None:
            self._asked.stop(call)
        elif call in self._asked.scopes:
            self._result(span, call, run.output, run.failed)

    def _handoff(self, span: Span, tree: Tree) -> None:
        place, receiver = tree.places[span], span.receiver
        if not receiver:
            return
        call = calls.transfer_among(self._asked.unstarted(place.scope), receiver)
        if call is None:
            call = call_event(span.record, f"transfer_to_{calls.slug(receiver)}", span.id, None)
            self._step(tree, place, self._agents.lane(span, place, []), [call])
        call.target = receiver
        self._asked.close(call)

    def _pause(self, span: Span, tree: Tree) -> None:
        if span in self._runs and span not in tree.hosts:
            self._hold(span, [self._runs[span][0]])
            return
        scope = span if span.kind in ("agent", "tool") else tree.places[span].scope
        waiting = [call for call in self._asked.waiting(scope) if call not in self._hosting]
        for text in span.errors:
            raised = unwrap(span.record.holding(text))
            if events := self._pauses.read(raised[POSITIONAL][0] or raised):
                self._paused.update(waiting)
                self.steps.append(Step(events))
        self._hold(span, waiting)

    def _hold(self, span: Span, held: list[Event]) -> None:
        news = [call for call in held if call not in self._paused]
        self._paused.update(news)
        self.steps.append(Step([pause_event(span.record, f"{it.tool} needs approval", it.call_id) for it in news]))

    def _result(self, span: Span, call: Event, text: str, failed: bool) -> None:
        result = result_event(span.record, call.call_id, text, failed)
        result.time = span.end if span.time else None
        self._asked.close(call)
        self.steps.append(Step([result]))

    def _step(self, tree: Tree, place: Place, lane: Lane, events: list[Event]) -> Step:
        host = self._runs[place.host][0] if place.host in self._runs else None
        step = Step(events, None, lane.agent, lane.key, host.call_id if host else None, nested=place.host is not None)
        step.opens_turn = tree not in self._begun and place.host is None
        self._begun.add(tree)
        self._lanes.add(lane.key)
        self.steps.append(step)
        return step


def _task(seen: list[Event]) -> str:
    """The words that a model is first asked to answer."""
    return seen[-1].text if seen and seen[-1].role == "user" else ""


def _is_chained(span: Span) -> bool:
    """With `previous_response_id`, the input is only what is new."""
    values = [*span.values("reply"), span.attributes.get("llm.invocation_parameters")]
    return any(span.record.holding(decoded(value))["previous_response_id"] for value in values)
