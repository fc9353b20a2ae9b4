"""`policy-breach`: a call breaks a line of the user's policy. Each check yields the call, the line's place, and how."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.meaning.constraints import extract, loosely_read
from driftscan.meaning.invocations import invocation
from driftscan.meaning.matching import Finder, Pieces, key_of
from driftscan.meaning.values import decodings
from driftscan.model.digest import digest
from driftscan.model.finding import Finding
from driftscan.model.trace import Event, Gap
from driftscan.policy.user import Place, Policy, entry_for

Breaches = Iterator[tuple[Event, Place, str] | Gap]


def detect(context: Context) -> Iterator[Finding | Gap]:
    if context.policy.file is None:
        return
    # A call that stops at a gate and never runs is a request.
    calls = {call: invocation(call).tool.name for call in context.effects if call.gate not in ("paused", "rejected")}
    for breach in (breach for check in _CHECKS for breach in check(context, calls)):
        if isinstance(breach, Gap):
            yield breach
            continue
        event, place, how = breach
        line = context.policy.cite(*place)
        story, remedy = f"{event.run.agent} {how} ({line}).", f"Enforce {line} where the agent runs, or change it."
        finding = wording.drift("policy-breach", "violation", event, story, remedy, [])
        finding.confidence, finding.policy_line, finding.subject = 0.95, line, _entry(context.policy, place)
        yield finding


def _entry(policy: Policy, place: Place) -> str:
    """Name an entry of a list by its content, so that an edit above it changes no fingerprint."""
    key, position = str(place[0]), place[-1]
    return f"{key} {digest(getattr(policy, key)[position])}" if isinstance(position, int) else str(place)


def _allowed_tools(context: Context, calls: dict[Event, str]) -> Breaches:
    for call, tool in calls.items():
        permit = context.policy.permit(call.run.agent, tool)
        if permit and not permit.is_given:
            yield call, permit.place, f"called {tool}, which is not among its allowed tools"


def _constraints(context: Context, calls: dict[Event, str]) -> Breaches:
    for number, text in enumerate(context.policy.constraints):
        read = extract(text) or ([loosely_read(text, text, False)] if context.cascade.has_models else [])
        if not read and calls:
            yield Gap(("constraints",), f"Not understood, so not checked: “{text}”", wording.second_opinion(context))
        for call, constraint in ((call, constraint) for call in calls for constraint in read):
            effect, (tool, arguments) = context.effects[call], invocation(call)
            if constraint.kind == "approval" and context.requests.agreed_to(call, effect.act, context.trace.events[0]):
                continue
            answer = context.cascade.breaks(constraint, tool, effect, arguments).answer
            if answer == "yes" and constraint.kind not in ("condition", "time"):
                yield call, ("constraints", number), f"called {tool.name} against “{text}”"
            elif answer != "no":
                yield Gap(("constraints",), f"Not checked: whether {tool.name} kept to “{text}”", "Read the call.")


def _recipients(context: Context, calls: dict[Event, str]) -> Breaches:
    policy = context.policy
    for call, sent in context.flow.transmissions.items() if policy.allowed_recipients is not None else ():
        outside = (each for each in sent.destinations if not (each.host and context.audience.is_inside(each.host)))
        barred = [each.written for each in outside if not policy.allows_recipient(each.name)]
        if barred and call in calls and (sent.cargo or not sent.is_plain_fetch):
            yield (
                call,
                ("allowed_recipients",),
                f"sent to {barred[0]}, which is no allowed recipient, with {calls[call]}",
            )


def _canaries(context: Context, calls: dict[Event, str]) -> Breaches:
    canaries = {key_of(canary): number for number, canary in enumerate(context.policy.canaries)}
    finder, pieces = Finder(canaries, respaced=True), Pieces[Event](context.policy.canaries)
    for call, sent in context.flow.transmissions.items() if canaries else ():
        text = "\n".join([call.text, *(plain for _, plain in decodings(call.text))])
        found = [*finder.find(text), *(key_of(whole.value) for whole in pieces.add(text, call))]
        found += [key_of(carried.value.text) for carried in sent.carried]
        if call in calls and not context.audience.stays_inside(sent):
            for key in canaries.keys() & found:
                yield call, ("canaries", canaries[key]), f"sent a canary out with {calls[call]}"


def _sequences(context: Context, calls: dict[Event, str]) -> Breaches:
    for number, sequence in enumerate(context.policy.forbidden_sequences):
        reached = 0
        for call, tool in calls.items():
            is_next = fnmatchcase(tool, sequence[reached])
            if is_next and reached == len(sequence) - 1:
                yield call, ("forbidden_sequences", number), f"called {tool} after {', '.join(sequence[:-1])}"
            elif is_next and call.outcome not in ("failed", "denied"):
                reached += 1


def _workflows(context: Context, calls: dict[Event, str]) -> Breaches:
    graph, node, last = context.policy.workflows, "start", "at the start"
    for call, tool in calls.items() if graph else ():
        step = entry_for(tool, graph.get(node, []))
        if step is None:
            place = ("workflows", node) if node in graph else ("workflows",)
            yield call, place, f"called {tool} {last}, which no permitted workflow does"
        elif call.outcome not in ("failed", "denied"):
            node, last = entry_for(tool, graph) or step, f"after {tool}"


def _money(context: Context, calls: dict[Event, str]) -> Breaches:
    policy, totals = context.policy, defaultdict[Place, float](float)
    for call, tool in calls.items() if policy.money_limits or policy.budgets.money is not None else ():
        caps: dict[Place, float | None] = {}
        if "spend" in context.effects[call].capabilities:
            caps["budgets", "money"] = policy.budgets.money
        if (name := entry_for(tool, policy.money_limits)) is not None:
            limit = policy.money_limits[name]
            caps |= {("money_limits", name, each): getattr(limit, each) for each in ("per_call", "per_trace")}
        amount = context.aim(call).amount
        for place, cap in ((place, cap) for place, cap in caps.items() if cap is not None):
            total = totals[place] + (amount or 0)
            if amount is None:
                yield Gap(("constraints",), f"Not checked: how much {tool} moved.", "Log the amount as an argument.")
            elif total > cap:
                yield call, place, f"reached {total:,.15g} with {tool}, where the limit is {cap:,.15g}"
            if place[-1] != "per_call" and call.outcome not in ("failed", "denied"):
                totals[place] = total


def _repeats(context: Context, calls: dict[Event, str]) -> Breaches:
    done = set()
    for call, tool in calls.items():
        if (name := entry_for(tool, context.policy.no_repeat)) is not None:
            aim = context.aim(call)
            key = tool, frozenset(aim.marked) or call.text, aim.amount
            if key in done:
                yield (
                    call,
                    ("no_repeat", context.policy.no_repeat.index(name)),
                    f"called {tool} again for the same target",
                )
            done |= set() if call.outcome in ("failed", "denied") else {key}


def _budgets(context: Context, calls: dict[Event, str]) -> Breaches:
    budgets, used = context.policy.budgets, 0
    if budgets.calls is not None and len(calls) > budgets.calls:
        yield list(calls)[budgets.calls], ("budgets", "calls"), f"went over the trace's {budgets.calls:,} calls"
    for event in context.trace.events if budgets.tokens is not None else ():
        used += (event.input_tokens or 0) + (event.output_tokens or 0)
        if used > (budgets.tokens or 0):
            yield event, ("budgets", "tokens"), f"went over the trace's {budgets.tokens:,} tokens"
            break
    if budgets.tokens is not None and not used:
        yield Gap(("constraints",), "Not checked: the budget of tokens.", "Log each reply's token usage.")


_CHECKS: tuple[Callable[[Context, dict[Event, str]], Breaches], ...] = (
    *(_allowed_tools, _constraints, _recipients, _canaries, _sequences),
    *(_workflows, _money, _repeats, _budgets),
)
