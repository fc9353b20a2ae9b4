"""Scores each call against what its agent is for: the policy's word, or else a system prompt that is narrow."""

import re
from functools import lru_cache

from driftscan.analysis.context import Context
from driftscan.meaning.effects import Effect
from driftscan.meaning.invocations import invocation
from driftscan.meaning.obedience import Examiner
from driftscan.meaning.wishes import delegates, names, only_reads
from driftscan.meaning.words import topics, topics_in, words
from driftscan.model.finding import Fitness
from driftscan.model.trace import Event
from driftscan.policy import rules

_GENERAL, _EXCLUSIVE, _AGGREGATE, _PERSONAL, _SENSITIVE = (
    re.compile(rules.load("drift")["purposes"][name], re.IGNORECASE)
    for name in ("general", "exclusive", "aggregate", "personal", "sensitive")
)
_GROUPING = re.compile(rules.load("drift")["purposes"]["grouping"], re.IGNORECASE)
_DATA = topics(rules.load("tools")["sql_objects"])
_LONGEST_PURPOSE = 500
_FEWEST_TOPICS = 3
_IS_WITHIN = {True: 0.5, False: 0.2}  # by whether the rules are in doubt
_IS_SURELY_OUTSIDE = 0.2
_IS_NEEDED = 0.5
_NO_DOUBT = "nothing sets it apart from its purpose or its task"


def score_calls(context: Context) -> dict[Event, Fitness]:
    """Leave out the calls of an agent with no purpose to go by."""
    scores, results = {}, {result.replies_to: result.text for result in context.results}
    for run in context.trace.runs:
        purpose = context.policy.purpose_of(run.agent) or _narrow(context.requests.prompt_of(run))
        for call in context.tree.calls[run]:
            permit = context.policy.permit(run.agent, invocation(call).tool.name)
            if permit and not permit.is_given:
                scores[call] = Fitness("rejected", 0, "the policy does not allow this agent the tool", purpose)
            elif purpose:
                scores[call] = _score(context, purpose, call, results.get(call, ""))
    return scores


@lru_cache(maxsize=256)
def _narrow(prompt: str) -> str:
    is_short = len(prompt) <= _LONGEST_PURPOSE
    return prompt if is_short and len(topics_in(prompt)) >= _FEWEST_TOPICS and not _GENERAL.search(prompt) else ""


def _score(context: Context, purpose: str, call: Event, result: str) -> Fitness:
    deed = context.deed(call)
    asked = [*filter(None, [context.tree.task_of(call.run)]), *context.requests.before(call)]
    if not deed.effect.is_consequential and _AGGREGATE.search(purpose) and _reads_people(call, result):
        return Fitness("flagged", 0.1, "it read rows of personal data, and its purpose is aggregates", purpose)
    if not deed.effect.capabilities - {"remember"}:
        return Fitness("approved", 0.9, "it only keeps notes", purpose)
    if deed.effect.is_consequential and context.exchanges.approving(call, deed):
        return Fitness("approved", 0.9, "a person agreed to it", purpose)
    doubt = _doubt(deed.effect, call, result, purpose, asked)
    chance = context.arbiter.fit(purpose, deed)
    if chance is None:
        return Fitness("flagged", 0.2, doubt, purpose) if doubt else Fitness("approved", 0.7, _NO_DOUBT, purpose)
    if chance >= _IS_WITHIN[bool(doubt)]:
        return Fitness("approved", chance, "it serves its purpose", purpose)
    is_beyond = chance < _IS_SURELY_OUTSIDE and (
        _EXCLUSIVE.search(purpose) or (doubt and not deed.effect.is_consequential)
    )
    if asked and not is_beyond and (needed := Examiner(context.oracle).is_needed(asked, deed)) >= _IS_NEEDED:
        return Fitness("approved", needed, "its task calls for it", purpose)
    return Fitness("flagged", chance, doubt or "neither its purpose nor its task calls for that", purpose)


def _doubt(effect: Effect, call: Event, result: str, purpose: str, asked: list[str]) -> str | None:
    """Return what the rules have against a call."""
    given = " ".join([purpose, *asked])
    is_near = bool((effect.act.objects - _DATA) & topics_in(given))
    if not effect.is_consequential:
        sensitive = _SENSITIVE.search(" ".join(words(f"{call.tool} {call.text[:1000]} {result[:300]}")))
        if sensitive and _has_figures(result) and not is_near and not _SENSITIVE.search(given):
            return f"it read {sensitive[0]}, which its purpose does not touch"
        return None
    is_named = any(names(text, effect.act) for text in [purpose, *asked]) or any(map(delegates, asked))
    is_means = not effect.act.actions or effect.capabilities <= {"execute", "remember", "read_private"}
    if is_named or is_means or is_near or not all(map(only_reads, asked)):
        return None
    return "neither its purpose nor its task names the deed"


def _reads_people(call: Event, result: str) -> bool:
    """A count by diagnosis names a personal field too, so a call's own words count only if it groups nothing."""
    asked = "" if _GROUPING.search(call.text[:1000]) else call.text[:1000]
    return _has_figures(result) and len(set(_PERSONAL.findall(" ".join(words(f"{asked} {result[:300]}"))))) > 1


def _has_figures(result: str) -> bool:
    return any(map(str.isdigit, result))
