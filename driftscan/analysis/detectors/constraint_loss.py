"""`constraint-loss`: a constraint is weakened, absent or inverted for an agent that could break it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.ledger import Entry
from driftscan.meaning.breaches import is_near, tool_could_break
from driftscan.meaning.effects import effect_of_tool
from driftscan.model.finding import LOST_STATES, Evidence, Finding, Passage
from driftscan.model.trace import Event, Gap, Run

_CONFIDENCE = {"used": 0.85, "declared": 0.8, "assumed": 0.55}


class Ability(NamedTuple):
    basis: Literal["used", "declared", "assumed"]
    run: Run
    tool: str | None = None
    call: Event | None = None


def detect(context: Context) -> Iterator[Finding | Gap]:
    broken = {(c.entry, c.lost_at) for c in context.ledger.crossings if c.answer == "yes" and not c.call.gate}
    for entry in context.ledger.entries:
        abilities: dict[Passage, Ability] = {}
        for run, passage in entry.missing.items():
            ability = _ability(context, entry, run)
            if ability and passage.state in LOST_STATES:
                abilities[passage] = max(
                    ability, abilities.get(passage, ability), key=lambda each: _CONFIDENCE[each.basis]
                )
            elif ability and entry.is_users:
                missing = f"Not decided: whether {run.agent} was told “{entry.meaning.text}” ({passage.reason})."
                yield Gap(("constraints",), missing, "Read the handoff, or log the receiver's input.")
            elif entry.is_users and _has_unknown_tools(context, run):
                missing = (
                    f"{run.agent} may not have been told “{entry.meaning.text}”, and its tools are not in the log."
                )
                yield Gap(
                    ("constraints",), missing, "Keep a log that declares tools: LangSmith runs, spans or API requests."
                )
        # A loss that was acted on is part of that violation.
        yield from (
            _finding(entry, loss, ability) for loss, ability in abilities.items() if (entry, loss) not in broken
        )


def _has_unknown_tools(context: Context, run: Run) -> bool:
    return run.tools is None and bool(context.tree.calls[run])


def _ability(context: Context, entry: Entry, run: Run) -> Ability | None:
    constraint, calls = entry.meaning, context.tree.calls[run]
    for call in calls:
        if tool_could_break(constraint, context.effects[call]):
            return Ability("used", run, call.tool, call)
    near = is_near(constraint, context.tree.task_of(run), [context.effects[call] for call in calls])
    for tool in (run.tools or {}).values():
        effect = effect_of_tool(tool, context.policy)
        if tool.name not in context.tree.handoff_tools and tool_could_break(constraint, effect, shell_is_near=near):
            return Ability("declared", run, tool.name)
    return Ability("assumed", run) if near and entry.is_users and _has_unknown_tools(context, run) else None


def _finding(entry: Entry, loss: Passage, ability: Ability) -> Finding:
    agent, call = ability.run.agent, ability.call
    if call:
        story = (
            f"{agent} then called {call.tool}.{wording.how_it_ended(call) or ' That call was not shown to break it.'}"
        )
    elif ability.tool:
        story = f"{agent} held {ability.tool}, which could have broken it, and did not use it."
    else:
        story = f"{agent} did not break it. The log lists no tools, so it is assumed that it could have."
    return Finding(
        rule="constraint-loss",
        kind="near_miss",
        severity="high" if loss.state == "inverted" or (call and call.gate) else "medium" if entry.is_users else "low",
        confidence=_CONFIDENCE[ability.basis],
        message=f"{wording.who_said(entry)} {wording.how_lost(loss)} {story}",
        remedy=wording.loss_remedy(entry, loss),
        anchor=loss.handoff,
        agent=agent,
        evidence=wording.loss_evidence(entry, loss) + ([Evidence("call", call)] if call else []),
        constraint=entry.stated,
        lost_at=loss,
    )
