"""Lays out the fleet page's chart of weeks."""

from datetime import date, timedelta
from typing import NamedTuple

from driftscan.store.queries import Row

_MOST_WEEKS = 26


class Week(NamedTuple):
    x: float  # in percent of the width, so that the chart narrows and its text does not shrink
    monday: date
    group: Row
    follows: bool  # the week before it in the chart, with none between them
    regressions: list[Row]


def chart(groups: list[Row], changes: list[Row]) -> list[Week]:
    """Weeks stand evenly apart, so that one stray trace from last year does not crush the rest."""
    dated = [group for group in groups if group["name"][:1].isdigit() and group["checked"]][-_MOST_WEEKS:]
    regressions = [change for change in changes if change["regression"] and change["time"]]
    weeks: list[Week] = []
    for place, group in enumerate(dated):
        monday = date.fromisoformat(group["name"])
        follows = bool(weeks) and monday - weeks[-1].monday == timedelta(weeks=1)
        its = [change for change in regressions if 0 <= (change["time"].date() - monday).days < 7]
        weeks.append(Week(round(100 * (place + 0.5) / len(dated), 2), monday, group, follows, its))
    return weeks if len(weeks) > 1 else []
