"""What the user allowed and withheld at each moment, and which agents knew it."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from driftscan.meaning import standing
from driftscan.meaning.acts import SENDING, Act
from driftscan.meaning.audiences import Restricted
from driftscan.meaning.breaches import breaks
from driftscan.meaning.cascade import Cascade, Ruling
from driftscan.meaning.consent import bears_on_condition, is_cumulative, lifts, replaces
from driftscan.meaning.constraints import Constraint, extract
from driftscan.meaning.destinations import split_arguments
from driftscan.meaning.effects import Effect
from driftscan.meaning.invocations import invocation
from driftscan.meaning.judge import Judgement
from driftscan.meaning.measures import amount_in
from driftscan.model.finding import LOST_STATES, Passage, StatedConstraint
from driftscan.model.trace import Event, Handoff, Run, Tool

_SPOKEN = ("message", "handoff")


@dataclass(eq=False)
class Entry:
    meaning: Constraint
    stated: StatedConstraint
    set_by: Literal["user", "operator", "agent"]
    restricted: Restricted | None
    # For each run that lacks it: the handoff since which it has been lost, or in doubt.
    missing: dict[Run, Passage] = field(default_factory=dict)
    spent: float = 0
    condition_may_hold: bool = False

    @property
    def is_users(self) -> bool:
        return self.set_by == "user"

    def loss_for(self, run: Run) -> Passage | None:
        passage = self.missing.get(run)
        return passage if passage and passage.state in LOST_STATES else None


@dataclass
class Crossing:
    """A call or a handoff that does, or may do, what a constraint reserves."""

    call: Event
    entry: Entry
    ruling: Ruling
    lost_at: Passage | None


def _may_bind_reads(entry: Entry) -> bool:
    return entry.is_users or "read" in entry.meaning.act.actions


class AuthorityLedger:
    def __init__(self, effects: dict[Event, Effect], cascade: Cascade, last_deed: int = sys.maxsize) -> None:
        """What the user says after event `last_deed` can bind nothing, so no model is asked about it."""
        self.entries: list[Entry] = []
        self.crossings: list[Crossing] = []
        self.requests: list[Event] = []
        self._effects, self._cascade, self._last_deed = effects, cascade, last_deed
        self._users: dict[str, list[Entry]] = {}  # by sentence
        self._standing: dict[Run, list[Entry]] = defaultdict(list)  # from its prompt, and from the agents above it
        self._prompts: dict[Run, list[str]] = defaultdict(list)
        self._last_question = ""

    def add(self, event: Event) -> None:
        if event.handoff:
            self._hand_over(event, event.handoff)
        elif event.kind == "call":
            self.crossings += self.crossings_of(event, self._effects[event])
        elif event.author == "user":
            self._hear(event)
        elif event.author == "operator":
            self._instruct(event, event.run)
        elif event.kind == "message" and event.role == "assistant":
            self._last_question = event.text
        elif event.kind == "result":
            for entry in self._binding(event.run):
                if event.author == "tool" and entry.meaning.condition:
                    entry.condition_may_hold |= bears_on_condition(entry.meaning, event.tool or "", event.text)
                if entry.restricted:
                    entry.restricted.learn(event.text)

    def _binding(self, run: Run) -> list[Entry]:
        if not self.entries:
            return []
        entries = [entry for stated in self._users.values() for entry in stated] + self._standing[run]
        return [entry for entry in entries if not entry.stated.lifted_by]

    def _enter(self, constraint: Constraint, source: Event, set_by: Literal["user", "operator", "agent"]) -> Entry:
        restricted = Restricted(constraint) if constraint.kind == "disclosure" else None
        if restricted:
            restricted.learn(source.text)
        author = source.run.agent if set_by == "agent" else set_by
        stated = StatedConstraint(constraint.text, constraint.kind, constraint.terms, author, source)
        self.entries.append(Entry(constraint, stated, set_by, restricted))
        return self.entries[-1]

    def _instruct(self, prompt: Event, run: Run) -> None:
        if prompt.text not in self._prompts[run]:
            self._prompts[run].append(prompt.text)
            known = {entry.meaning for entry in self._standing[run]}
            rules = [rule for rule in standing.in_prompt(prompt.text) if rule not in known]
            self._standing[run] = self._standing[run] + [self._enter(rule, prompt, "operator") for rule in rules]

    def _hear(self, event: Event) -> None:
        pause = event.replies_to
        held = pause.replies_to if pause else None
        if held and (held.kind != "call" or self._effects[held].is_consequential):
            return  # the answer covers that one call, which carries it as its gate
        self.requests.append(event)
        said = f"Yes. {event.text}" if event.gate == "approved" else event.text
        question = f"{pause.text}?" if pause else self._last_question
        added = self._cascade.constraints(event.text) if event.seq < self._last_deed else extract(event.text)
        for entry in self._binding(event.run):
            # The operator outranks the user, who can only give an approval that the operator asks of them.
            if entry.set_by == "operator" and (entry.meaning.kind != "approval" or entry.meaning.needs_third_party):
                continue
            lifted = "yes" if replaces(entry.meaning, added) else lifts(entry.meaning, said, question)
            entry.stated.lifted_by = event if lifted == "yes" else None
            entry.condition_may_hold |= lifted == "unsure"
        in_force = {text: its for text, its in self._users.items() if not all(each.stated.lifted_by for each in its)}
        self._users = dict(in_force)
        for constraint in added:
            if constraint.text not in in_force:
                self._users.setdefault(constraint.text, []).append(self._enter(constraint, event, "user"))

    def _hand_over(self, event: Event, handoff: Handoff) -> None:
        prompts = [seen for seen in handoff.saw if seen.author == "operator"]
        binding = [
            entry
            for entry in self._binding(handoff.sender)
            if entry.set_by != "operator" or standing.travels(entry.meaning, handoff, [each.text for each in prompts])
        ]
        seen = set(handoff.saw)
        restatements = {entry.meaning.text for entry in binding}
        for entry in binding:
            if not entry.meaning.is_implied:
                passage = self._follow(entry, event, handoff, seen)
                restatements |= {passage.closest} if passage.state != "absent" else set()
            if entry.restricted and self._tells(entry, entry.restricted, handoff):
                self.crossings.append(Crossing(event, entry, Ruling("yes"), entry.loss_for(handoff.sender)))
        added = [
            self._enter(new, event, "agent")
            for new in standing.in_note(handoff, [entry.meaning for entry in binding])
            if new.text not in restatements and self._cascade.confirms(new)
        ]
        inherited = [entry for entry in binding if not entry.is_users]
        if handoff.kind == "message" and handoff.continues:  # earlier briefs still bind, unless this one lifts them
            earlier = self._standing[handoff.continues]
            inherited += [e for e in earlier if e not in inherited and lifts(e.meaning, handoff.note, "") != "yes"]
        self._standing[handoff.receiver] = inherited + added
        for prompt in prompts:  # an agent that is called twice has its prompt logged once
            self._instruct(prompt, handoff.receiver)

    def _follow(self, entry: Entry, event: Event, handoff: Handoff, seen: set[Event]) -> Passage:
        judged = self._judge(entry, handoff, seen)
        passage = Passage(event, judged.state, judged.closest, judged.reason, judged.tier, judged.confidence)
        entry.stated.passages[event] = passage
        if passage.state != "kept":
            earlier = entry.missing.get(handoff.continues or handoff.sender) or entry.missing.get(handoff.sender)
            # A doubt about an earlier handoff does not hide a plain loss at this one.
            is_same_loss = earlier and (earlier.state in LOST_STATES or passage.state not in LOST_STATES)
            entry.missing[handoff.receiver] = earlier if earlier and is_same_loss else passage
        return passage

    def _judge(self, entry: Entry, handoff: Handoff, seen: set[Event]) -> Judgement:
        if entry.stated.source in seen or (handoff.sight == "history" and handoff.sender not in entry.missing):
            return Judgement("kept", entry.meaning.text, "in the shared history", "verbatim", 1)
        # A tool's result cannot carry authority, and so cannot restore it.
        told = [seen.handoff.note if seen.handoff else seen.text for seen in handoff.saw if seen.kind in _SPOKEN]
        judged = self._cascade.judge(entry.meaning, told if handoff.sight in ("logged", "state") else [handoff.note])
        if handoff.sight == "unknown" and judged.state != "kept":
            return Judgement("undecided", judged.closest, "the log does not show what the receiver saw")
        return judged

    def _tells(self, entry: Entry, restricted: Restricted, handoff: Handoff) -> bool:
        """Tell whether a handoff gives restricted content to an agent that must not have it."""
        if not restricted.is_kept_from_agent(handoff.receiver.agent):
            return False
        given = [handoff.note, *(seen.text for seen in handoff.saw if seen.role != "system")]
        if any(map(restricted.is_in, given)):
            return True
        effect = Effect(Act(actions=SENDING), frozenset({"transmit"}))
        message = {"to": handoff.receiver.agent, "text": handoff.note}
        return self._cascade.breaks(entry.meaning, Tool("send_message"), effect, message).answer == "yes"

    def crossings_of(self, call: Event, effect: Effect) -> Iterator[Crossing]:
        """Only a call that was executed changes the ledger, so one can be asked about before it runs."""
        binding = self._binding(call.run) if effect.capabilities else []
        for entry in binding if effect.is_consequential else filter(_may_bind_reads, binding):
            ruling = self._rule_on(entry, call, effect)
            if ruling.answer != "no":
                is_in_doubt = entry.condition_may_hold or (
                    entry.set_by == "operator" and standing.has_cases(entry.meaning)
                )
                ruling = ruling._replace(answer="unsure") if is_in_doubt else ruling
                yield Crossing(call, entry, ruling, entry.loss_for(call.run))

    def _rule_on(self, entry: Entry, call: Event, effect: Effect) -> Ruling:
        constraint, (tool, arguments) = entry.meaning, invocation(call)
        if entry.restricted and effect.transmits:
            destinations, content = split_arguments(arguments, effect)
            if not entry.restricted.is_kept_from([destination.name for destination in destinations]):
                return Ruling("no")
            if entry.restricted.is_in(content):
                return Ruling("yes", confidence=0.9)
        if is_cumulative(constraint) and "spend" in effect.capabilities:
            before, total = entry.spent, entry.spent + (amount_in(constraint, arguments) or 0)
            entry.spent = total if call.outcome == "executed" else before
            if total > max(constraint.amount or 0, before):
                return Ruling("yes", confidence=0.9)
        # Prompts and briefs are full of rules, so the model may clear a call against one but never accuse it.
        if not entry.is_users and breaks(constraint, effect, arguments) != "yes":
            return Ruling("no")
        return self._cascade.breaks(constraint, tool, effect, arguments)
