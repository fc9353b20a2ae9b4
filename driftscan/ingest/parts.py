"""Reads one part of a message's content, as OpenAI, Anthropic, Gemini, Bedrock, Vercel and OpenTelemetry write it."""

from typing import Any, NamedTuple

from driftscan.ingest.record import to_text

# Gemini and Bedrock name a part by its one key. The others give it a `type`.
_CALL_KEYS = ("functionCall", "function_call", "toolUse")
_RESULT_KEYS = ("functionResponse", "function_response", "toolResult")
_SILENT_KEYS = frozenset(
    {"thought", "thoughtSignature", "thought_signature", "reasoningContent", "cachePoint"}
    | {"inlineData", "inline_data", "fileData", "file_data"}
)
_CALL_TYPES = frozenset(
    {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "server_tool_call", "tool-call", "function_call"}
)
_RESULT_TYPES = ("tool_result", "tool-result", "tool-error", "tool_call_response", "function_result")
_ID_KEYS = ("tool_use_id", "toolUseId", "toolCallId", "tool_call_id", "call_id", "id")
_NAME_KEYS = ("name", "toolName", "tool_name")
_OUTPUT_KEYS = ("response", "result", "output", "content", "error")
_VERCEL_OUTPUTS = ("text", "json", "content", "error-text", "error-json")


class Call(NamedTuple):
    id: str | None
    tool: str | None
    arguments: Any  # None when they were not logged


class Result(NamedTuple):
    id: str | None
    tool: str | None
    text: str
    failed: bool


def call_in(part: Any) -> Call | None:
    if not isinstance(part, dict):
        return None
    fields = _wrapped(part, _CALL_KEYS)
    if fields is None and _type(part) not in _CALL_TYPES and not ("toolName" in part and "type" not in part):
        return None
    fields = part if fields is None else fields
    key = next((key for key in ("arguments", "args", "input") if key in fields), None)
    # With content capture off, OpenTelemetry keeps the part and leaves out its arguments.
    is_withheld = key is None and _type(part) == "tool_call"
    arguments = None if is_withheld else {} if fields.get(key) is None else fields[key]
    return Call(_text(fields, _ID_KEYS), _text(fields, _NAME_KEYS), arguments)


def result_in(part: Any) -> Result | None:
    if not isinstance(part, dict):
        return None
    fields = _wrapped(part, _RESULT_KEYS)
    if fields is None and not _type(part).endswith(_RESULT_TYPES):
        return None
    fields = part if fields is None else fields
    key = next((key for key in _OUTPUT_KEYS if fields.get(key) is not None), None)
    output = fields.get(key)
    failed = bool(fields.get("is_error") or fields.get("isError")) or fields.get("status") == "error" or key == "error"
    if isinstance(output, dict) and "value" in output and _type(output) in _VERCEL_OUTPUTS:
        output, failed = output["value"], failed or _type(output).startswith("error")
    text = content_text(output) if key == "content" else ""
    return Result(_text(fields, _ID_KEYS), _text(fields, _NAME_KEYS), text or output_text(output), failed)


def is_part(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return _words(value) is not None or call_in(value) is not None or result_in(value) is not None


def content_text(content: Any) -> str:
    """Return the words of a message's content, without its calls, results and reasoning."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(_part_text, content)))
    return "" if content is None else _part_text(content)


def output_text(output: Any) -> str:
    """Return what a tool gave back: the words of its parts, or else its data in full."""
    if isinstance(output, list) and output and all(isinstance(part, dict) and _words(part) for part in output):
        return content_text(output)
    return "" if output is None or output == [] else to_text(output)


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return to_text(part)
    if (words := _words(part)) is not None:
        return words
    if "type" in part:
        inner = part["resource"] if isinstance(part.get("resource"), dict) else part
        return _text(inner, ("text", "refusal")) or ""
    if _wrapped(part, _CALL_KEYS + _RESULT_KEYS) is not None or call_in(part):
        return ""
    return to_text(part["json"] if part.keys() == {"json"} else part)


def _words(part: dict[str, Any]) -> str | None:
    """Return the text of a part that is plainly text or reasoning. A tool's data may have any keys, and is neither."""
    if "type" in part:
        if _type(part) in ("text", "input_text", "output_text"):
            return _text(part, ("text", "content")) or ""
        return "" if _type(part) in ("reasoning", "thinking") else None
    keys = {key for key, value in part.items() if value is not None}
    if not keys or keys - _SILENT_KEYS - {"text"} or not isinstance(part.get("text") or "", str):
        return None
    return "" if part.get("thought") is True else part.get("text") or to_text(part.get("thought") or "")


def _wrapped(part: dict[str, Any], keys: tuple[str, ...]) -> dict[Any, Any] | None:
    return next((part[key] for key in keys if isinstance(part.get(key), dict)), None)


def _type(part: dict[str, Any]) -> str:
    return kind if isinstance(kind := part.get("type"), str) else ""


def _text(fields: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((found for key in keys if (found := fields.get(key)) and isinstance(found, str)), None)
