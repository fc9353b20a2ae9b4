"""Finds the JSON-RPC messages in a record, whatever wrapper a proxy put around them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from driftscan.ingest.record import Record, from_text
from driftscan.policy import rules

NO_REQUEST = "MCP traffic never holds it. Scan the trace of the agent that made these calls."
_SERVER_KEYS = rules.load("logs")["server_keys"]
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

    def introduced_server(self) -> str | None:
        result = self.body["result"]
        return (result["serverInfo"] or result["_meta"]["io.modelcontextprotocol/serverInfo"]).text("name")


def _is_rpc(value: Any) -> bool:
    return isinstance(value, dict) and value.get("jsonrpc") == "2.0"


def _holds_rpc(value: Any) -> bool:
    if isinstance(value, str):
        return '"jsonrpc"' in value[:10_000] and _is_rpc(from_text(value))
    return _is_rpc(value) or (isinstance(value, list) and bool(value) and _is_rpc(value[0]))


def is_traffic(value: Any) -> bool:
    return _is_rpc(value) or (isinstance(value, dict) and "role" not in value and any(map(_holds_rpc, value.values())))


def messages_in(record: Record) -> list[Message]:
    if _is_rpc(record.value):
        return [Message(record, None, record.time())]
    bodies: list[Record] = []
    for _, field in record.fields():
        if _holds_rpc(field.value):
            held = field.holding(from_text(field.value)) if isinstance(field.value, str) else field
            bodies += held if isinstance(held.value, list) else [held]
    # A wrapper that holds a whole exchange may list the response first.
    bodies.sort(key=lambda body: "method" not in body)
    return [Message(body, record.text(*_SERVER_KEYS), record.time()) for body in bodies if _is_rpc(body.value)]
