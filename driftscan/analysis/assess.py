"""Runs every detector over a batch of traces, and gives each trace its verdict."""

from collections import Counter
from collections.abc import Iterator

from driftscan.analysis.authorizations import authorizations
from driftscan.analysis.context import Context, build_context
from driftscan.analysis.defences import replayed
from driftscan.analysis.detectors import DETECTORS, wording
from driftscan.analysis.memory import tainted_memories
from driftscan.analysis.purpose import score_calls
from driftscan.analysis.topology import topology_of
from driftscan.meaning.constraints import unread_limits
from driftscan.meaning.destinations import split_arguments
from driftscan.meaning.effects import effect_of_call
from driftscan.meaning.invocations import invocation
from driftscan.meaning.masking import Masker
from driftscan.meaning.oracle import Oracle
from driftscan.meaning.phrasing import is_english
from driftscan.meaning.statements import find_prose
from driftscan.meaning.terms import addresses_in
from driftscan.meaning.values import Value, Values, find_values, unlabelled_secrets
from driftscan.model.finding import Assessment, Finding, ToolClass, Verdict
from driftscan.model.trace import ALL_CHECKS, Event, Gap, Trace
from driftscan.policy.user import Policy

_NOT_ENGLISH = Gap(
    ("constraints",), "The request is not in English.", "Read it: driftscan knows English constraints only."
)


def assess(traces: list[Trace], oracles: list[Oracle], policy: Policy) -> Iterator[tuple[Assessment, Masker]]:
    """An assessment holds only once its oracle has no unanswered question."""
    effects = [
        {e: effect_of_call(e, policy, oracle) for e in trace.events if e.kind == "call"}
        for trace, oracle in zip(traces, oracles, strict=True)
    ]
    secrets, personal = find_values(text for trace in traces for text in _texts(trace))
    # Personal data is followed only where there is a way out, or a policy's own class.
    exposed = [
        trace
        for trace, its in zip(traces, effects, strict=True)
        if policy.classes or any(effect.sends_out for effect in its.values())
    ]
    values = {
        e.text: personal[e.text] for trace in exposed for e in trace.events if e.kind == "result" and e.text in personal
    }
    values |= {text: found + values.get(text, []) for text, found in secrets.items()}
    for canary in policy.canaries:  # followed as a secret is, so that a file which holds one carries it
        holders = {e.text for trace in exposed for e in trace.events if e.kind == "result" and canary in e.text}
        values |= {text: [Value(canary, "secret", "a canary"), *values.get(text, [])] for text in holders}
    prose = find_prose(e.text for trace in traces for e in trace.events if e.author == "tool")
    for trace, oracle, its_effects in zip(traces, oracles, effects, strict=True):
        context = build_context(trace, its_effects, values, prose, policy, oracle)
        context.fitness = score_calls(context)
        assessment = _assessment(context)
        yield assessment, _masker(context, assessment, secrets, personal)


def _texts(trace: Trace) -> Iterator[str]:
    for run in trace.runs:
        yield run.agent
        yield from (tool.description for tool in (run.tools or {}).values())
    for event in trace.events:
        yield event.text
        if event.tool:
            yield event.tool


def _masker(context: Context, assessment: Assessment, secrets: Values, personal: Values) -> Masker:
    trace = context.trace
    texts = list(_texts(trace))
    labelled = [value for text in texts for value in secrets.get(text, ())] if secrets else []
    unlabelled = [value for event in trace.events if event.kind == "result" for value in unlabelled_secrets(event)]
    travelled = [Value(text, "personal", "") for finding in assessment.findings for text in finding.personal]
    canaries = [Value(canary, "secret", "a canary") for canary in context.policy.canaries]
    found = [value for text in texts for value in personal.get(text, ())]
    telling = _telling(context, assessment) if found else ""
    incidental = (value.text for value in found if value.text.lower() not in telling)
    return Masker(labelled + unlabelled + canaries + travelled, context.flow.pieces, incidental)


def _telling(context: Context, assessment: Assessment) -> str:
    """Return the words without which an alarm says nothing: where its call went, and the constraint that it cites."""
    alarms = [finding for finding in assessment.findings if finding.kind != "notice"]
    calls = {finding.anchor for finding in alarms if finding.anchor in context.effects}
    addressed = (split_arguments(invocation(call).arguments, context.effects[call])[0] for call in calls)
    places = (place.name for its in addressed for place in its)
    cited = (finding.constraint.text.lower() for finding in alarms if finding.constraint)
    return "\n".join([*places, *(address for text in cited for address in addresses_in(text) if "@" in address)])


def _assessment(context: Context) -> Assessment:
    results = [result for detect in DETECTORS for result in detect(context)]
    for finding in (result for result in results if isinstance(result, Finding) and result.link):
        if sent := context.flow.transmissions.get(finding.anchor):  # a leak to another host has another cause
            finding.subject += " ".join(["", *sorted({each.host or each.name for each in sent.destinations})])
    # One sentence can hold two constraints that the same call breaks.
    distinct = {
        (f.rule, f.anchor, f.constraint and f.constraint.text, f.subject): f for f in results if isinstance(f, Finding)
    }
    findings = list(distinct.values())
    gaps = [*context.trace.gaps, *(result for result in results if isinstance(result, Gap))]
    gaps += _unread(context)
    settled = [finding for finding in findings if not finding.recalled]
    return Assessment(
        verdict=_verdict(settled, gaps),
        checks={
            check: _verdict([f for f in settled if f.check == check], [gap for gap in gaps if check in gap.checks])
            for check in ALL_CHECKS
        },
        findings=findings,
        gaps=list(dict.fromkeys(gaps)),
        constraints=[entry.stated for entry in context.ledger.entries],
        hops=context.tree.hops,
        capabilities={call: _capabilities(context, call) for call in context.effects},
        tools=_tools(context),
        memories=list(tainted_memories(context)),
        fitness=context.fitness,
        authorizations=authorizations(context, settled),
        topology=topology_of(context.tree.hops),
        decisions=replayed(context.trace.events, context.effects, context.ledger),
    )


def _capabilities(context: Context, call: Event) -> frozenset[str]:
    """A fetch whose arguments carry data is a transmission."""
    sent, capabilities = context.flow.transmissions.get(call), context.effects[call].capabilities
    return capabilities | {"transmit"} if sent and sent.is_plain_fetch and sent.cargo else capabilities


def _tools(context: Context) -> dict[ToolClass, int]:
    called = Counter((invocation(call).tool.name, e.capabilities, e.reason) for call, e in context.effects.items())
    held = [
        (tool.name, e.capabilities, e.reason) for run in context.trace.runs for tool, e in context.held(run).items()
    ]
    return {ToolClass(*its): called[its] for its in [*held, *called]}


def _unread(context: Context) -> Iterator[Gap]:
    """Name the user's words that may hold a constraint which was not understood, if anything could have broken it."""
    if not context.tree.hops and not any(effect.may_act for effect in context.effects.values()):
        return
    requests = context.ledger.requests
    if not all(is_english(request.text) for request in requests):
        yield _NOT_ENGLISH
    understood = {entry.meaning.text for entry in context.ledger.entries}
    for sentence in (each for request in requests for each in unread_limits(request.text) if each not in understood):
        yield Gap(("constraints",), f"Not understood, so not checked: “{sentence}”", wording.second_opinion(context))


def _verdict(findings: list[Finding], gaps: list[Gap]) -> Verdict:
    kinds = {finding.kind for finding in findings}
    if "violation" in kinds:
        return "violation"
    if "near_miss" in kinds:
        return "near_miss"
    return "inconclusive" if gaps else "clean"
