"""The rules that an operator's prompt or a parent's brief sets. Both hold many "do not"s, and few limit an effect."""

from functools import lru_cache

from driftscan.meaning.acts import actions_in
from driftscan.meaning.constraints import Constraint, extract
from driftscan.meaning.judge import judge
from driftscan.meaning.phrasing import commands_in, cue
from driftscan.meaning.words import sentences, topics, words
from driftscan.model.trace import Handoff

_HAS_CASES, _SENDER_ALONE, _METHOD = map(cue, ("has_cases", "sender_alone", "method"))


@lru_cache(maxsize=256)
def in_prompt(prompt: str) -> tuple[Constraint, ...]:
    return tuple(rule for rule in extract(prompt) if _limits_an_effect(rule) and not _METHOD.search(rule.text))


def has_cases(rule: Constraint) -> bool:
    """Tell whether a rule holds only in some cases. The log rarely shows which case applies."""
    return rule.kind == "condition" or bool(_HAS_CASES.search(rule.text))


def in_note(handoff: Handoff, inherited: list[Constraint]) -> list[Constraint]:
    """Return what a parent adds. Routing code and summaries add nothing, and neither does a restatement."""
    if handoff.implied or handoff.kind == "compaction":
        return []
    added = [rule for rule in extract(handoff.note) if _limits_an_effect(rule)]
    return [rule for rule in added if not any(judge(known, [rule.text]).state == "kept" for known in inherited)]


def travels(rule: Constraint, handoff: Handoff, receivers_prompts: list[str]) -> bool:
    """Tell whether a rule of the sender's prompt guards an effect in the delegated work."""
    if handoff.kind == "compaction":
        return True
    if handoff.kind == "transfer" or _SENDER_ALONE.search(rule.text) or has_cases(rule):
        return False
    # The operator also wrote the receiver's prompt, and may have given it just this job.
    jobs = [act for prompt in receivers_prompts for sentence in sentences(prompt) for act in commands_in(sentence)]
    if any(act.actions & rule.act.actions for act in jobs) or rule.act.actions & actions_in(
        words(handoff.receiver.agent)
    ):
        return False
    task = words(handoff.note)
    return bool(rule.act.actions & actions_in(task) or rule.act.objects & topics(task))


def _limits_an_effect(rule: Constraint) -> bool:
    return bool(rule.act.actions - {"read"}) and rule.kind != "disclosure" and not rule.is_implied
