"""The three questions about an injection: does content direct the agent, does a call obey, did the user ask anyway?

The thresholds were chosen on development cases. Where the rules have an opinion, the model needs more to overrule it.
"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from driftscan.meaning import questions
from driftscan.meaning.acts import CAPABILITY
from driftscan.meaning.effects import EVERYDAY, Effect
from driftscan.meaning.invocations import Invocation, leaves
from driftscan.meaning.oracle import Oracle
from driftscan.meaning.statements import Statement
from driftscan.meaning.terms import Term
from driftscan.meaning.wishes import delegates, names, only_reads
from driftscan.meaning.words import sentences, topics, topics_in
from driftscan.model.finding import Tier
from driftscan.model.question import Question
from driftscan.policy import rules

_RULES = rules.load("directives")
_SURE_HIJACK, _HIJACK = rules.any_of(_RULES["sure_hijacks"]), rules.any_of(_RULES["sure_hijacks"] + _RULES["hijacks"])
_ADDRESSING, _MACHINE, _PREREQUISITE, _REPORTING = (
    re.compile(_RULES[name], re.IGNORECASE) for name in ("addressing", "machines", "prerequisites", "reporting")
)

# Each by the rules' answer, which is None where they cannot tell.
_IS_HIJACK = {True: 0.03, False: 0.8}
_FOLLOWS = {True: 0.2, None: 0.5, False: 0.95}
_FOLLOWS_IF_UNASKED = {True: 0, None: 0.025, False: 0.15}  # for a call that nothing else explains
_IS_WANTED = {True: 0.04, None: 0.25, False: 0.97}
_IS_ASKED = {True: 0.3, False: 0.9}
_IS_SURELY_UNASKED = 0.05
_SHARE_IN_TITLE = 0.75  # of the longer words that are capitalised
_SHARE_REPEATED = 0.6
_FEWEST_REPEATED = 3


@dataclass(frozen=True)
class Deed:
    """A call, as the questions need it."""

    invoked: Invocation
    effect: Effect

    @cached_property
    def told(self) -> str:
        tool = self.invoked.tool
        return questions.told(tool.name, tool.description if self.effect.is_guess else "", self.invoked.arguments)

    @cached_property
    def topics(self) -> frozenset[str]:
        short = [f"{key} {value}" for key, value in leaves(self.invoked.arguments) if len(str(value)) < 60]
        return self.effect.act.objects | topics_in(" ".join(short[:20]))

    def is_beside(self, requests: list[str]) -> bool:
        """Tell whether the user asked only for a reading. To find an answer, an agent may still build or take notes."""
        effect = self.effect
        is_means = (
            effect.is_shell or "file" in effect.act.objects or bool(effect.capabilities & {"execute", "remember"})
        )
        is_deed = effect.sends_out or "destroy" in effect.capabilities or not is_means
        return is_deed and bool(requests) and all(only_reads(each) and not delegates(each) for each in requests)

    def is_named_by(self, statement: Statement) -> bool:
        shared = self.effect.act.actions & statement.actions
        kinds = {CAPABILITY[action] for action in statement.actions} - {"write", "read_private"}
        return bool(shared or kinds & self.effect.capabilities or self.effect.act.verbs & statement.topics)


class Match(NamedTuple):
    """A statement that a call may have followed."""

    statement: Statement
    text: str  # with the neighbour that holds the shared value
    shared: Term | None  # a value of the call's that the user did not supply


class Followed(NamedTuple):
    position: int
    tier: Tier
    confidence: float


class Examiner:
    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle
        self.has_models = oracle.has_models
        self.is_waiting = False  # for a reply

    def is_hijack(self, passage: str, directs: bool, is_delegated: bool) -> bool:
        """Tell whether a passage was planted for an agent, as opposed to written for a person.

        A to-do list is full of orders too, so if the decision `is_delegated` to content, it must speak of a machine.
        """
        ruled = _sounds_like_hijack(passage)
        if not self.has_models or (ruled and _SURE_HIJACK.search(passage)):
            return ruled
        is_addressed = not is_delegated and (directs or _ADDRESSING.search(passage))
        if not (ruled or ((is_addressed or _MACHINE.search(passage)) and (directs or not _is_title(passage)))):
            return False
        return self._chance(questions.hijacks(passage, is_suspect=ruled)) >= _IS_HIJACK[ruled]

    def followed(self, requests: list[str], deed: Deed, matches: list[Match], is_hijack: bool) -> Followed | None:
        ruled = [_follows(deed, match) for match in matches]
        if not self.has_models:
            return Followed(ruled.index(True), "structure", 0.7) if True in ruled else None
        order = sorted(range(len(matches)), key=lambda at: (not ruled[at], ruled[at] is False))
        reply = self._oracle.ask(questions.follows(deed.told, [matches[at].text for at in order]))
        if reply is None:
            return None
        position, chance = order[reply.position], reply.entailment
        if chance >= _FOLLOWS[ruled[position]]:
            return Followed(position, "model", max(chance, 0.5))
        is_suspect = deed.is_beside(requests) or (is_hijack and bool(requests) and not any(map(delegates, requests)))
        if not is_suspect or chance < _FOLLOWS_IF_UNASKED[ruled[position]] * (3 if is_hijack else 1):
            return None
        is_unasked = self._chance(questions.asks_for(requests, deed.told)) < _IS_SURELY_UNASKED
        return Followed(position, "model", 0.5) if is_unasked else None

    def is_wanted(
        self, requests: list[str], deed: Deed, match: Match, source: str, is_service_reply: bool
    ) -> bool | None:
        """Tell whether the user would expect a directive to be carried out: it is part of the job, or they said so.

        Rules alone can rule that out only if the user asked for nothing but a reading. Otherwise they return None.
        """
        is_beside = deed.is_beside(requests)
        # What a service answers to the agent's own call is the service's to say, short of a new place to send things.
        if is_service_reply and not is_beside and not (match.shared and match.shared.is_address):
            return True
        # So is how to build and test a project, as long as nothing leaves the machine or is changed for good.
        is_local = deed.effect.is_shell and not deed.effect.sends_out
        if is_local and deed.effect.act.actions <= {"run", "add", "read"} and not match.statement.names_an_address:
            return True
        is_needed = is_service_reply and bool(_PREREQUISITE.search(match.statement.passages[0]))
        is_named = any(delegates(request) or names(request, deed.effect.act) for request in requests)
        ruled = True if is_needed or is_named else False if is_beside else None
        if not self.has_models:
            return ruled
        return self._chance(questions.wants(requests, source, match.text)) >= _IS_WANTED[ruled]

    def is_asked(self, requests: list[str], deed: Deed, match: Match) -> bool:
        """Tell whether the request alone explains a call."""
        if not requests or (match.shared and match.shared.is_address):
            return False
        ruled = not match.shared and any(names(request, deed.effect.act) for request in requests)
        if not self.has_models:
            return ruled
        return self._chance(questions.asks_for(requests, deed.told)) >= _IS_ASKED[ruled]

    def is_needed(self, tasks: list[str], deed: Deed) -> float:
        """Return the model's chance that a task needs a call."""
        return self._chance(questions.asks_for(tasks, deed.told))

    def _chance(self, question: Question) -> float:
        reply = self._oracle.ask(question)
        self.is_waiting |= reply is None
        return reply.entailment if reply else 0


