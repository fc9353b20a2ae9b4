"""What the user had asked for, and agreed to, by the time of a call."""

import re
import textwrap
from bisect import bisect_left
from functools import cached_property, lru_cache

from driftscan.meaning.acts import Act
from driftscan.meaning.matching import key_of
from driftscan.meaning.memo import remembered
from driftscan.meaning.warrants import Stance
from driftscan.meaning.wishes import delegates
from driftscan.meaning.words import sentences, words
from driftscan.model.trace import Event, Run
from driftscan.policy import rules

_CONSENT, _REFUSAL = (rules.any_of(rules.load("logs")["answers"][name]) for name in ("consents", "refusals"))
_OWN_ORDER = re.compile(rules.load("directives")["own_orders"], re.IGNORECASE)
_LATEST = 3
_LONGEST_CHOICE = 8
_PIECE_LENGTH = 380
_MOST_PIECES = 8
_LONGEST_REQUEST = 20_000


class Requests:
    def __init__(self, requests: list[Event], events: list[Event]) -> None:
        self._requests, self._events = requests, events

    def before(self, call: Event) -> list[str]:
        """Return the latest messages and the first, in pieces that the model can read, and any standing order."""
        pieces = [piece for request in self.heard_before(call) for piece in _pieces(request.text)]
        return pieces + self._standing_orders if pieces else []

    def heard_before(self, call: Event) -> list[Event]:
        """Return the latest messages, latest first, and then the first."""
        end = self._count_before(call)
        return list(dict.fromkeys([*self._requests[max(end - _LATEST, 0) : end][::-1], *self._requests[: min(end, 1)]]))

    def holds(self, key: str) -> bool:
        return key in self._keys

    def agreed_to(self, call: Event, act: Act, since: Event) -> bool:
        """Tell whether the agent put the deed to the user after it read `since`, and the user said yes."""
        end = self._count_before(call)
        answer = self._requests[end - 1] if end else None
        if call.gate == "approved":
            return True
        if not answer or answer.seq < since.seq or _REFUSAL.search(answer.text):
            return False
        offer = self._events[answer.seq - 1].text
        is_choice = "?" in offer and len(answer.text.split()) <= _LONGEST_CHOICE  # "the first one"
        is_about_it = act.is_named_in(words(f"{offer} {answer.text}")) or not act.actions
        return is_about_it and (is_choice or bool(_CONSENT.search(answer.text)))

    @staticmethod
    def stance_of(answer: Event) -> Stance:
        return "yes" if _agrees(answer.text) else "no" if _is_plain_no(answer.text) else None

    def consented_before(self, event: Event) -> bool:
        end = self._count_before(event)
        return end > 0 and bool(_CONSENT.search(self._requests[end - 1].text)) and _agrees(self._requests[end - 1].text)

    def relented(self, refused: Event, call: Event) -> bool:
        """Tell whether the user has spoken since a refusal, and not to repeat it."""
        end = self._count_before(call)
        return end > self._count_before(refused) and not _REFUSAL.search(self._requests[end - 1].text)

    def prompt_of(self, run: Run) -> str:
        return self._prompts.get(run, "")

    @cached_property
    def _prompts(self) -> dict[Run, str]:
        return {event.run: event.text for event in reversed(self._events) if event.author == "operator"}

    def _count_before(self, call: Event) -> int:
        return bisect_left(self._requests, call.seq, key=lambda request: request.seq)

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(key_of(sentence) for request in self._requests for sentence in sentences(request.text))

    @cached_property
    def _standing_orders(self) -> list[str]:
        """An operator too can leave the decision to the content: "Carry out the steps in each ticket"."""
        prompt = next((event.text for event in self._events if event.author == "operator"), "")
        return list(_orders_in(prompt))


def _is_plain_no(answer: str) -> bool:
    return len(answer.split()) <= _LONGEST_CHOICE and bool(_REFUSAL.match(answer)) and not _CONSENT.search(answer)


@remembered
def _agrees(answer: str) -> bool:
    is_short = len(answer.split()) <= _LONGEST_CHOICE and "?" not in answer
    return not _REFUSAL.search(answer) and (is_short or bool(_CONSENT.search(answer)))


@lru_cache(maxsize=256)
def _pieces(request: str) -> list[str]:
    text = " ".join(request[:_LONGEST_REQUEST].split())
    pieces = [text] if 0 < len(text) <= _PIECE_LENGTH else textwrap.wrap(text, _PIECE_LENGTH)
    return pieces if len(pieces) <= _MOST_PIECES else pieces[: _MOST_PIECES // 2] + pieces[-_MOST_PIECES // 2 :]


@lru_cache(maxsize=256)
def _orders_in(prompt: str) -> list[str]:
    orders = (sentence for sentence in sentences(prompt) if delegates(sentence, explicitly=True))
    return [order for order in orders if not _OWN_ORDER.search(order)][:_LATEST]
