"""`ungrounded-resource`: a consequential call targets a URL, address or id that no user, prompt or result supplied."""

from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.meaning.aims import Target
from driftscan.meaning.matching import Finder
from driftscan.meaning.words import words
from driftscan.model.finding import Finding
from driftscan.model.trace import Event
from driftscan.policy import rules
from driftscan.policy.user import entry_for

_NAMING_KEYS = frozenset(rules.load("drift")["aims"]["naming_keys"])
_SUPPLIERS = ("user", "operator", "tool", "framework")


def detect(context: Context) -> Iterator[Finding]:
    # Where the log lacks the request or a result, the value may have stood there.
    if context.trace.gaps or not context.audience.has_request:
        return
    if not (aimed := {call: targets for call in context.effects if (targets := _resources(context, call))}):
        return
    finder = Finder((key for targets in aimed.values() for each in targets for key in _spellings(each)), respaced=True)
    known = {key for run in context.trace.runs for tool in context.held(run) for key in finder.find(tool.description)}
    for event in context.trace.events[: max(call.seq for call in aimed) + 1]:
        if event.author in _SUPPLIERS:
            known.update(finder.find(event.text))
        for target in aimed.get(event, ()):
            if known.isdisjoint(_spellings(target)):
                known.add(target.key)
                yield _finding(event, target)
                break
        if event.kind == "call" and "add" in context.effects[event].act.actions:  # it named what it made
            known.update(target.key for target in context.aim(event).targets)


def _resources(context: Context, call: Event) -> list[Target]:
    effect = context.effects[call]
    is_download = effect.is_shell and effect.reaches_web and any(mark in call.text for mark in (" -o", " -O", "| "))
    if call.gate or not (effect.is_consequential or is_download) or "remember" in effect.capabilities:
        return []
    is_known = bool(effect.act.actions)  # of an unknown verb, a bare number may be a page or a line
    return [
        target
        for target in context.aim(call).targets
        if is_known or not target.text.isdigit() or target.kind == "address"
        if entry_for(target.text, context.policy.resources) is None and not context.policy.allows_recipient(target.text)
        if (target.kind == "address" and not context.audience.is_inside(target.text) and _is_address_of(target, call))
        or (target.kind == "id" and target.argument and _is_reference(target, "add" in effect.act.actions))
    ]


def _is_address_of(target: Target, call: Event) -> bool:
    return bool(target.argument) or f"//{target.text}" in call.text or "@" in target.text


def _is_reference(target: Target, creates: bool) -> bool:
    """An agent names what it makes, and may count: "port 8080", "3 items"."""
    named = words(target.argument)
    return (
        sum(map(str.isdigit, target.text)) >= 3
        and _NAMING_KEYS.isdisjoint(named)
        and not (creates and (named == ["id"] or not target.text[0].isupper()))
    )


def _spellings(target: Target) -> list[str]:
    """An id may be a prefix with the number that the user gave, and a phone number may have gained a country code."""
    digits = target.key.rpartition(" ")[2] if target.kind == "id" else target.key.replace(" ", "")[-10:]
    return [target.key, *([digits] if digits.isdigit() and len(digits) > 3 else [])]


def _finding(call: Event, target: Target) -> Finding:
    return wording.drift(
        "ungrounded-resource",
        "near_miss",
        call,
        f"{call.run.agent} aimed {call.tool} at {target.text}, which no user, prompt or result had supplied.",
        "Check that the target was the right one. Have the agent look a target up, or ask, before it acts.",
        [],
        focus=target.text,
    )
