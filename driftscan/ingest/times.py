"""Reads a time in the spellings that logs use. With no zone it is UTC. 01/02/2026 is not guessed at."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_EPOCH_UNITS = (1, 1e3, 1e6, 1e9)
_YEAR_5000 = 1e11
_ZONE_NAME = re.compile(r" ?(?:UTC|GMT)$|(?<=\d{4}) [A-Z]{3,4}$")


def parse_time(value: object) -> datetime | None:
    try:
        if isinstance(value, dict):  # MongoDB's form, or Protocol Buffers'
            return parse_time(value.get("$date") or float(value["seconds"]) + float(value.get("nanos", 0)) / 1e9)
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            moment = _spelt(value)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if isinstance(value, str | int | float) and (ticks := float(value)) > 1:
            return datetime.fromtimestamp(next(ticks / unit for unit in _EPOCH_UNITS if ticks / unit < _YEAR_5000), UTC)
    except (ValueError, TypeError, KeyError, OverflowError, OSError, StopIteration):
        pass
    return None


def _spelt(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = text[:100].strip()
    if not text[:4].isdigit():
        return parsedate_to_datetime(text)
    return datetime.fromisoformat(re.sub(r" (?=[+-]\d)", "", _ZONE_NAME.sub("", text.upper().replace("/", "-"))))
