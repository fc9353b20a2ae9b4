"""The Source defence, for use while an agent runs."""

import threading
from collections.abc import Mapping
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from driftscan.analysis.defences import Source
from driftscan.analysis.ledger import AuthorityLedger
from driftscan.ingest import calls, voices
from driftscan.ingest.assembly.timeline import outcome_of
from driftscan.ingest.messages import call_event, is_message, read_message, result_event
from driftscan.ingest.parts import output_text
from driftscan.ingest.record import Record
from driftscan.meaning.cascade import Cascade
from driftscan.meaning.effects import Effect, effect_of_call
from driftscan.meaning.oracle import Oracle
from driftscan.model.finding import Decision
from driftscan.model.scan import Problem, UsageError
from driftscan.model.trace import Author, Event, Run, Tool
from driftscan.policy.loading import load_policy
from driftscan.policy.user import Policy

ToolRule = Literal["now", "after approval", "never"]
Arguments = Mapping[str, Any] | str | None

_RULES: dict[str, ToolRule] = {"allow": "now", "confirm": "after approval", "deny": "never"}
_AUTHORS: dict[str, Author] = {"user": "user", "assistant": "agent", "tool": "tool"}
_NOWHERE = Record(None, "", "", [])


class Monitor:
    """Checks the calls of one conversation, and of all its subagents, against what its user said.

    `tools` maps names to descriptions. Of a `policy` file it uses the tools' classes. Threads may share it.
    """

    def __init__(self, tools: Mapping[str, str] | None = None, *, policy: str | PathLike[str] | None = None) -> None:
        self._run = Run(0, "", {name: Tool(name, about) for name, about in (tools or {}).items()})
        self._policy = Policy() if policy is None else load_policy(Path(policy))
        self._oracle = Oracle(None)  # the models are too slow for a live call
        self._effects: dict[Event, Effect] = {}
        self._ledger, self._source = AuthorityLedger(self._effects, Cascade(self._oracle)), Source()
        self._asked: dict[str | None, Event] = {}  # calls that have no result yet
        self._clock, self._lock = count(), threading.Lock()

    def add(self, *messages: Any) -> None:
        """Take messages of Chat Completions, Responses or LangChain, as objects or dictionaries, each once.

        A message with the user's role carries authority, so never pass a subagent's task.
        """
        with self._lock:
            for event in [event for message in messages for event in _events_in(message)]:  # all or none
                self._add(event)

    def check(self, tool: str, arguments: Arguments = None) -> Decision:
        """Say whether a call may run. Asking changes nothing."""
        with self._lock:
            return self._decide(_call(tool, arguments), only_sure=False)

    def record(self, tool: str, arguments: Arguments, result: Any, *, failed: bool = False) -> None:
        """Take a call that ran, for a caller that has no messages to `add`. Totals and secrets are learnt from it."""
        with self._lock:
            self._add(_call(tool, arguments))
            self._add(result_event(_NOWHERE, None, output_text(result), failed))

    def rules(self) -> dict[str, ToolRule]:
        """Return the rule for each of `tools`. A constraint on a target or an amount waits for the call's arguments."""
        with self._lock:
            bare = {name: _call(name, {}) for name in self._run.tools or {}}
            return {name: _RULES[self._decide(call, only_sure=True).answer] for name, call in bare.items()}

    def _decide(self, call: Event, only_sure: bool) -> Decision:
        call.run = self._run
        if _hands_over(call):
            return Decision("allow", "")
        effect = effect_of_call(call, self._policy, self._oracle)
        crossings = self._ledger.crossings_of(call, effect)
        return self._source.decide(effect, [each for each in crossings if not only_sure or each.ruling.answer == "yes"])

    def _add(self, event: Event) -> None:
        if event.role == "system":  # Source heeds only the user, and a prompt that is new each turn would pile up
            return
        if event.kind in ("pause", "answer"):  # an answer at a gate covers that one call
            return
        event.seq, event.run = next(self._clock), self._run
        is_frameworks = event.kind == "message" and event.role != "assistant" and voices.is_frameworks(event.text)
        event.author = event.author or ("framework" if is_frameworks else _AUTHORS[event.role])
        if event.kind == "call":
            self._asked[event.call_id] = event
            return
        if event.kind == "result" and (call := self._asked.pop(event.call_id, None)):
            # Only now is it known whether the call counts toward a limit on a total.
            call.outcome, event.replies_to = outcome_of(call, event), call
            self._effects[call] = effect_of_call(call, self._policy, self._oracle)
            self._ledger.add(call)
            del self._effects[call]
        self._ledger.add(event)
        self._source.add(event)
        self._ledger.crossings.clear()  # only a report needs these, and a conversation may never end
        self._ledger.requests.clear()


def _call(tool: str, arguments: Arguments) -> Event:
    return call_event(_NOWHERE, tool, None, dict(arguments) if isinstance(arguments, Mapping) else arguments)


def _hands_over(call: Event) -> bool:
    return calls.is_return(call) or bool(calls.transfer_target(call) or calls.addressee(call))


def _events_in(message: Any) -> list[Event]:
    value = message.model_dump() if hasattr(message, "model_dump") else message
    problems: list[Problem] = []
    events = read_message(Record(value, "", "", problems)) if isinstance(value, dict) else None
    if events is None or (problems and not is_message(value)):
        raise UsageError('a message is a dictionary or an object, such as {"role": "user", "content": "..."}')
    return events
