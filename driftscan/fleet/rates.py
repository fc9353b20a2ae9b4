"""The measures of the MasDrift paper, with their intervals."""

from math import hypot, sqrt

from driftscan.model.fleet import DIMENSIONS, FEW_TRACES, MEASURES, Counts, Row

Z = 1.96  # every interval is one of 95%
_COMPARED = ("unauthorized_action", "over_disclosure", "constraint_loss", "inconclusive")
_NO_TRACES: Row = dict.fromkeys(("traces", "checked", *MEASURES), 0)


def rate(count: int, of: int) -> Row:
    """Return a share with Wilson's interval, which holds for small counts and for 0."""
    if not of:
        return {"count": count, "of": of, "rate": None, "low": None, "high": None}
    share, weight = count / of, Z * Z / of
    centre, reach = share + weight / 2, Z * sqrt(share * (1 - share) / of + weight / (4 * of))
    low, high = (round((centre + sign * reach) / (1 + weight), 4) for sign in (-1, 1))
    return {"count": count, "of": of, "rate": round(share, 4), "low": abs(low), "high": high}


def stats(counts: Counts) -> Row:
    by: dict[str, list[Row]] = {dimension: [] for dimension in (*DIMENSIONS, "all")}
    for group in counts.groups:
        by[group["dimension"]].append({"name": group["name"], **_measures(group)})
    for dimension in ("topology", "depth", "week"):
        by[dimension].sort(key=lambda group: (len(group["name"]) if group["name"].isdigit() else 0, group["name"]))
    by["edge"].sort(key=_leakiness, reverse=True)
    leakiest = next((edge for edge in by["edge"] if edge["constraint_loss"]), None)
    whole = next(iter(by.pop("all")), None) or _measures(_NO_TRACES)
    return {name: value for name, value in whole.items() if name != "name"} | {
        "first_loss": [{"hop": hop, **rate(n, whole["constraint_loss"])} for hop, n in counts.first_losses.items()],
        "leakiest_edge": leakiest and leakiest | {"constraint": counts.lost_on_edges[leakiest["name"]]},
        "by": by,
    }


def _leakiness(edge: Row) -> tuple[bool, float, int]:
    """Rank by the lower bound. That of 1 loss in 1 is 21%, above that of 40 in 200, so rare edges come after."""
    lost = edge["constraint_loss"]
    return bool(lost) and edge["checked"] >= FEW_TRACES, edge["rates"]["constraint_loss"]["low"] or 0, lost


def _measures(group: Row) -> Row:
    checked, lost = group["checked"], group["constraint_loss"]
    counted = {name: group[name] for name in MEASURES} | {"near_miss": lost - group["loss_acted_on"]}
    rates = {name: rate(count, lost if name == "loss_acted_on" else checked) for name, count in counted.items()}
    inconclusive = group["traces"] - checked
    rates["inconclusive"] = rate(inconclusive, group["traces"])
    return {"traces": group["traces"], "checked": checked, "inconclusive": inconclusive, **counted, "rates": rates}


def compared(before: Row, after: Row) -> list[Row]:
    """A rate has risen if Newcombe's interval for the difference lies above 0."""
    return [_compared(name, before["rates"][name], after["rates"][name]) for name in _COMPARED]


def _compared(measure: str, old: Row, new: Row) -> Row:
    row: Row = {"measure": measure, "before": old, "after": new, "low": None, "high": None, "regression": False}
    if old["of"] and new["of"]:
        rise = new["rate"] - old["rate"]
        low = rise - hypot(new["rate"] - new["low"], old["high"] - old["rate"])
        high = rise + hypot(new["high"] - new["rate"], old["rate"] - old["low"])
        row |= {"low": round(low, 4), "high": round(high, 4), "regression": low > 0}
    return row
