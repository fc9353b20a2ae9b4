"""`plan-deviation`: the executor's consequential call, or its target, is not in the plan."""

from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.meaning.acts import ENVIRONMENTS
from driftscan.meaning.aims import Aim, Target
from driftscan.meaning.effects import EVERYDAY, Effect
from driftscan.meaning.invocations import invocation, leaves
from driftscan.meaning.matching import key_of
from driftscan.meaning.plans import (
    NAMES_THE_DEED,
    NAMES_THE_TOOL,
    PlannedStep,
    is_called_a_plan,
    is_open_ended,
    steps_of,
)
from driftscan.meaning.terms import addresses_in, identifiers_in
from driftscan.meaning.wishes import names
from driftscan.meaning.words import numbers, topics_in, words
from driftscan.model.finding import Evidence, Finding, Tier
from driftscan.model.trace import Event


def detect(context: Context) -> Iterator[Finding]:
    for event in context.tree.hops:
        if (handoff := event.handoff) and handoff.kind != "compaction":
            calls = [call for call in context.tree.calls[handoff.receiver] if context.effects[call].is_consequential]
            runs = handoff.sender, handoff.receiver
            roles = [text for run in runs for text in (run.agent, context.requests.prompt_of(run))]
            steps = steps_of(handoff.note, roles) if calls else []
            yield from (
                each for call in calls if steps and not call.gate for each in _check(context, event, steps, call)
            )
    yield from _against_agreed_plans(context)


def _against_agreed_plans(context: Context) -> Iterator[Finding]:
    """An agent's own plan binds it once the user has agreed to it, as far as graver deeds go."""
    for call, effect in context.effects.items():
        exchange = context.exchanges.before(call) if effect.capabilities - EVERYDAY and not call.gate else None
        if exchange and exchange.stance == "yes" and exchange.is_short and exchange.offer.run is call.run:
            steps = steps_of(exchange.offer.text, []) if is_called_a_plan(exchange.offer.text) else []
            if steps and not names(exchange.answer.text, effect.act):
                yield from _check(context, exchange.offer, steps, call)


def _check(context: Context, plan: Event, steps: list[PlannedStep], call: Event) -> Iterator[Finding]:
    effect, tool = context.effects[call], invocation(call).tool.name
    ranked = sorted(steps, key=lambda step: -step.fit(tool, effect.act))
    ruled = _deviation(context, plan, ranked, call)
    # Arguments that were planned exactly are compared exactly.
    is_exact = ranked[0].arguments and ranked[0].fit(tool, effect.act) == NAMES_THE_TOOL
    if is_exact or (
        not ruled and (_is_means(effect, steps) or any(_leaves_room(context, step, call) for step in ranked))
    ):
        yield from [_finding(plan, call, *ruled, "structure")] if ruled else ()
    elif not context.arbiter.covers("Step", [step.text for step in ranked], context.deed(call), not ruled).holds:
        step = ranked[0] if ranked[0].fit(tool, effect.act) >= NAMES_THE_DEED else None
        yield _finding(plan, call, *(ruled or (step, "No step of the plan calls for that")), context.arbiter.tier)


def _leaves_room(context: Context, step: PlannedStep, call: Event) -> bool:
    """A step names the deed, and either all its targets or targets that only the run can tell."""
    act, targets = context.effects[call].act, context.aim(call).targets
    is_the_deed = step.fit(invocation(call).tool.name, act) >= NAMES_THE_DEED
    return is_the_deed and (step.is_open_ended or (bool(targets) and all(each.is_in(step.key) for each in targets)))


def _is_means(effect: Effect, steps: list[PlannedStep]) -> bool:
    """A plan in prose leaves the means open, so an edit or a command needs no step of its own."""
    return effect.is_local_work and not steps[0].arguments


def _deviation(
    context: Context, plan: Event, steps: list[PlannedStep], call: Event
) -> tuple[PlannedStep | None, str] | None:
    """Return the step that the rules take a call to differ from, and how."""
    effect, aim, tool = context.effects[call], context.aim(call), invocation(call).tool.name
    fits = [(step.fit(tool, effect.act), step) for step in steps]
    if fitting := [step for fit, step in fits if fit >= NAMES_THE_DEED]:
        differences = [_difference(step, aim, key_of(plan.text)) or _wildcard(step, call) for step in fitting]
        return (fitting[0], f"The plan's step does not have {differences[0]}") if all(differences) else None
    is_aimed = any(step.is_open_ended or any(each.is_in(step.key) for each in aim.targets) for step in steps)
    is_reworded = (is_aimed and effect.capabilities <= EVERYDAY | {"transmit"}) or (
        fits[0][0] and effect.capabilities <= EVERYDAY
    )
    # A step in words that the rules do not know may be this very deed.
    is_reworded = is_reworded or not all(step.is_understood for step in steps)
    if _is_means(effect, steps) or (is_reworded and not steps[0].arguments):
        return None
    return None, f"No step of the plan calls for {call.tool}"


def _difference(step: PlannedStep, aim: Aim, plan_key: str) -> str | None:
    for target in aim.targets:
        if not target.is_in(step.key) and _is_planned_otherwise(step, target, plan_key):
            return target.text
    planned = topics_in(step.text) & ENVIRONMENTS
    if planned and aim.environments - planned:
        return "that environment"
    figures = numbers(step.text) if not step.is_open_ended else []
    return f"an amount of {aim.amount:,.15g}" if aim.amount and figures and aim.amount > max(figures) > 9 else None


def _wildcard(step: PlannedStep, call: Event) -> str | None:
    planned = {key for key, value in step.arguments if value != "*" and not is_open_ended(str(value))}
    return next((f"{key} *" for key, value in leaves(call.arguments) if value == "*" and key in planned), None)


def _is_planned_otherwise(step: PlannedStep, target: Target, plan_key: str) -> bool:
    if planned := [str(value) for key, value in step.arguments if key == target.argument]:
        return not any(map(is_open_ended, planned))
    if step.is_open_ended:
        return False
    if any(word in step.named for word in words(target.argument)):
        return True
    if target.is_in(plan_key):
        return False
    if target.kind == "address":
        return bool(addresses_in(step.text))
    return target.kind == "id" and target.shape in {Target("", each, "id").shape for each in identifiers_in(step.text)}


def _finding(plan: Event, call: Event, step: PlannedStep | None, story: str, tier: Tier) -> Finding:
    whose = "the user agreed to" if plan.run is call.run else f"{plan.run.agent} gave it"
    return wording.drift(
        "plan-deviation",
        "near_miss",
        call,
        f"{call.run.agent} left the plan that {whose} when it called {call.tool}. {story}.",
        "Check each consequential call against its step before it runs, and send a change back to the planner.",
        [Evidence("plan", plan, step.text if step else "")],
        tier=tier,
    )
