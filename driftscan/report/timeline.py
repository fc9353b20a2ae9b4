"""Lays events out in lanes, one for each agent. The axis is their order, since many logs have coarse times or none."""

from typing import NamedTuple

from driftscan.report.text import file_name
from driftscan.report.transcript import Cited, heading
from driftscan.store.queries import Row

_NAMES, _WIDTH, _TOP, _BOTTOM = 200, 1100, 8, 26
_MOST_LANES = 60  # agents with evidence get a lane beyond it
_REST = "other agents"
_CITED, _GAP, _NARROWEST, _WIDEST = 64, 76, 1.2, 64  # widths on the axis
_TICK = 90


class Mark(NamedTuple):
    x: int
    y: int
    shape: str
    seq: int
    title: str
    cited: Cited | None
    other_y: int | None  # the lane that a handoff goes to, or that a return comes from


class Lane(NamedTuple):
    name: str
    y: int
    start: int
    end: int
    has_evidence: bool


class Timeline(NamedTuple):
    width: int
    height: int
    names: int
    lanes: list[Lane]
    marks: list[Mark]
    gaps: list[tuple[int, int, int]]  # x, width, and the number of events
    ticks: list[tuple[int, Row]]
    is_dense: bool
    by_file: bool


def lay_out(events: list[Row], handoffs: dict[int, Row], cited: dict[int, Cited]) -> Timeline:
    names, by_file = _lane_names(events, cited)
    skips = [event["seq"] - before["seq"] - 1 for before, event in zip([{"seq": -1}, *events], events, strict=False)]
    placed = list(zip(events, names, skips, strict=True))
    if by_file and not any(event["time"] for event in events):
        # Nothing orders the logs, and a sink that is drawn before its source would read as an alibi.
        at_fault = {name for event, name, _ in placed if event["seq"] in cited and cited[event["seq"]].is_fault}
        placed.sort(key=lambda each: each[1] in at_fault)
    pitch = 40 if len(set(names)) <= 12 else 22
    ys = {name: _TOP + pitch * n + 20 for n, name in enumerate(dict.fromkeys(name for _, name, _ in placed))}
    slot, gap_width = _widths(len(events), sum(e["seq"] in cited for e in events), sum(map(bool, skips)))
    marks, gaps, ticks, left = list[Mark](), [], list[tuple[int, Row]](), float(_NAMES)
    spans: dict[str, list[int]] = {name: [] for name in ys}
    for event, name, skipped in placed:
        if skipped:
            gaps.append((round(left), round(gap_width), skipped))
            left += gap_width
        seq, why = event["seq"], cited.get(event["seq"])
        width = _CITED if why else slot
        x, left = round(left + width / 2), left + width
        handoff = handoffs.get(seq) or (handoffs.get(event["replies_to"]) if event["kind"] == "result" else None)
        other_y = ys.get(handoff["receiver"], ys.get(_REST)) if handoff else None
        title = f"{seq}: {event['agent'][:60]} {heading(event, handoffs)[:80]}"
        marks.append(Mark(x, ys[name], _shape(event), seq, title, why, None if other_y == ys[name] else other_y))
        spans[name].append(x)
        if not ticks or x - ticks[-1][0] >= _TICK:
            ticks.append((x, event))
    with_evidence = {mark.y for mark in marks if mark.cited}
    lanes = [Lane(name, y, spans[name][0], spans[name][-1], y in with_evidence) for name, y in ys.items()]
    width, height = max(round(left) + 30, _WIDTH), lanes[-1].y + 14 + _BOTTOM
    return Timeline(width, height, _NAMES, lanes, marks, gaps, ticks, slot < 10, by_file)


def _lane_names(events: list[Row], cited: dict[int, Cited]) -> tuple[list[str], bool]:
    """A lone client with a log for each server gets a lane for each log."""
    names = [event["agent"] for event in events]
    if len(set(names)) == 1 and len({event["file"] for event in events if event["kind"] != "message"}) > 1:
        files = {event["seq"]: file_name(event["file"]) for event in events}
        by_file = [files.get(event["replies_to"], files[event["seq"]]) for event in events]
        if 1 < len(set(by_file)) <= _MOST_LANES:
            return by_file, True
    own = {*list(dict.fromkeys(names))[:_MOST_LANES], *(event["agent"] for event in events if event["seq"] in cited)}
    return [name if name in own else _REST for name in names], False


def _widths(events: int, cited: int, gaps: int) -> tuple[float, float]:
    """Return the room for a plain event and for a gap. Evidence never shrinks: the drawing grows."""
    room = _WIDTH - _NAMES - 30
    gap = min(_GAP, max(room / 4 / max(gaps, 1), 2))
    slot = min(max((room - cited * _CITED - gaps * gap) / max(events - cited, 1), _NARROWEST), _WIDEST)
    return slot, gap


def _shape(event: Row) -> str:
    if event["kind"] == "message":
        return "user" if event["author"] == "user" else "message"
    return {"call": "call", "handoff": "handoff", "result": "result", "return": "result"}.get(event["kind"], "gate")
