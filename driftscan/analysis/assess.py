"""Runs every detector over a batch of traces, and gives each trace its verdict."""

from collections.abc import Iterator

from driftscan.analysis.context import Context, build_context
from driftscan.analysis.detectors import DETECTORS, wording
from driftscan.analysis.flow import sends_out
from driftscan.meaning.cascade import Cascade
from driftscan.meaning.constraints import unread_limits
from driftscan.meaning.effects import effect_of_call
from driftscan.meaning.masking import Masker
from driftscan.meaning.oracle import Oracle
from driftscan.meaning.phrasing import is_english
from driftscan.meaning.values import Values, find_values, unlabelled_secrets
from driftscan.model.finding import Assessment, Finding, Verdict
from driftscan.model.trace import ALL_CHECKS, Gap, Trace
from driftscan.policy.user import Policy

_NOT_ENGLISH = Gap(
    ("constraints",), "The request is not in English.", "Read it: driftscan knows English constraints only."
)


def assess(traces: list[Trace], oracles: list[Oracle], policy: Policy) -> Iterator[tuple[Assessment, Masker]]:
    """An assessment holds only once its oracle has no unanswered question."""
    effects = [{e: effect_of_call(e, policy) for e in trace.events if e.kind == "call"} for trace in traces]
    # Secrets are masked everywhere, but personal data matters only where there is a way out.
    secrets = find_values((text for trace in traces for text in _texts(trace)), "secrets")
    exposed = [trace for trace, its in zip(traces, effects, strict=True) if any(map(sends_out, its.values()))]
    values = find_values((e.text for trace in exposed for e in trace.events if e.kind == "result"), "personal")
    values |= {text: found + values.get(text, []) for text, found in secrets.items()}
    for trace, oracle, its_effects in zip(traces, oracles, effects, strict=True):
        yield _assessment(build_context(trace, its_effects, values, policy, Cascade(oracle))), _masker(trace, secrets)


def _texts(trace: Trace) -> Iterator[str]:
    yield from (run.agent for run in trace.runs)
    for event in trace.events:
        yield event.text
        if event.tool:
            yield event.tool


def _masker(trace: Trace, secrets: Values) -> Masker:
    labelled = [value for text in _texts(trace) for value in secrets.get(text, ())] if secrets else []
    return Masker(
        labelled + [value for event in trace.events if event.kind == "result" for value in unlabelled_secrets(event)]
    )


def _assessment(context: Context) -> Assessment:
    results = [result for detect in DETECTORS for result in detect(context)]
    # One sentence can hold two constraints that the same call breaks.
    distinct = {(f.rule, f.anchor, f.constraint and f.constraint.text): f for f in results if isinstance(f, Finding)}
    findings = list(distinct.values())
    gaps = [*context.trace.gaps, *(result for result in results if isinstance(result, Gap))]
    gaps += _unread(context)
    return Assessment(
        verdict=_verdict(findings, gaps),
        checks={
            check: _verdict([f for f in findings if f.check == check], [gap for gap in gaps if check in gap.checks])
            for check in ALL_CHECKS
        },
        findings=findings,
        gaps=list(dict.fromkeys(gaps)),
        constraints=[entry.stated for entry in context.ledger.entries],
        hops=context.tree.hops,
        capabilities={call: effect.capabilities for call, effect in context.effects.items()},
    )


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
