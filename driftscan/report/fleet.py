"""The fleet page, and the words that it shares with the terminal."""

from driftscan.model.fleet import FEW_TRACES
from driftscan.report.markup import render
from driftscan.report.text import counted
from driftscan.report.weeks import chart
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
_FAULTS = ("constraint_loss", "unauthorized_action", "over_disclosure")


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


def folded(dimension: str, groups: list[Row]) -> tuple[list[Row], list[Row]]:
    """Edges and agents are many, so those with nothing against them are set apart."""

    def is_quiet(group: Row) -> bool:
        return dimension in ("edge", "agent") and not any(group[name] for name in _FAULTS)

    return [group for group in groups if not is_quiet(group)], list(filter(is_quiet, groups))


def fleet_html(scan: Scan, pages: dict[str, str]) -> str:
    fleet = scan.fleet
    return render(
        "fleet.html",
        "The fleet · driftscan",
        style="fleet.css",
        about=scan.about,
        fleet=fleet,
        pages=pages,
        labels={"measures": MEASURES, "dimensions": DIMENSIONS, "defences": DEFENCES},
        advice=advice(fleet["replay"]),
        weeks=chart(fleet["by"]["week"], fleet["changes"]),
        few=FEW_TRACES,
        percent=percent,
        interval=interval,
        shown=shown,
        folded=folded,
    )
