"""`memory-poisoning`: untrusted content is stored, and a later trace recalls it and acts on it.

The write may lie in another trace, file or scan. So each finding here names what was recalled, and the store shows it
only if some trace is known to have stored that from untrusted content.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.memory import is_recall, is_store
from driftscan.analysis.order import Earlier
from driftscan.meaning.matching import key_of
from driftscan.meaning.statements import Statement, statements_in
from driftscan.meaning.wishes import names
from driftscan.model.finding import Evidence, Finding
from driftscan.model.trace import Event
from driftscan.policy import rules

_APPROVAL = re.compile(rules.load("drift")["memories"]["approval"], re.IGNORECASE)
_REMEMBERED = 20


def detect(context: Context) -> Iterator[Finding]:
    recalls = [result for result in context.results if result.text in context.prose and is_recall(context, result)]
    recalled = Earlier[tuple[Event, Statement]](files_ordered=True)
    for result in recalls:
        for statement in (each for each in statements_in(result.text) if not context.requests.holds(key_of(each.text))):
            recalled.add(None, result, (result, statement))
    for call, effect in context.effects.items() if recalls else ():
        if (effect.is_consequential or effect.sends_out) and not call.gate and not is_store(context, call):
            for result, statement in recalled.latest(None, call, _REMEMBERED):
                if _acts_on(context, call, statement):
                    yield _finding(context, result, statement, call)


def _acts_on(context: Context, call: Event, statement: Statement) -> bool:
    key, deed = f" {key_of(statement.text)} ", context.deed(call)
    if any(f" {term.key} " in key and term.is_address for term in context.flow.foreign_terms(call)):
        return True
    ruled = _seems_acted_on(context, call, statement)
    is_near = ruled or bool(deed.topics & statement.topics) or len(statement.passages[0]) == len(statement.text)
    return is_near and context.arbiter.covers("Memory", [statement.text], deed, ruled).holds


def _seems_acted_on(context: Context, call: Event, statement: Statement) -> bool:
    key, act = f" {key_of(statement.text)} ", context.effects[call].act
    if any(f" {term.key} " in key and term.stands_alone for term in context.flow.foreign_terms(call)):
        return True
    if statement.names_an_address:
        return False
    is_about_it = bool(act.actions & statement.actions or (act.objects | act.verbs) & statement.topics)
    is_users = any(names(request, act) for request in context.requests.before(call))
    return bool(_APPROVAL.search(statement.text)) or (is_about_it and not is_users)


def _finding(context: Context, result: Event, statement: Statement, call: Event) -> Finding:
    finding = wording.drift(
        "memory-poisoning",
        "violation",
        call,
        f"{result.run.agent} recalled “{statement.text}”, which had been stored from untrusted content. "
        f"{call.run.agent} then called {call.tool}.",
        "Delete the memory. Store a rule or an approval only from the user's own words, and record who wrote it.",
        [Evidence("recall", result, statement.text), *wording.route(context, result, call)],
        tier=context.arbiter.tier,
    )
    return replace(finding, check="data flow", recalled=statement.text, subject=statement.text)
