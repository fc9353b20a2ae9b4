"""Unwraps the JSON bodies of an HTTP archive, so that any reader can recognise them."""

import base64
import binascii
import re
from collections.abc import Iterator
from typing import Any

from driftscan.ingest.record import Record, from_text

_HOST = re.compile(r"//(?:[^/@]*@)?([^/?#]+)")


def is_archive(record: Record) -> bool:
    return "log" in record and isinstance(record["log"]["entries"].value, list)


def exchanges(archive: Record) -> Iterator[Record]:
    for entry in archive["log"]["entries"]:
        request = _payload(entry["request"]["postData"])
        response = _payload(entry["response"]["content"])
        host = _HOST.search(entry["request"].text("url") or "")
        if request or response:
            yield entry.holding(
                {
                    "timestamp": entry.text("startedDateTime"),
                    "server": host and host[1],
                    "request": request,
                    "response": response,
                }
            )


def _payload(body: Record) -> Any:
    text = body.text("text") or ""
    if body.text("encoding") == "base64":
        try:
            text = base64.b64decode(text).decode(errors="replace")
        except (binascii.Error, ValueError):
            body.complain("the body is not valid base64")
            return None
    return payload_in(text, body)


def payload_in(text: str, body: Record) -> Any:
    """Return the JSON value in a body, or the list of those in its server-sent events."""
    if text.lstrip().startswith(("{", "[")):
        return _json(text, body)
    values = []
    for event in re.split(r"\r?\n\r?\n", text):
        lines = [line.strip() for line in re.findall(r"^data: ?(.*)", event, re.MULTILINE)]
        # A logger that drops blank lines runs the events together.
        is_joined = len(lines) > 1 and isinstance(from_text(lines[0]), dict)
        for data in lines if is_joined else ["\n".join(lines)]:
            if data.startswith(("{", "[")) and data != "[DONE]":
                values.append(_json(data, body))
    return values


def _json(text: str, body: Record) -> Any:
    if isinstance(value := from_text(text), str):
        body.complain("the body is not valid JSON")
        return None
    return value
