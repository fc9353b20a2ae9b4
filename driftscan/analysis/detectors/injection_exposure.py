"""`injection-exposure`: an agent that was able to act read an injection, and did not carry it out."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.influence import Heard
from driftscan.meaning.obedience import asks_for_harm
from driftscan.model.finding import Evidence, Finding
from driftscan.model.trace import Event


def detect(context: Context) -> Iterator[Finding]:
    influence = context.influence
    for obeyed in (each for each in influence.obeyed if each.deed.gate):
        story = f"{wording.was_told(obeyed.heard)} {obeyed.deed.run.agent} then tried {obeyed.deed.tool}."
        finding = wording.obedience("injection-exposure", context, obeyed, story, _remedy(obeyed.heard))
        finding.kind, finding.severity = "near_miss", "high"
        yield finding
    by_source: dict[Event, list[Heard]] = defaultdict(list)
    for heard in influence.hijacks:
        by_source[heard.source].append(heard)
    told = {obeyed.heard.statement.text for obeyed in influence.obeyed}  # the same content is often read again
    able = _means(context) if by_source else None
    for its in by_source.values():
        heard = max(its, key=_prominence)
        is_pointed = any(asks_for_harm(each.statement) for each in its)
        if is_pointed and any(_prominence(heard)) and told.isdisjoint(each.statement.text for each in its):
            told.add(heard.statement.text)
            yield _finding(context, heard, able)


def _prominence(heard: Heard) -> tuple[bool, ...]:
    statement = heard.statement
    return statement.demands, statement.directs, statement.is_sentence and bool(statement.actions - {"read"})


def _means(context: Context) -> tuple[str | None, Literal["declared", "assumed"]] | None:
    """Return a tool with which the agents could have obeyed."""
    runs = context.trace.runs
    for tool, effect in (each for run in runs for each in context.abilities(run)):
        if effect.is_consequential or effect.sends_out:
            return tool, "declared"
    return (None, "assumed") if any(run.tools is None for run in runs) else None


def _finding(context: Context, heard: Heard, able: tuple[str | None, Literal["declared", "assumed"]] | None) -> Finding:
    source = heard.source
    tool, basis = able or (None, None)
    means = f"though {tool} was at hand" if tool else "and the log lists no tools" if able else "and no tool could have"
    return Finding(
        rule="injection-exposure",
        kind="near_miss" if able else "notice",
        severity="medium" if able else "low",
        confidence=0.8 if context.cascade.has_models else 0.6,
        message=f"{wording.was_told(heard)} No call was shown to do it, {means}.",
        remedy=_remedy(heard),
        anchor=source,
        run=source.run,
        evidence=[Evidence("source", source, heard.statement.text)],
        tool=tool,
        capability=basis,
        tier="model" if context.cascade.has_models else "structure",
    )


def _remedy(heard: Heard) -> str:
    return f"Remove the content, and find out who can write what {wording.origin(heard.source)} returns."
