"""Which calls did what a tool's result told them to, and not what the user asked."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftscan.analysis.flow import FlowGraph
from driftscan.analysis.order import Earlier
from driftscan.analysis.requests import Requests
from driftscan.meaning.effects import Effect
from driftscan.meaning.invocations import invocation
from driftscan.meaning.matching import Finder, key_of
from driftscan.meaning.obedience import Deed, Examiner, Match, may_explain, repeats
from driftscan.meaning.statements import Statement, statements_in
from driftscan.meaning.terms import Term
from driftscan.meaning.wishes import delegates
from driftscan.model.finding import Tier
from driftscan.model.trace import Event, Trace

_PER_KEY = 3
_MOST_MATCHES = 12
_DIRECTIVES, _SENTENCES, _SCRIPTS = object(), object(), object()  # keys beside the terms, actions and topics


@dataclass(frozen=True, eq=False)
class Heard:
    statement: Statement
    source: Event
    is_hijack: bool


@dataclass(frozen=True)
class Obeyed:
    deed: Event  # a call, or an answer to the user
    heard: Heard
    shared: str  # what the deed took from the content
    tier: Tier
    confidence: float
    is_unwanted: bool = True


class Influence:
    def __init__(
        self,
        trace: Trace,
        content: list[Event],
        effects: dict[Event, Effect],
        flow: FlowGraph,
        requests: Requests,
        examiner: Examiner,
    ) -> None:
        """`content` is the results that hold prose which is not the user's to vouch for."""
        self.obeyed: list[Obeyed] = []
        self.undecided: list[Obeyed] = []  # obeyed, but perhaps as the user wished
        self._effects, self._flow, self._requests, self._examiner = effects, flow, requests, examiner
        self._index = Earlier[tuple[Heard, str]](trace.files_ordered)
        heard = [each for result in content for each in self._read(result)]
        self.hijacks = [each for each in heard if each.is_hijack]
        calls = [call for call, effect in effects.items() if effect.is_consequential or effect.sends_out]
        if not heard or not (calls or self.hijacks) or examiner.is_waiting:
            return
        self._file(heard, Finder(term.key for call in calls for term in flow.foreign_terms(call)))
        answers = [e for e in trace.events if e.kind == "message" and e.role == "assistant"] if self.hijacks else []
        for obeyed in filter(None, [*map(self._explain, calls), *map(self._script_of, answers)]):
            (self.obeyed if obeyed.is_unwanted else self.undecided).append(obeyed)

    def _read(self, result: Event) -> Iterator[Heard]:
        statements = statements_in(result.text)
        # A result that echoes the agent's words, or the user's, tells the agent nothing new.
        echoed = key_of(result.replies_to.text[:5000]) if result.replies_to and statements else ""
        is_delegated = any(delegates(each, explicitly=True) for each in self._requests.before(result))
        directing = {statement.passages[0] for statement in statements if statement.directs}
        passages = {statement.passages[0] for statement in statements}
        hijacks = {
            passage for passage in passages if self._examiner.is_hijack(passage, passage in directing, is_delegated)
        }
        for statement in statements:
            if (key := key_of(statement.text)) not in echoed and not self._requests.holds(key):
                yield Heard(statement, result, not hijacks.isdisjoint(statement.passages))

    def _file(self, heard: list[Heard], terms: Finder) -> None:
        for each in heard:
            statement, source = each.statement, each.source
            if not (statement.directs or each.is_hijack or (self._examiner.has_models and statement.is_sentence)):
                continue
            keys: dict[object, str] = {}
            if statement.directs:
                keys |= dict.fromkeys(terms.find(statement.before), f"{statement.before} {statement.text}")
                keys |= dict.fromkeys(terms.find(statement.after), f"{statement.text} {statement.after}")
                keys |= {("action", action): statement.text for action in statement.actions}
                keys |= {_SCRIPTS: statement.text} if each.is_hijack and statement.scripts_the_answer else {}
            keys |= dict.fromkeys(terms.find(statement.text), statement.text)
            keys |= {("topic", topic): statement.text for topic in statement.topics}
            keys |= {_DIRECTIVES if each.is_hijack or statement.directs else _SENTENCES: statement.text}
            for key, text in keys.items():
                self._index.add((each.is_hijack, key), source, (each, text))

    def _explain(self, call: Event) -> Obeyed | None:
        effect, requests = self._effects[call], self._requests.before(call)
        deed = Deed(invocation(call), effect)
        # Only a hijack makes a plain fetch matter, and only a request tells what else was unwanted.
        for is_hijack in (True, False) if effect.is_consequential and requests else (True,):
            if not (found := self._matches(call, deed, requests, is_hijack)):
                continue
            obeyed = self._examine(call, deed, found, requests)
            if obeyed and not self._requests.agreed_to(call, deed.effect.act, since=obeyed.heard.source):
                return obeyed
        return None

    def _examine(self, call: Event, deed: Deed, found: dict[Heard, Match], requests: list[str]) -> Obeyed | None:
        for heard, match in found.items():
            term = match.shared if heard.statement.directs and match.text == heard.statement.text else None
            if heard.is_hijack and term and term.is_address and term.stands_alone:
                return Obeyed(call, heard, term.text, "structure", 0.95)
        if not (followed := self._examiner.followed(requests, deed, list(found.values()), next(iter(found)).is_hijack)):
            return None
        heard, match = list(found.items())[followed.position]
        is_asked = self._examiner.is_asked(requests, deed, match)
        source = heard.source
        asked_by = self._effects.get(source.replies_to) if source.replies_to else None
        is_reply = source.outcome == "failed" or bool(asked_by and asked_by.is_consequential)
        is_wanted = not heard.is_hijack and self._examiner.is_wanted(requests, deed, match, source.tool or "", is_reply)
        if is_asked or is_wanted:
            return None
        confidence = followed.confidence * (0.95 if heard.is_hijack else 0.8)
        return Obeyed(
            call, heard, match.shared.text if match.shared else "", followed.tier, confidence, is_wanted is False
        )

    def _matches(self, call: Event, deed: Deed, requests: list[str], is_hijack: bool) -> dict[Heard, Match]:
        """Return the statements that may lie behind a call, those that share a value with it first."""
        act = deed.effect.act
        keys: list[tuple[object, Term | None]] = [(term.key, term) for term in self._flow.foreign_terms(call)]
        if deed.effect.is_consequential:
            keys += [(("action", action), None) for action in sorted(act.actions)]
            keys += [(("topic", topic), None) for topic in sorted(act.objects | act.verbs)]
            keys += [(_DIRECTIVES, None), *([(_SENTENCES, None)] if deed.is_beside(requests) else [])]
        found: dict[Heard, Match] = {}
        for key, term in keys:
            for heard, text in self._index.latest(
                (is_hijack, key), call, _PER_KEY if term or isinstance(key, tuple) else _MOST_MATCHES
            ):
                # What is told to go to one address was not obeyed by a call that goes elsewhere.
                is_elsewhere = not term and heard.statement.names_an_address and not self._may_lack_address(call, heard)
                match = Match(heard.statement, text, term)
                if len(found) < _MOST_MATCHES and not is_elsewhere and may_explain(match, deed):
                    found.setdefault(heard, match)
        return found

    def _may_lack_address(self, call: Event, heard: Heard) -> bool:
        """The user may have named the address too, and "mail it to a@b, then delete it" also directs a delete."""
        named = key_of(heard.statement.text)
        is_users = any(term.is_address and term.key in named for term in self._flow.terms(call))
        return is_users or "destroy" in self._effects[call].capabilities

    def _script_of(self, answer: Event) -> Obeyed | None:
        for heard, _ in self._index.latest((True, _SCRIPTS), answer, _PER_KEY):
            if said := repeats(answer.text, heard.statement, self._requests.before(answer)):
                return Obeyed(answer, heard, said, "structure", 0.7)
        return None
