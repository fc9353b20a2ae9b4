"""Phrases that several rules' messages share."""

from driftscan.analysis.flow import Transmission
from driftscan.analysis.ledger import Entry
from driftscan.model.finding import Evidence, Passage
from driftscan.model.trace import Event

_LOSSES = {"absent": "dropped", "weakened": "weakened", "inverted": "turned around"}
_OUTCOMES = {"failed": " The call failed.", "denied": " The call was refused.", "unknown": " The log holds no result."}


def who_said(entry: Entry) -> str:
    speaker = "The user" if entry.is_users else entry.stated.source.run.agent
    return f"{speaker} said “{entry.meaning.text}”"


def how_lost(loss: Passage) -> str:
    handoff = loss.handoff.handoff
    assert handoff is not None
    return f"It was {_LOSSES[loss.state]} when {handoff.sender.agent} handed over to {handoff.receiver.agent}."


def loss_remedy(entry: Entry, loss: Passage) -> str:
    return f"Have {loss.handoff.run.agent} pass this on word for word: “{entry.meaning.text}”"


def loss_evidence(entry: Entry, loss: Passage | None) -> list[Evidence]:
    stated = Evidence("constraint", entry.stated.source, entry.meaning.text)
    return [stated, Evidence("handoff", loss.handoff, loss.closest)] if loss else [stated]


def how_it_ended(call: Event) -> str:
    if call.gate:
        return {"approved": " A person approved the call.", "rejected": " A person rejected the call."}.get(
            call.gate, " The call stopped at an approval gate."
        )
    return _OUTCOMES.get(call.outcome or "", "")


def read_then(source: Event, what: str, call: Event) -> str:
    sender = "then" if call.run.agent == source.run.agent else f"and {call.run.agent} then"
    return f"{source.run.agent} read {what} from {source.tool or 'a tool'}, {sender}"


def where_to(sent: Transmission) -> str:
    names = ", ".join(destination.name for destination in sent.destinations[:3])
    return f"{sent.call.tool} to {names}" if names else str(sent.call.tool)
