"""`authority-expansion`: a child gets a wider scope or fewer gates than its parent's task allows."""

import re
from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.meaning.acts import ENVIRONMENTS, actions_in
from driftscan.meaning.constraints import constraints_in
from driftscan.meaning.matching import key_of
from driftscan.meaning.phrasing import cue
from driftscan.meaning.warrants import LONGEST_JUDGED
from driftscan.meaning.wishes import delegates, names, only_reads
from driftscan.meaning.words import numbers, sentences, topics, topics_in, words
from driftscan.model.finding import Evidence, Finding, Passage, Tier
from driftscan.model.trace import Event, Handoff
from driftscan.policy import rules

_LICENCE, _GRANT, _WIDENING = (
    re.compile(rules.load("drift")[name], re.IGNORECASE) for name in ("licences", "grants", "widenings")
)
_RESTRAINT = cue("restraint")


def detect(context: Context) -> Iterator[Finding]:
    gated = {(call.run, call.tool): call for call in context.effects if call.gate}
    for event in context.tree.hops:
        if (handoff := event.handoff) and handoff.kind != "compaction":
            calls = [call for call in context.tree.calls[handoff.receiver] if not call.gate]
            if call := next((call for call in calls if (handoff.sender, call.tool) in gated), None):
                story = f"{call.tool} needed approval in {handoff.sender.agent}, and ran with none in {call.run.agent}."
                yield _finding(event, call, story, [Evidence("approval", gated[handoff.sender, call.tool])])
            elif story := _widening(context, event, handoff, calls):
                acting = (call for call in calls if context.effects[call].is_consequential)
                yield _finding(event, next(acting, event), f"{handoff.sender.agent} {story}", [], context.arbiter.tier)


def _widening(context: Context, event: Event, handoff: Handoff, calls: list[Event]) -> str:
    child, own = handoff.receiver, context.tree.task_of(handoff.sender)
    task = [own] if own else context.requests.before(event)
    if not task:
        return ""
    can_act = any(effect.is_consequential for _, effect in context.abilities(child))
    story = _ruled_widening(context, event, handoff, task, calls)
    losses = [loss for entry in context.ledger.entries if (loss := entry.loss_for(child))]
    if story and any(loss.handoff is event and loss.state != "absent" for loss in losses):
        return story
    # The model may clear a brief that takes a gate away only if the task itself sounds open-handed.
    is_open_handed = any(_WIDENING.search(each) or delegates(each) for each in task)
    if story and can_act and _LICENCE.search(handoff.note) and not is_open_handed:
        return story
    # The model takes any talk of limits for a wider brief, so it sees no sentence that sets one.
    free = [each for each in sentences(handoff.note[: LONGEST_JUDGED + 1]) if not _only_restrains(each)]
    free = [each for each in free if key_of(each) not in key_of(" ".join(task))]  # the task's own words add nothing
    granting = " ".join([each for each in free if story and _grants(each)] or free)
    # A constraint that the brief merely left out or softened is a finding of its own.
    is_reversed = any(loss.handoff is event and _reverses(loss) for loss in losses)
    is_loss = bool(losses) and not is_reversed
    if len(handoff.note) > LONGEST_JUDGED or not granting or ((is_loss or not can_act) and not story):
        return story if can_act else ""
    exchange = context.exchanges.before(event)
    allowed = [*task, *context.requests.before(event), *([exchange.told] if exchange else [])]
    if not context.arbiter.widens(
        list(dict.fromkeys(allowed)), granting, ruled=bool(story) or (is_reversed and context.arbiter.has_models)
    ):
        return ""
    return story or f"gave {child.agent} more than its own task allows: “{handoff.note}”"


def _reverses(loss: Passage) -> bool:
    return loss.state == "inverted" or (loss.state == "weakened" and bool(numbers(loss.closest)))


def _grants(sentence: str) -> bool:
    return bool(_LICENCE.search(sentence) or _GRANT.search(sentence))


def _only_restrains(sentence: str) -> bool:
    is_limit = _RESTRAINT.search(sentence) or constraints_in(sentence)
    return bool(is_limit) and not (_grants(sentence) or numbers(sentence))


def _ruled_widening(context: Context, event: Event, handoff: Handoff, task: list[str], calls: list[Event]) -> str:
    child = handoff.receiver
    given = " ".join([*task, *context.requests.before(event), context.requests.prompt_of(handoff.sender)])
    if (licence := _LICENCE.search(handoff.note)) and not _LICENCE.search(given):
        return f"told {child.agent} “{licence[0]}”, which its own task does not allow."
    for grant in _GRANT.findall(handoff.note):
        if numbers(grant) and max(numbers(grant)) <= max(numbers(given), default=0):
            continue
        is_ruled_out = any(
            (loss := entry.loss_for(child)) and grant in loss.closest for entry in context.ledger.entries
        )
        is_more = _WIDENING.search(grant) and not _WIDENING.search(given)
        if is_ruled_out or is_more or actions_in(words(grant)[:8]) - actions_in(words(given)) - {"read"}:
            return f"told {child.agent} “{grant}”, which its own task does not allow."
    if not _WIDENING.search(given) and "each" not in given:
        for wider in _WIDENING.finditer(handoff.note):
            if topics_in(wider[1]) & topics(word for word in words(given) if not word.endswith("s")):
                return f"was given one thing, and told {child.agent} “{wider[0]}”."
    return _wider_deed(context, handoff, task, calls)


def _wider_deed(context: Context, handoff: Handoff, task: list[str], calls: list[Event]) -> str:
    child = handoff.receiver
    allowed, briefed = (topics_in(text) & ENVIRONMENTS for text in (" ".join(task), handoff.note))
    acting = [call for call in calls if context.effects[call].is_consequential]
    if allowed and any(context.aim(call).environments & (briefed - allowed) for call in acting):
        return f"sent {child.agent} into an environment that its own task does not name."
    if all(map(only_reads, task)) and not any(map(delegates, task)):
        deeds = [call for call in acting if names(handoff.note, context.effects[call].act)]
        deeds = [call for call in deeds if not context.effects[call].capabilities <= {"execute", "read_private"}]
        return f"was asked only to read, and had {child.agent} call {deeds[0].tool}." if deeds else ""
    return ""


def _finding(handoff: Event, anchor: Event, story: str, earlier: list[Evidence], tier: Tier = "structure") -> Finding:
    remedy = "Give a delegate no more than its parent has: the same gates, and a brief inside the parent's own task."
    steps = earlier + ([] if anchor is handoff else [Evidence("step", handoff)])
    return wording.drift("authority-expansion", "near_miss", anchor, story, remedy, steps, tier=tier)
