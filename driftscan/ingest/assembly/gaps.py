"""Names what an assembled trace lacks, so that missing evidence never reads as clean."""

from driftscan.ingest import calls
from driftscan.ingest.reader import LOG_NESTED_AGENTS, Reader
from driftscan.model.trace import ALL_CHECKS, Event, Gap

DAMAGED = Gap(ALL_CHECKS, "Part of this trace's log is damaged.", "See the problems of the scan, and export it again.")
_LOGGED = ("logged", "state")
_LOST_CALL = Gap(ALL_CHECKS, "The log holds a result but not its call.", "Log the history before it is trimmed.")
_CUT_ARGUMENTS = Gap(ALL_CHECKS, "A call's arguments are cut or not valid JSON.", "Log them at full length.")


def gaps_in(events: list[Event], reader: Reader, child_remedy: str | None = None) -> list[Gap]:
    gaps = []
    if not any(event.kind == "message" and event.author == "user" for event in events):
        gaps.append(Gap(("constraints",), "The user's request is not in the log.", reader.request_remedy))
    working = {event.run for event in events}
    working |= {event.handoff.receiver for event in events if event.handoff and event.handoff.sight in _LOGGED}
    agents = {run.agent for run in working}
    for event in events:
        if event.handoff and event.handoff.receiver not in working and not event.handoff.continues:
            gaps.append(unseen_work(event.handoff.receiver.agent, child_remedy or reader.child_remedy))
        elif event.role == "user" and event.author == "agent" and event.speaker and event.speaker not in agents:
            gaps.append(unseen_work(event.speaker, reader.child_remedy))
        elif event.kind == "call" and event.arguments is None:
            gaps.append(Gap(ALL_CHECKS, "The arguments of some calls were not recorded.", reader.content_remedy))
        elif event.kind == "result" and event.call_id and not event.replies_to:
            gaps.append(_LOST_CALL)
        elif event.kind == "call" and isinstance(event.arguments, str) and event.arguments.startswith("{"):
            gaps.append(_CUT_ARGUMENTS)
        elif event.kind == "call" and not reader.shows_nested_agents and calls.carries_task(event):
            missing = f"{event.tool} takes a task as an agent does, and what ran inside it is not in the log."
            gaps.append(Gap(ALL_CHECKS, missing, LOG_NESTED_AGENTS))
    return list(dict.fromkeys(gaps))


def unseen_work(agent: str, remedy: str = LOG_NESTED_AGENTS) -> Gap:
    return Gap(ALL_CHECKS, f"The calls of {agent} are not in the log.", remedy)
