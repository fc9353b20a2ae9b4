"""Reads a span's attributes, whether they are typed, dotted, nested or JSON inside strings."""

from typing import Any

from driftscan.ingest.record import from_text
from driftscan.ingest.reprs import from_repr
from driftscan.policy import rules

RULES = rules.load("spans")
_MAX_DEPTH = 32
_MAX_KEY_PARTS = 4
_MAX_ENCODINGS = 3


def loosely(fields: Any) -> dict[str, Any]:
    """Return an object's fields under keys that are the same for `spanId`, `span_id`, `spanID` and `SpanId`."""
    if not isinstance(fields, dict):
        return {}
    return {key.replace("_", "").lower(): value for key, value in fields.items() if value is not None}


def first(fields: dict[str, Any], *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) not in (None, "")), None)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def pairs(attributes: Any, depth: int = 0) -> dict[str, Any]:
    """Return attributes as one object. OTLP and Jaeger list them as keys and values, and tables as JSON text."""
    attributes = decoded(attributes)
    if isinstance(attributes, dict):
        return attributes
    named = (pair for pair in listed(attributes) if isinstance(pair, dict) and "key" in pair)
    return {str(pair["key"]): untyped(pair.get("value"), depth + 1) for pair in named}


def untyped(value: Any, depth: int = 0) -> Any:
    """Return the plain value of an OTLP AnyValue."""
    if not isinstance(value, dict) or depth > _MAX_DEPTH:
        return value
    match list(loosely(value).items()):
        case [("arrayvalue", dict(inner))]:
            return [untyped(each, depth + 1) for each in listed(inner.get("values"))]
        case [("kvlistvalue", dict(inner))]:
            return pairs(inner.get("values"), depth)
        case [("stringvalue" | "intvalue" | "doublevalue" | "boolvalue" | "bytesvalue", inner)]:
            return inner
    return value or None


def decoded(value: Any) -> Any:
    """Return the data that a string holds as JSON, perhaps encoded twice, or as a Python repr."""
    for _ in range(_MAX_ENCODINGS):
        if not isinstance(value, str) or not value.lstrip().startswith(("{", "[", '"')):
            break
        inner = from_text(value)
        if inner is value:
            return (from_repr(value) or value) if value.startswith(("{'", "[{'")) else value
        value = inner
    return value


def dotted(attributes: dict[str, Any]) -> dict[str, Any]:
    """Let `{"llm": {"model_name": ...}}` answer to `llm.model_name` too, and drop what stands for nothing."""
    found = level = {key: value for key, value in attributes.items() if value is not None}
    for _ in range(_MAX_KEY_PARTS):
        nested = [(key, value) for key, value in level.items() if isinstance(value, dict)]
        level = {f"{key}.{name}": inner for key, value in nested for name, inner in value.items() if inner is not None}
        found = level | found
    return {key: value for key, value in found.items() if value not in RULES["withheld"]}


def indexed(attributes: dict[str, Any]) -> dict[str, dict[int, dict[str, Any]]]:
    """Gather the attributes that spell out a list, such as `gen_ai.prompt.10.role`, under the list's name."""
    lists: dict[str, dict[int, dict[str, Any]]] = {}
    for key, value in attributes.items():
        words = key.split(".", _MAX_KEY_PARTS + 1)
        at = next((at for at, word in enumerate(words) if word.isdecimal() and len(word) < 9), None)
        if at:
            item = lists.setdefault(".".join(words[:at]), {}).setdefault(int(words[at]), {})
            item[".".join(words[at + 1 :])] = value
    return lists


def in_order(items: dict[int, dict[str, Any]]) -> list[Any]:
    return [items[index].get("", items[index]) for index in sorted(items)]
