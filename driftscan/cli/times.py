"""Reads the times that options take."""

import re
from datetime import UTC, date, datetime, timedelta

import typer

_AGE = re.compile(r"(\d{1,5})([hdw])")
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def moment(text: str) -> datetime:
    """Return a date, a time or an age as UTC with no zone."""
    try:
        if age := _AGE.fullmatch(text):
            return (datetime.now(UTC) - int(age[1]) * _UNITS[age[2]]).replace(tzinfo=None, microsecond=0)
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except (ValueError, OverflowError):
        raise typer.BadParameter("give a date, a time or an age: 2026-01-05, 2026-01-05T09:00, 24h or 7d") from None


def last_day(text: str) -> date:
    today = datetime.now(UTC).date()
    try:
        day = today + int(span[1]) * _UNITS[span[2]] if (span := _AGE.fullmatch(text)) else date.fromisoformat(text)
    except (ValueError, OverflowError):
        raise typer.BadParameter("give a date or a length of time: 2026-03-31 or 30d") from None
    if day < today:
        raise typer.BadParameter(f"{day} has passed")
    return day
