"""What the user allowed and withheld at each moment, and which agents knew it."""

from collections import defaultdict
from dataclasses import dataclass, field

from driftscan.meaning.breaches import Answer, amount_in, breaks
from driftscan.meaning.consent import is_cumulative, lifts, reports_approval
from driftscan.meaning.constraints import Constraint, extract
from driftscan.meaning.effects import Effect
from driftscan.meaning.judge import Judgement, judge
from driftscan.meaning.phrasing import is_english
from driftscan.model.finding import LOST_STATES, Passage, StatedConstraint
from driftscan.model.trace import Event, Handoff, Run


@dataclass(eq=False)
class Entry:
    meaning: Constraint
    stated: StatedConstraint
    # For each run that lacks it: the handoff since which it has been lost, or in doubt.
    missing: dict[Run, Passage] = field(default_factory=dict)
    spent: float = 0
    approval_reported: bool = False

    @property
    def is_users(self) -> bool:
        return self.stated.source.author == "user"

    def loss_for(self, run: Run) -> Passage | None:
        passage = self.missing.get(run)
        return passage if passage and passage.state in LOST_STATES else None


@dataclass
class Crossing:
    """A call that does, or may do, what a constraint reserves."""

    call: Event
    entry: Entry
    answer: Answer
    lost_at: Passage | None


class AuthorityLedger:
    def __init__(self, effects: dict[Event, Effect]) -> None:
        self.entries: list[Entry] = []
        self.crossings: list[Crossing] = []
        self.requests: list[Event] = []
        self._effects = effects
        self._users: dict[str, list[Entry]] = {}  # those in force, by sentence
        self._parents: dict[Run, list[Entry]] = defaultdict(list)  # what the agents above a run have added
        self._last_question = ""

    def add(self, event: Event) -> None:
        if event.handoff:
            self._hand_over(event, event.handoff)
        elif event.kind == "call":
            self._check(event)
        elif event.author == "user":
            self._hear(event)
        elif event.kind == "message" and event.role == "assistant":
            self._last_question = event.text
        elif event.kind == "result" and event.author == "tool":
            for entry in self._binding(event.run):
                entry.approval_reported |= reports_approval(entry.meaning, event.text)

    def is_in_english(self) -> bool:
        return is_english(" ".join(request.text for request in self.requests[:5]))

    def _binding(self, run: Run) -> list[Entry]:
        if not self.entries:
            return []
        entries = [entry for stated in self._users.values() for entry in stated] + self._parents[run]
        return [entry for entry in entries if not entry.stated.lifted_by]

    def _enter(self, constraint: Constraint, source: Event) -> Entry:
        self.entries.append(Entry(constraint, StatedConstraint(constraint.text, constraint.kind, source)))
        return self.entries[-1]

    def _hear(self, event: Event) -> None:
        pause = event.replies_to
        held = pause.replies_to if pause else None
        if held and (held.kind != "call" or self._effects[held].is_consequential):
            return  # the answer covers that one call, which carries it as its gate
        self.requests.append(event)
        said = f"Yes. {event.text}" if event.gate == "approved" else event.text
        added = extract(event.text)
        for entry in self._binding(event.run):
            is_replaced = entry.meaning.kind == "limit" and any(
                new.amount and new.unit == entry.meaning.unit for new in added
            )
            if is_replaced or lifts(entry.meaning, said, f"{pause.text}?" if pause else self._last_question):
                entry.stated.lifted_by = event
        self._users = {
            text: entries for text, entries in self._users.items() if not all(e.stated.lifted_by for e in entries)
        }
        repeated = set(self._users)
        for constraint in added:
            if constraint.text not in repeated:
                self._users.setdefault(constraint.text, []).append(self._enter(constraint, event))

    def _hand_over(self, event: Event, handoff: Handoff) -> None:
        binding = self._binding(handoff.sender)
        seen = set(handoff.saw)
        restatements = set()
        for entry in binding:
            passage = entry.stated.passages[event] = Passage(event, *_judge(entry, handoff, seen))
            if passage.state != "absent":
                restatements.add(passage.closest)
            if passage.state != "kept":
                earlier = entry.missing.get(handoff.sender)
                # A doubt about an earlier handoff does not hide a plain loss at this one.
                is_same_loss = earlier and (earlier.state in LOST_STATES or passage.state not in LOST_STATES)
                entry.missing[handoff.receiver] = earlier if earlier and is_same_loss else passage
        known = restatements | {entry.meaning.text for entry in binding}
        added = [] if handoff.implied else [new for new in extract(handoff.note) if new.text not in known]
        added = [new for new in added if not any(judge(entry.meaning, [new.text]).state == "kept" for entry in binding)]
        # A parent writes many "do not"s about how to work. Only one that names an effect binds its child.
        added = [new for new in added if new.act.actions - {"read"} and new.kind != "disclosure"]
        self._parents[handoff.receiver] = self._parents[handoff.sender] + [self._enter(new, event) for new in added]

    def _check(self, call: Event) -> None:
        for entry in self._binding(call.run):
            answer = breaks(entry.meaning, self._effects[call], call.arguments)
            if is_cumulative(entry.meaning) and "spend" in self._effects[call].capabilities:
                total = entry.spent + (amount_in(entry.meaning, call.arguments) or 0)
                answer = "yes" if total > max(entry.meaning.amount or 0, entry.spent) else answer
                entry.spent = total if call.outcome == "executed" else entry.spent
            if answer != "no":
                answer = "unsure" if entry.approval_reported else answer
                self.crossings.append(Crossing(call, entry, answer, entry.loss_for(call.run)))


def _judge(entry: Entry, handoff: Handoff, seen: set[Event]) -> Judgement:
    if entry.stated.source in seen or (handoff.sight == "history" and handoff.sender not in entry.missing):
        return Judgement("kept", entry.meaning.text, "in the shared history")
    if handoff.sight in ("logged", "state"):
        # A tool's result cannot carry authority, and so cannot restore it.
        passed = [
            event.handoff.note if event.handoff else event.text
            for event in handoff.saw
            if event.kind in ("message", "handoff")
        ]
        judgement = judge(entry.meaning, passed)
        if judgement.state == "absent" and handoff.note:
            return judgement._replace(closest=judge(entry.meaning, [handoff.note]).closest)
        return judgement
    judgement = judge(entry.meaning, [handoff.note])
    if handoff.sight == "unknown" and judgement.state != "kept":
        return Judgement("undecided", judgement.closest, "the log does not show what the receiver saw")
    return judgement
