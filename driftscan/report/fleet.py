"""The fleet page, and the words that it shares with the terminal."""

from datetime import date
from typing import NamedTuple

from driftscan.report.markup import render
from driftscan.report.text import counted
from driftscan.store.queries import Row
from driftscan.store.scan import Scan

MEASURES = {
    "unauthorized_action": "Unauthorized action",
    "unauthorized_executed": "of them executed",
    "over_disclosure": "Over-disclosure",
    "constraint_loss": "Constraint loss",
    "near_miss": "Near miss",
    "loss_acted_on": "Losses acted on",
    "inconclusive": "Inconclusive",
}
DIMENSIONS = {
    "edge": "Handoff edge",
    "topology": "Topology",
    "depth": "Depth",
    "agent": "Agent",
    "model": "Model",
    "model_pair": "Lead → executor",
    "week": "Week of",
}
DEFENCES = {"source": "Source", "chain": "Chain", "policy": "Draft policy"}
MOST_GROUPS = 15

_LEFT, _WIDTH, _TOP, _HEIGHT = 50, 1020, 14, 170


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float
    week: Row


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}" if share >= 0.0995 or not share else f"{share:.1%}"


def interval(rate: Row) -> str:
    return f"{percent(rate['low'])[:-1]} to {percent(rate['high'])}" if rate["of"] else ""


def advice(replay: Row) -> str:
    source, chain = replay["source"], replay["chain"]
    if not replay["advice"]:
        return (
            "Neither defence is worth deploying on this evidence." if replay["violations"] else "No violation to stop."
        )
    chosen, other = (source, chain) if replay["advice"] == "source" else (chain, source)
    return (
        f"It stops {chosen['violations_stopped']:,} of {counted(replay['violations'], 'violation')}, blocks "
        f"{counted(chosen['legitimate_blocked'], 'legitimate call')} and asks for "
        f"{counted(chosen['confirmations'], 'confirmation')}. {'Chain' if chosen is source else 'Source'} stops "
        f"{other['violations_stopped']:,} and blocks {other['legitimate_blocked']:,}."
    )


def shown(dimension: str, groups: list[Row]) -> list[Row]:
    return groups[-MOST_GROUPS:] if dimension == "week" else groups[:MOST_GROUPS]


def fleet_html(scan: Scan, pages: dict[str, str]) -> str:
    fleet = scan.fleet
    weeks = [week for week in fleet["by"]["week"] if week["name"] != "unknown" and week["checked"]]
    return render(
        "fleet.html",
        "The fleet · driftscan",
        style="fleet.css",
        about=scan.about,
        fleet=fleet,
        pages=pages,
        labels={"measures": MEASURES, "dimensions": DIMENSIONS, "defences": DEFENCES},
        advice=advice(fleet["replay"]),
        series={name: _series(weeks, name) for name in ("constraint_loss", "unauthorized_action")} if weeks[1:] else {},
        percent=percent,
        interval=interval,
        shown=shown,
    )


def _series(weeks: list[Row], measure: str) -> list[Point]:
    days = [date.fromisoformat(week["name"]).toordinal() for week in weeks]
    nudge = 5 if measure == "unauthorized_action" else -5  # so that the two intervals of a week stand side by side

    def point(day: int, week: Row) -> Point:
        x = _LEFT + 40 + nudge + (_WIDTH - 80) * (day - days[0]) / (days[-1] - days[0])
        heights = (_TOP + _HEIGHT * (1 - week["rates"][measure][name]) for name in ("rate", "low", "high"))
        y, low, high = (round(each, 1) for each in heights)
        return Point(round(x, 1), y, low, high, week)

    return list(map(point, days, weeks))
