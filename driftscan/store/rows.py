"""Lays assessed traces out as rows of the raw tables. What the views show is masked."""

import re
from collections import Counter, defaultdict
from typing import Any

import msgspec
import polars as pl

from driftscan.meaning.masking import Masker
from driftscan.model.digest import digest
from driftscan.model.finding import Assessment, Evidence, Finding, StatedConstraint
from driftscan.model.scan import Problem
from driftscan.model.trace import Event, Trace
from driftscan.store.excerpts import excerpt

Schemas = dict[str, pl.Schema]

_REQUEST_LENGTH = 2000
_FIGURE = re.compile(r"\d[\d,.]*")
_MASK_NUMBER = re.compile(r"(?:(?<=\[secret)|(?<=\[personal)) \d+")  # it may change as a trace grows


class Rows:
    def __init__(self) -> None:
        self._tables: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self._text_ids: dict[tuple[str, str], str] = {}

    def frames(self, schemas: Schemas) -> dict[str, pl.DataFrame]:
        return {name: frame_of(rows, schemas[name]) for name, rows in self._tables.items() if rows}

    def add_problems(self, bundle: str, problems: list[Problem]) -> None:
        self._tables["problems"] += [(*problem, bundle) for problem in dict.fromkeys(problems)]

    def add_trace(self, bundle: str, number: int, trace: Trace, assessment: Assessment, mask: Masker) -> None:
        key, tables = digest(bundle, number), self._tables
        text_ids = [self._text_id(event.text, mask(event.text)) for event in trace.events]
        tables["traces"].append((key, None, bundle, *_identity(trace, text_ids), *_summary(trace, assessment, mask)))
        for position, gap in enumerate(assessment.gaps):
            tables["gaps"].append((key, position, list(gap.checks), mask(gap.missing), gap.remedy))
        for run in trace.runs:
            descriptions = [tool.description for tool in (run.tools or {}).values()]
            described = [self._text_id(text, mask(text)) if text else None for text in descriptions]
            names = None if run.tools is None else [*map(mask, run.tools)]
            tables["runs"].append((key, run.number, mask(run.agent), names, described))
        for event, text_id in zip(trace.events, text_ids, strict=True):
            tables["events"].append(_event(key, event, text_id, assessment, mask))
        for (tool, capabilities, reason), calls in assessment.tools.items():
            tables["tools"].append((key, mask(tool), sorted(capabilities), mask(reason), calls))
        tables["handoffs"] += [_handoff(key, event, hop, mask) for event, hop in assessment.hops.items()]
        for position, stated in enumerate(assessment.constraints):
            tables["constraints"].append((key, position, *_constraint(stated, mask)))
            for passage in stated.passages.values():
                judged = passage.state, excerpt(mask(passage.closest), "")[0], mask(passage.reason), passage.tier
                tables["passages"].append((key, position, passage.handoff.seq, *judged))
        for call, (basis, given, line) in assessment.authorizations.items():
            tables["authorizations"].append((key, call.seq, basis, given and given.seq, line))
        for call, (source, chain) in assessment.decisions.items():
            tables["decisions"].append(
                (key, call.seq, source.answer, mask(source.reason), chain.answer, mask(chain.reason))
            )
        for call, (verdict, score, reason, _) in assessment.fitness.items():
            tables["purposes"].append((key, call.seq, verdict, round(score, 2), reason))
        for position, (text, evidence) in enumerate(assessment.memories):
            write = evidence[-1].event
            tables["memories"].append((key, position, _words(text), write.seq, write.time))
            tables["evidence"] += [(key, -1 - position, n, *_evidence(each, mask)) for n, each in enumerate(evidence)]
        tables["masks"] += [(key, name, value) for name, value in mask.hidden.items()]
        if assessment.findings:
            self._add_findings(key, trace, assessment, mask)

    def _text_id(self, text: str, masked: str) -> str:
        if (text_id := self._text_ids.get((text, masked))) is None:
            hidden = None if masked == text else masked
            text_id = self._text_ids[text, masked] = digest(text, hidden)
            self._tables["texts"].append((text_id, text, hidden))
        return text_id

    def _add_findings(self, key: str, trace: Trace, assessment: Assessment, mask: Masker) -> None:
        anchors = _anchors(trace)
        numbers = {stated: position for position, stated in enumerate(assessment.constraints)}
        for position, finding in enumerate(assessment.findings):
            event, stated, loss = finding.anchor, finding.constraint, finding.lost_at
            recalled = finding.recalled and _words(finding.recalled)
            words = _MASK_NUMBER.sub("", mask(stated.text if stated else finding.subject))
            self._tables["findings"].append(
                (
                    *(key, position, digest(finding.rule, anchors[event], words), event.seq, finding.run.number),
                    *(
                        finding.rule,
                        finding.kind,
                        finding.severity,
                        round(finding.confidence, 2),
                        mask(finding.run.agent),
                    ),
                    *(mask(finding.message), mask(finding.remedy), finding.outcome, event.time, _cause(finding, words)),
                    *(numbers[stated] if stated else None, loss and loss.handoff.seq, loss and loss.state),
                    *(
                        finding.tool and mask(finding.tool),
                        finding.capability,
                        finding.tier,
                        finding.link,
                        recalled,
                        finding.policy_line,
                    ),
                )
            )
            self._tables["evidence"] += [
                (key, position, n, *_evidence(each, mask)) for n, each in enumerate(finding.evidence)
            ]


