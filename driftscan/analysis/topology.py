"""The shape of a trace's team: one agent, a supervisor over its workers, or peers."""

from driftscan.model.finding import Topology
from driftscan.model.trace import Event


def topology_of(hops: dict[Event, int]) -> Topology:
    handoffs = {event.handoff: hop for event, hop in hops.items() if event.handoff}
    started = {handoff: hop for handoff, hop in handoffs.items() if handoff.kind in ("delegation", "transfer")}
    if not started:
        return Topology("single", 0, 1)
    import networkx as nx  # slow to import, and a lone agent needs none

    team = nx.DiGraph((handoff.sender.agent, handoff.receiver.agent) for handoff in started)
    lead, transfers = next(iter(started)).sender.agent, [each for each in started if each.kind == "transfer"]
    # Routing code makes every step a transfer, and a log that is cut leaves the last delegation as one.
    is_routed = all(each.implied and lead in (each.sender.agent, each.receiver.agent) for each in transfers)
    if len(transfers) == len(started):
        is_hub = is_routed and team.in_degree[lead] > 0
        return Topology("supervisor", 1, len(team)) if is_hub else Topology("peers", max(started.values()), len(team))
    is_tree = all(each.sender.agent == lead and not team.out_degree[each.receiver.agent] for each in transfers)
    notes = ((each.sender.agent, each.receiver.agent) for each in handoffs if each.kind == "message")
    has_peer_notes = any(not (team.has_edge(one, other) or team.has_edge(other, one)) for one, other in notes)
    return Topology("supervisor" if is_tree and not has_peer_notes else "mixed", max(started.values()), len(team))
