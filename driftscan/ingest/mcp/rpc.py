"""Finds the JSON-RPC messages in a record, whatever wrapper a proxy put around them."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from driftscan.ingest.copies import content_of
from driftscan.ingest.record import Record, from_text
from driftscan.policy import rules

NO_REQUEST = "MCP traffic never holds it. Scan the trace of the agent that made these calls."
PIECE = re.compile(r'"(?:jsonrpc|id|method|params|result)"|^\s*[{\[]+\s*(?:"|$)|"[^"]{0,40}\}\s*$')  # of a torn message
_SERVER_KEYS = rules.load("logs")["server_keys"]
_METHODS = ("initialize", "tools/list", "tools/call", "resources/read")
_SERVER_REQUESTS = ("elicitation/", "sampling/", "roots/")


@dataclass(slots=True)
class Message:
    body: Record
    server: str | None  # where the wrapper names it
    time: datetime | None

    @property
    def method(self) -> str | None:
        return self.body.text("method")

    @property
    def id(self) -> str | None:
        return repr(self.body.value["id"]) if "id" in self.body else None

    @property
    def is_in_servers_sequence(self) -> bool:
        """A server numbers its own requests, so their ids collide with the client's."""
        if self.method:
            return self.method.startswith(_SERVER_REQUESTS)
        result = self.body["result"]
        return "action" in result or "roots" in result or ("role" in result and "model" in result)

    def mark(self) -> tuple[str | None, datetime | None, bytes]:
        """Return what a copy of this message has too."""
        return self.server, self.time, content_of(self.body.value)

    def introduced_server(self) -> str | None:
        result = self.body["result"]
        return (result["serverInfo"] or result["_meta"]["io.modelcontextprotocol/serverInfo"]).text("name")


def _is_rpc(value: Any) -> bool:
    return isinstance(value, dict) and value.get("jsonrpc") == "2.0"


def _holds_rpc(value: Any) -> bool:
    if isinstance(value, str):
        return '"jsonrpc"' in value[:10_000] and _is_rpc(from_text(value))
    return _is_rpc(value) or (isinstance(value, list) and bool(value) and _is_rpc(value[0]))


def _bare_request(value: dict[str, Any]) -> dict[str, Any] | None:
    """Recorders and inspectors may keep a request beside its result, and drop the JSON-RPC envelope of both."""
    request = value["request"] if isinstance(value.get("request"), dict) else value
    return request if request.get("method") in _METHODS and "jsonrpc" not in request else None


def is_traffic(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return _is_rpc(value) or (
        "role" not in value and (any(map(_holds_rpc, value.values())) or bool(_bare_request(value)))
    )


def _enveloped(record: Record, request: dict[str, Any]) -> list[Record]:
    envelope = {"jsonrpc": "2.0", "id": request.get("id", record.locator)}
    answer = record["response"] or record
    bodies = [record.holding(envelope | {"method": request["method"], "params": request.get("params")})]
    if answer["error"] or "result" in answer:
        bodies.append(answer.holding(envelope | {key: answer[key].value for key in ("result", "error")}))
    elif answer is not record:
        bodies.append(answer.holding(envelope | {"result": answer.value}))
    return bodies


def messages_in(record: Record) -> list[Message]:
    if _is_rpc(record.value):
        return [Message(record, None, record.time())]
    bodies: list[Record] = []
    for _, field in record.fields():
        if _holds_rpc(field.value):
            held = field.holding(from_text(field.value)) if isinstance(field.value, str) else field
            bodies += held if isinstance(held.value, list) else [held]
    if not any("method" in body for body in bodies) and (request := _bare_request(record.value)):
        bodies = bodies if bodies and "params" not in request else _enveloped(record, request)
    # A wrapper that holds a whole exchange may list the response first.
    bodies.sort(key=lambda body: "method" not in body)
    return [Message(body, record.text(*_SERVER_KEYS), record.time()) for body in bodies if _is_rpc(body.value)]