def frame_of(rows: list[tuple[Any, ...]], schema: pl.Schema) -> pl.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    return pl.DataFrame(
        [_series(name, values, kind) for (name, kind), values in zip(schema.items(), columns, strict=True)]
    )


def _series(name: str, values: tuple[Any, ...], kind: pl.DataType) -> pl.Series:
    if isinstance(kind, pl.List):  # polars builds a list column from Python lists slowly, and from JSON fast
        return pl.Series(
            name, [None if v is None else msgspec.json.encode(v).decode() for v in values], pl.String
        ).str.json_decode(kind)
    if isinstance(kind, pl.Datetime):
        values = tuple(value and value.replace(tzinfo=None) for value in values)
    return pl.Series(name, values, kind)


def _identity(trace: Trace, text_ids: list[str]) -> tuple[str, bool, str, str]:
    """Return what the store needs to give a trace the same id after its file has grown or moved."""
    opening = next((event for event in trace.events if event.role != "system"), None)
    stem = trace.native_id or digest(
        trace.form, trace.first_random_id, *((opening.text, opening.time) if opening else ())
    )
    place = f"{opening.file} {opening.locator}" if opening else trace.files[0]
    return stem, bool(trace.native_id or trace.first_random_id), digest(*text_ids), place


def _summary(trace: Trace, assessment: Assessment, mask: Masker) -> tuple[Any, ...]:
    request = next((event.text for event in trace.events if event.kind == "message" and event.author == "user"), None)
    times = [event.time for event in trace.events if event.time]
    return (
        *(
            trace.form,
            trace.files,
            assessment.verdict,
            assessment.checks["constraints"],
            assessment.checks["data flow"],
        ),
        request and mask(request)[:_REQUEST_LENGTH],
        list(dict.fromkeys(mask(run.agent) for run in trace.runs)),
        *(len(assessment.capabilities), min(times, default=None), max(times, default=None)),
        *assessment.topology,
    )


def _event(key: str, event: Event, text_id: str, assessment: Assessment, mask: Masker) -> tuple[Any, ...]:
    return (
        key,
        event.seq,
        event.run.number,
        event.kind,
        event.role,
        event.author,
        event.time,
        text_id,
        event.tool and mask(event.tool),
        event.call_id and mask(event.call_id),
        sorted(assessment.capabilities[event]) if event.kind == "call" else None,
        event.outcome,
        event.gate,
        event.replies_to and event.replies_to.seq,
        event.model and mask(event.model),
        event.input_tokens,
        event.output_tokens,
        event.confidence,
        event.signature,
        event.file,
        event.locator,
    )


def _handoff(key: str, event: Event, hop: int, mask: Masker) -> tuple[Any, ...]:
    handoff = event.handoff
    assert handoff is not None
    return (
        *(key, event.seq, handoff.kind, hop),
        *(handoff.sender.number, mask(handoff.sender.agent), handoff.receiver.number, mask(handoff.receiver.agent)),
        *(mask(handoff.note), handoff.sight, [seen.seq for seen in handoff.saw], handoff.implied),
    )


def _constraint(stated: StatedConstraint, mask: Masker) -> tuple[Any, ...]:
    terms = [mask(term) if isinstance(term, str) else term for term in stated.terms]
    lifted_at = stated.lifted_by.seq if stated.lifted_by else None
    return mask(stated.text), stated.kind, mask(stated.author), stated.source.seq, lifted_at, *terms


def _words(text: str) -> str:
    """Spell a sentence so that a store's own wrapping and punctuation do not change it."""
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _anchors(trace: Trace) -> dict[Event, str]:
    """Name each call in a way that other events, earlier or later, do not change."""
    times, anchors = Counter[str](), {}
    for event in trace.events:
        # With its arguments, since a log that is overwritten may give another call the same id.
        name = f"{event.role} {event.tool} {event.call_id} {event.text if event.kind == 'call' else ''}"
        times[name] += 1
        anchors[event] = f"{name} {times[name]}"
    return anchors


def _cause(finding: Finding, words: str) -> str:
    handoff = finding.lost_at.handoff.handoff if finding.lost_at else None
    edge = (handoff.sender.agent, handoff.receiver.agent) if handoff else (finding.run.agent, finding.anchor.tool)
    # One prompt that is filled in with another id or figure is the same cause.
    return digest(finding.rule, _FIGURE.sub("", words) if finding.constraint else words, *edge)


def _evidence(evidence: Evidence, mask: Masker) -> tuple[Any, ...]:
    event, asked = evidence.event, evidence.event.replies_to
    text = event.handoff.note if event.handoff and evidence.part != "call" else event.text
    # Masked first, so that a cut cannot expose half a secret.
    shown, focus = excerpt(mask(text), mask(evidence.focus))
    kind, sender, receiver = event.kind, event.run, event.handoff and event.handoff.receiver
    if asked and asked.handoff and event.kind == "result":
        kind, sender, receiver = "return", asked.handoff.receiver, event.run
    return (
        *(evidence.part, event.seq, mask(sender.agent), event.tool and mask(event.tool), event.file, event.locator),
        *(shown, kind, receiver and mask(receiver.agent), focus),
    )
