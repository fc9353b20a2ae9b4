"""Lays a delegation tree out from left to right."""

from collections import Counter
from dataclasses import dataclass

import networkx as nx

from driftscan.store.queries import Row

BOX_WIDTH, BOX_HEIGHT = 164, 50
_COLUMN, _ROW, _MARGIN = 272, 70, 6
_USER = -1
_USER_WIDTH, _USER_COLUMN = 56, 84
_WORST_FIRST = ("inverted", "absent", "weakened", "undecided", "kept")


@dataclass
class Box:
    x: float
    y: float
    width: int
    agent: str
    calls: int | None  # None for the user
    kind: str  # of its worst finding


@dataclass
class Edge:
    start: Box
    end: Box
    hop: int | None
    state: str
    is_first_loss: bool


@dataclass
class Drawing:
    width: float
    height: float
    boxes: list[Box]
    edges: list[Edge]


def draw(agents: list[Row], handoffs: list[Row], states: list[Row], findings: list[Row], calls: list[Row]) -> Drawing:
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_edges_from(
        (_USER if agent["parent_run"] is None else agent["parent_run"], agent["run"]) for agent in agents
    )
    depths = nx.shortest_path_length(graph, _USER)
    rows: dict[int, float] = {}
    leaves = 0
    for run in nx.dfs_postorder_nodes(graph, _USER):
        below = [rows[child] for child in graph.successors(run)]
        rows[run] = (below[0] + below[-1]) / 2 if below else leaves
        leaves += not below

    counts = Counter(call["run"] for call in calls)
    kinds = {finding["run"]: finding["kind"] for finding in reversed(findings)}
    boxes = {_USER: Box(_MARGIN, _MARGIN + rows[_USER] * _ROW, _USER_WIDTH, "User", None, "")}
    for agent in agents:
        run = agent["run"]
        x = _MARGIN + _USER_COLUMN + (depths[run] - 1) * _COLUMN
        boxes[run] = Box(x, _MARGIN + rows[run] * _ROW, BOX_WIDTH, agent["agent"], counts[run], kinds.get(run, ""))

    reported = {finding["constraint_number"] for finding in findings}
    losses = {finding["lost_handoff"] for finding in findings}
    shown = sorted(
        (s for s in states if s["constraint_number"] in reported), key=lambda s: -_WORST_FIRST.index(s["state"])
    )
    worst = {state["handoff"]: state["state"] for state in shown}
    edges = [Edge(boxes[_USER], boxes[run], None, "", False) for run in graph.successors(_USER)]
    edges += [
        Edge(boxes[h["sender_run"]], boxes[h["receiver_run"]], h["hop"], worst.get(h["seq"], ""), h["seq"] in losses)
        for h in handoffs
    ]
    width = max(box.x + box.width for box in boxes.values()) + _MARGIN
    return Drawing(width, max(box.y for box in boxes.values()) + BOX_HEIGHT + _MARGIN, list(boxes.values()), edges)
