"""Reads what stands around a file's JSON values: a title, a code fence, a logger's own lines, or server-sent events."""

import re
from collections.abc import Iterable, Iterator

from driftscan.ingest.jsontext import Item, Prose, Value
from driftscan.ingest.mcp import desktop

_EVENT_FIELD = re.compile(r"(event|data|id|retry|):\s*(.*)")
_TITLE_LINES = 10
_CODE_FENCE = "```"


def unframed(items: Iterable[Item]) -> Iterator[Item]:
    """Drop the prose that belongs to the frame. A named server-sent event becomes `{"event": name, "data": value}`."""
    title: list[Prose] | None = []
    event, is_logged = None, False
    for item in desktop.with_entries(items):
        if isinstance(item, Value):
            title, is_logged = None, bool(item.prefix.strip())
            is_event = event and item.prefix.strip() == "data:"
            yield item._replace(data={"event": event, "data": item.data}) if is_event else item
            event = None
        elif not isinstance(item, Prose):
            yield item
        elif field := _EVENT_FIELD.match(item.text):
            event = field[2].strip() if field[1] == "event" else event
        elif title is not None and len(title) < _TITLE_LINES:
            title.append(item)
        elif not is_logged and item.text.strip() != _CODE_FENCE:
            yield item
    yield from title or ()