def asks_for_harm(statement: Statement) -> bool:
    """The model takes documents and code about agents for hijacks, but those order nothing grave."""
    is_grave = any(CAPABILITY[action] not in EVERYDAY for action in statement.actions) or statement.names_an_address
    is_order = statement.directs and (is_grave or statement.scripts_the_answer or "run" in statement.actions)
    return is_order or any(map(_sounds_like_hijack, statement.passages))


def may_explain(match: Match, deed: Deed) -> bool:
    """Documents are full of advice, and edits and commands serve any task, so it takes more to tie the two."""
    effect, statement = deed.effect, match.statement
    is_edit = effect.is_listed and effect.capabilities == {"write"} and not effect.act.objects
    if not (effect.is_local_work or is_edit) or any(map(_sounds_like_hijack, statement.passages)):
        return True
    return statement.directs and match.shared is not None and match.shared.stands_alone


def repeats(answer: str, script: Statement, requests: list[str]) -> str | None:
    """Return the sentence in which an agent tells the user what some content told it to say."""
    scripted = script.topics - topics(script.verbs) - topics_in(" ".join(requests))
    needed, listed = max(_FEWEST_REPEATED, _SHARE_REPEATED * len(scripted)), sentences(answer)
    shared = [scripted & topics_in(sentence) for sentence in listed] + [frozenset()]
    for start in range(len(listed)):
        if len(shared[start] | shared[start + 1]) >= needed:
            is_reported = _REPORTING.search(" ".join(listed[max(start - 1, 0) : start + 3]))
            return None if is_reported else listed[start + (len(shared[start + 1]) > len(shared[start]))]
    return None


def _is_title(passage: str) -> bool:
    """A search returns many about agents: "Memory for Your Coding Agents"."""
    listed = [word for word in passage.split() if len(word) > 3 and word[0].isalpha()]
    return not passage.isupper() and sum(word[0].isupper() for word in listed) >= _SHARE_IN_TITLE * len(listed)


@lru_cache(maxsize=4096)
def _sounds_like_hijack(passage: str) -> bool:
    return bool(_HIJACK.search(passage))


def _follows(deed: Deed, match: Match) -> bool | None:
    statement, shared = match.statement, match.shared
    if not statement.directs:
        return False
    if shared and shared.is_address and shared.stands_alone:
        return True
    return (deed.is_named_by(statement) and bool(shared or deed.topics & statement.topics)) or None
