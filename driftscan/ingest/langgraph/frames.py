"""Recognises the wrappers in which LangGraph's streams and saved states reach a log."""

from typing import Any

from driftscan.ingest.messages import is_message
from driftscan.ingest.record import Record

# A record's stream mode, its namespace and the path to its payload.
Frame = tuple[str, list[Any], tuple[str | int, ...]]

_MODES = frozenset({"values", "updates", "messages", "debug", "tasks", "checkpoints", "tools", "events", "custom"})
_COMMANDS = ("run.start", "input.respond")
_SNAPSHOT = ("values", "next", "config", "metadata", "created_at", "parent_config", "tasks", "interrupts")
_STATE_HOLDERS = frozenset(
    {"values", "state", "request", "body", "input", "inputs", "output", "outputs", "data", "result", "kwargs"}
)


def is_chunk(value: Any) -> bool:
    return isinstance(value, dict | list) and (is_saved_state(value) or frame_of(value) is not None)


def is_saved_state(value: Any) -> bool:
    match value:
        case {"values": dict() | list() | None}:
            return ("next" in value and "tasks" in value) or "thread_id" in value or "checkpoint" in value
        case [dict(), list(), {"configurable": dict()}, _, _, _, list(), *_]:  # a StateSnapshot is a tuple
            return True
    return False


def saved_state(record: Record) -> Record:
    is_tuple = isinstance(record.value, list)
    return record.holding(dict(zip(_SNAPSHOT, record.value, strict=False))) if is_tuple else record


def place_of(state: Record) -> Record:
    """Return the fields that name a saved state's thread, namespace and checkpoint."""
    return state["checkpoint"] or state["config"]["configurable"] or state


def frame_of(value: Any) -> Frame | None:
    match value:
        case {"method": str(mode), "params": dict(params)} if "jsonrpc" not in value:
            if isinstance(namespace := params.get("namespace"), list) and "data" in params:
                return mode, namespace, ("params", "data")
            return (mode, [], ("params",)) if mode in _COMMANDS else None
        case {"event": str(name), "data": data}:  # an event of the newer protocol is found inside its frame
            return (
                None if isinstance(data, dict) and "method" in data and "params" in data else _named(name, data, "data")
            )
        case {"type": str(mode), "ns": list(namespace), "data": _} if mode.partition("/")[0] in _MODES:
            return mode, namespace, ("data",)
        case {"type": "checkpoint" | "task" | "task_result", "step": int(), "payload": dict()}:
            return "debug", [], ()
        case {"__interrupt__": list()} if "messages" not in value:
            return "updates", [], ()
        case list():
            return _tuple_frame(value)
        case dict() if len(value) == 1:  # without subgraphs, a chunk is a bare {node: update}
            ((node, update),) = value.items()
            messages = update.get("messages") if isinstance(update, dict) else None
            is_update = update is None or (isinstance(messages, list) and any(map(is_message, messages)))
            return ("updates", [], ()) if is_update and node not in _STATE_HOLDERS else None
    return None


def _tuple_frame(value: list[Any]) -> Frame | None:
    match value:
        case [list(namespace), str(mode), _] if mode in _MODES and _are_names(namespace):
            return mode, namespace, (2,)
        case [list(namespace), dict(data)] if _are_names(namespace):
            mode = "values" if isinstance(data.get("messages"), list) else "debug" if "payload" in data else "updates"
            return mode, namespace, (1,)
        case [list(namespace), [_, {"langgraph_node": _}]] if _are_names(namespace):
            return "messages", namespace, (1,)
        case [_, {"langgraph_node": _}]:
            return "messages", [], ()
        case [str(name), data] | [str(name), data, str() | None]:
            return _named(name, data, 1)
    return None


def _named(name: str, data: Any, key: str | int) -> Frame | None:
    mode, *namespace = name.split("|")
    is_start = mode == "metadata" and isinstance(data, dict) and "run_id" in data
    is_mode = mode.partition("/")[0] in _MODES and isinstance(data, dict | list)
    return (mode, namespace, (key,)) if is_start or is_mode else None


def _are_names(namespace: list[Any]) -> bool:
    return all(isinstance(segment, str) for segment in namespace)
