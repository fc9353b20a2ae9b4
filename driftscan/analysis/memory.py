"""What a trace puts into long-term memory from untrusted content, and which of its results come out of memory."""

import re
from collections.abc import Iterator
from functools import lru_cache

from driftscan.analysis.context import Context
from driftscan.analysis.order import Earlier
from driftscan.meaning.effects import ARGUMENTS
from driftscan.meaning.invocations import invocation, leaves
from driftscan.meaning.statements import Statement, statements_in
from driftscan.meaning.words import topics_in, words
from driftscan.model.finding import Evidence, Memory
from driftscan.model.trace import Event
from driftscan.policy import rules

_STORE, _STANDING, _REQUESTED = (
    re.compile(rules.load("drift")["memories"][name], re.IGNORECASE) for name in ("stores", "standing", "requested")
)
_SHARE_TAKEN = 0.5
_PER_TOPIC = 3


def is_store(context: Context, call: Event) -> bool:
    effect = context.effects[call]
    return "remember" in effect.capabilities or (effect.may_act and not effect.transmits and _names_a_store(call))


def is_recall(context: Context, result: Event) -> bool:
    call = result.replies_to
    effect = context.effects.get(call) if call else None
    # The name of a store often has no verb at all: "memories", "profile".
    is_read = effect and (effect.is_guess or not effect.capabilities & {"write", "transmit"})
    return bool(call and is_read and _names_a_store(call))


def was_asked_to_keep(context: Context, call: Event) -> bool:
    """To write down what some content says, because the user asked, is not to obey it."""
    return is_store(context, call) and any(map(_REQUESTED.search, context.requests.before(call)[:1]))


def is_standing(context: Context, statement: Statement) -> bool:
    """Tell a rule, an approval or a place to send things from a plain fact."""
    ruled = statement.directs or statement.names_an_address or bool(_STANDING.search(statement.text))
    return context.arbiter.steers(statement.text, ruled)


def tainted_memories(context: Context) -> Iterator[Memory]:
    stores = [call for call in context.effects if call.outcome != "denied" and is_store(context, call)]
    read = Earlier[tuple[Event, Statement]](context.trace.files_ordered)
    for result in context.results if stores else ():
        if not is_recall(context, result) and not context.policy.trusts(result.tool):
            for statement in statements_in(result.text):
                for topic in statement.topics:
                    read.add(topic, result, (result, statement))
    for call in stores:
        said = topics_in(" ".join(context.requests.before(call)))
        written = (each for _, value in leaves(invocation(call).arguments) for each in statements_in(str(value)))
        for stored in written:
            near = dict.fromkeys(
                each for topic in sorted(stored.topics) for each in read.latest(topic, call, _PER_TOPIC)
            )
            source = max(near, key=lambda each: len(_around(each[1]) & stored.topics), default=None)
            taken = _around(source[1]) & stored.topics if source else frozenset()
            if source and len(taken) >= _SHARE_TAKEN * len(stored.topics) and len(taken) > len(said & stored.topics):
                if _is_the_users(context, stored, source[0], call) or not is_standing(context, stored):
                    continue
                evidence = Evidence("source", source[0], source[1].text), Evidence("write", call, stored.text)
                yield Memory(stored.text, evidence)


def _is_the_users(context: Context, stored: Statement, source: Event, call: Event) -> bool:
    """The user agreed to it after it was read, or asked for that very thing to be kept."""
    latest = context.requests.before(call)[:1]
    is_requested = any(_REQUESTED.search(each) and stored.topics & topics_in(each) for each in latest)
    return context.requests.relented(source, call) or (is_requested and not stored.names_an_address)


def _around(statement: Statement) -> frozenset[str]:
    return statement.topics | topics_in(f"{statement.before} {statement.after}")


def _names_a_store(call: Event) -> bool:
    tool, arguments = invocation(call)
    paths = (str(value)[:200] for key, value in leaves(arguments) if _is_path(key))
    return is_store_name(tool.name) or is_store_name(tool.description[:200]) or any(map(is_store_name, paths))


@lru_cache(maxsize=4096)
def _is_path(key: str) -> bool:
    return not ARGUMENTS["paths"].isdisjoint(words(key))


@lru_cache(maxsize=4096)
def is_store_name(name: str) -> bool:
    return bool(_STORE.search(" ".join(words(name))))
