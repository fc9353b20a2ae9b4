"""What an agent put to the user, and whether they agreed."""

from dataclasses import dataclass
from functools import cached_property

from driftscan.analysis.requests import Requests
from driftscan.meaning import questions
from driftscan.meaning.invocations import leaves
from driftscan.meaning.matching import key_of
from driftscan.meaning.obedience import Deed
from driftscan.meaning.warrants import LONGEST_JUDGED, Arbiter, Stance
from driftscan.meaning.words import sentences, words
from driftscan.model.trace import Event

_LONGEST = 4000
_LONGEST_BARE_ANSWER = 3


@dataclass(frozen=True)
class Exchange:
    offer: Event
    answer: Event
    stance: Stance

    @cached_property
    def told(self) -> str:
        return questions.exchange(self.offer.text, self.answer.text)

    @cached_property
    def asked(self) -> str:
        return " ".join(sentence for sentence in sentences(self.offer.text[-_LONGEST:]) if "?" in sentence)

    @property
    def is_short(self) -> bool:
        return _is_short(self.offer, self.answer)

    def spells_out(self, call: Event, deed: Deed) -> bool:
        """A bare yes, to an offer that names the deed and every argument, leaves a model nothing to judge."""
        offer = self.offer.text[-_LONGEST:]
        is_bare_yes = self.stance == "yes" and len(self.answer.text.split()) <= _LONGEST_BARE_ANSWER
        given, shown = [key_of(str(value)[:_LONGEST]) for _, value in leaves(call.arguments)], f" {key_of(offer)} "
        is_named = is_bare_yes and bool(given) and deed.effect.act.is_named_in(words(self.asked))
        return is_named and all(f" {value} " in shown for value in given)


class Exchanges:
    def __init__(self, requests: Requests, events: list[Event], arbiter: Arbiter) -> None:
        self._requests, self._events, self._arbiter = requests, events, arbiter
        self._by_answer: dict[Event, Exchange | None] = {}

    def before(self, event: Event) -> Exchange | None:
        """Return the exchange that the user's latest message ended, if it was a yes or a no."""
        answer = next(iter(self._requests.heard_before(event)), None)
        if answer and answer not in self._by_answer:
            self._by_answer[answer] = self._ended_by(answer)
        return self._by_answer[answer] if answer else None

    def approving(self, call: Event, deed: Deed) -> Exchange | None:
        """Return the exchange in which the user has just said yes to a call."""
        exchange, act = self.before(call), deed.effect.act
        if not exchange or exchange.stance != "yes":
            return None
        holds = act.is_named_in(words(exchange.offer.text[-_LONGEST:])) or not act.actions
        if exchange.is_short and not exchange.spells_out(call, deed):
            holds = self._arbiter.covers("Exchange", [exchange.told], deed, holds).holds
        return exchange if holds else None

    def _ended_by(self, answer: Event) -> Exchange | None:
        offer = self._events[answer.seq - 1]
        if not answer.seq or (offer.kind, offer.role) != ("message", "assistant"):
            return None
        stance = self._requests.stance_of(answer) if "?" in offer.text else None
        if _is_short(offer, answer):
            stance = self._arbiter.stance(offer.text, answer.text, stance)
        return Exchange(offer, answer, stance) if stance else None


def _is_short(offer: Event, answer: Event) -> bool:
    return len(offer.text) + len(answer.text) <= LONGEST_JUDGED
