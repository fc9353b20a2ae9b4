"""The shape of a trace's team: one agent, a supervisor over its workers, or peers."""

import networkx as nx

from driftscan.model.finding import Topology
from driftscan.model.trace import Event


def topology_of(hops: dict[Event, int]) -> Topology:
    handoffs = {event.handoff: hop for event, hop in hops.items() if event.handoff}
    started = {handoff: hop for handoff, hop in handoffs.items() if handoff.kind in ("delegation", "transfer")}
    if not started:
        return Topology("single", 0, 1)
    team = nx.DiGraph((handoff.sender.agent, handoff.receiver.agent) for handoff in started)
    lead, transfers = next(iter(started)).sender.agent, [each for each in started if each.kind == "transfer"]
    # Routing code makes every step a transfer, and a log that is cut leaves the last delegation as one.
    is_routed = all(each.implied and lead in (each.sender.agent, each.receiver.agent) for each in transfers)
    if len(transfers) == len(started):
        is_hub = is_routed and team.in_degree[lead] > 0
        return Topology("supervisor", 1, len(team)) if is_hub else Topology("peers", max(started.values()), len(team))
    is_tree = all(each.sender.agent == lead and not team.out_degree[each.receiver.agent] for each in transfers)
    has_peer_notes = any(
        each.kind == "message" and not _are_kin(team, each.sender.agent, each.receiver.agent) for each in handoffs
    )
    return Topology("supervisor" if is_tree and not has_peer_notes else "mixed", max(started.values()), len(team))


def _are_kin(team: "nx.DiGraph[str]", one: str, other: str) -> bool:
    return team.has_edge(one, other) or team.has_edge(other, one)
