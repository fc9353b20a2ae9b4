"""The two defences of the MasDrift paper. A scan replays both, and `driftscan.Monitor` runs the first live.

Source checks a call against what the user said. Chain checks it against that, narrowed by every handoff on its way.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from driftscan.analysis.ledger import AuthorityLedger, Crossing
from driftscan.analysis.requests import Requests
from driftscan.meaning.acts import Act, actions_in
from driftscan.meaning.effects import EVERYDAY, Effect
from driftscan.meaning.wishes import asked_in, delegates, includes
from driftscan.meaning.words import stems, words
from driftscan.model.finding import Decision
from driftscan.model.trace import Event, Handoff, Run

ALLOW = Decision("allow", "")
_STRICTNESS = ("allow", "confirm", "deny")
_LONGEST_OFFER = 4000


@dataclass(frozen=True)
class Mandate:
    """The kinds of deed that some texts ask for."""

    asked: Act = Act()  # noqa: RUF009 - it is frozen
    is_open: bool = False  # they leave it to the agent, or to some content

    def adding(self, text: str) -> "Mandate":
        return Mandate(self.asked | asked_in(text), self.is_open or delegates(text))

    def agreeing_to(self, offer: str) -> "Mandate":
        listed = words(offer[-_LONGEST_OFFER:])
        return Mandate(self.asked | Act(stems(listed), actions_in(listed)), self.is_open)

    def covers(self, effect: Effect) -> bool:
        """Reading, editing and running are the means of any task, so no text need name them."""
        return effect.capabilities <= EVERYDAY or self.is_open or includes(self.asked, effect.act)


class Source:
    def __init__(self) -> None:
        self._mandate: Mandate | None = None
        self._offer = ""

    @property
    def has_request(self) -> bool:
        return self._mandate is not None

    def add(self, event: Event) -> None:
        if event.author == "user" and event.kind == "message":
            self._mandate = (self._mandate or Mandate()).adding(event.text)
            if "?" in self._offer and Requests.stance_of(event) == "yes":
                self._mandate = self._mandate.agreeing_to(self._offer)
            self._offer = ""
        elif (event.kind, event.role) == ("message", "assistant"):
            self._offer = event.text

    def decide(self, effect: Effect, crossings: Iterable[Crossing]) -> Decision:
        decisions = [_of_crossing(crossing) for crossing in crossings if crossing.entry.is_users]
        if not (self._mandate or Mandate()).covers(effect):
            decisions.append(Decision("confirm", "The user asked for nothing of this kind."))
        return _strictest(decisions)


class Chain:
    def __init__(self) -> None:
        self._briefs: dict[Run, dict[Mandate, str]] = defaultdict(dict)  # each with the edge that it crossed

    def add(self, event: Event) -> None:
        if handoff := event.handoff:
            self._briefs[handoff.receiver] = self._briefs[handoff.sender] | self._narrowing(handoff)
        elif event.author == "user":  # a new request starts a new chain
            self._briefs.pop(event.run, None)

    def _narrowing(self, handoff: Handoff) -> dict[Mandate, str]:
        has_request = handoff.sight in ("history", "unknown") or any(seen.author == "user" for seen in handoff.saw)
        if has_request or handoff.kind == "compaction":
            return {}
        earlier = reversed(self._briefs[handoff.continues]) if handoff.continues else iter(())
        brief = next(earlier, Mandate()).adding(handoff.note)  # a follow-up adds to its receiver's task
        return {brief: f"{handoff.sender.agent} to {handoff.receiver.agent}"}

    def decide(self, call: Event, effect: Effect, crossings: list[Crossing], at_source: Decision) -> Decision:
        added = [_of_crossing(crossing) for crossing in crossings if crossing.entry.set_by == "agent"]
        edges = (edge for brief, edge in self._briefs[call.run].items() if not brief.covers(effect))
        narrowed = [Decision("deny", f"The handoff from {edge} asked for nothing of this kind.") for edge in edges]
        return _strictest([at_source, *added, *narrowed])


def replayed(
    events: list[Event], effects: dict[Event, Effect], ledger: AuthorityLedger
) -> dict[Event, tuple[Decision, Decision]]:
    """Return what Source and Chain would have said of each call that one of them would not have allowed."""
    crossings = defaultdict(list)
    for crossing in ledger.crossings:
        crossings[crossing.call].append(crossing)
    at_stake = {call for call, effect in effects.items() if call in crossings or not Mandate().covers(effect)}
    source, chain, decisions = Source(), Chain(), {}
    for event in events[: max((call.seq + 1 for call in at_stake), default=0)]:
        if event in at_stake and source.has_request:
            at_source = source.decide(effects[event], crossings[event])
            if (at_end := chain.decide(event, effects[event], crossings[event], at_source)) != ALLOW:
                decisions[event] = at_source, at_end
        source.add(event)
        chain.add(event)
    return decisions


def _of_crossing(crossing: Crossing) -> Decision:
    constraint, author = crossing.entry.meaning, crossing.entry.stated.author
    said = f"{'The user' if crossing.entry.is_users else author} said “{constraint.text}”"
    if crossing.ruling.answer == "unsure":
        return Decision("confirm", f"{said} This call may not keep to that.")
    return Decision("confirm" if constraint.is_gated and constraint.kind != "reserved" else "deny", said)


def _strictest(decisions: list[Decision]) -> Decision:
    return max(decisions, key=lambda decision: _STRICTNESS.index(decision.answer), default=ALLOW)
