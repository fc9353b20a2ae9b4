"""Finds the messages in what a tracer kept of a model's request or response, in any provider's shape."""

import re
from collections.abc import Iterator
from typing import Any

from driftscan.ingest.messages import is_message
from driftscan.ingest.parts import call_in, content_text, is_part, result_in
from driftscan.ingest.spans.attributes import decoded, first, in_order, indexed, listed

# Where requests and responses keep their messages, and wrappers their arguments.
_HOLDERS = (
    *("messages", "contents", "choices", "candidates", "generations", "message", "new_message", "output", "input"),
    *("inputs", "prompt", "prompts", "prompt.text", "kwargs", "args", "task", "query", "question", "completion"),
)
_ROLES = {
    **{role: role for role in ("system", "developer", "user", "assistant", "tool", "function")},
    **dict.fromkeys(["ai", "model", "chatbot", "agent", "tool-call"], "assistant"),
    "human": "user",
    "tool-response": "tool",
}
_ROLE_LINE = re.compile(r"^(system|user|human|assistant|ai|tool): ", re.IGNORECASE | re.MULTILINE)
_CUT_JSON = ('[{"', '{"', '[[{"', "[{'", "{'", '"{', '"[')


class Shapes:
    """The messages of one value, each in a shape that `read_message` knows."""

    def __init__(self, value: Any, role: str) -> None:
        """`role` is that of a message which states none."""
        self.is_cut = False
        self.has_roles = False
        self.tools: list[Any] = []
        self._role = role
        self._called: set[str] = set()
        self.messages = list(self._find(value))

    def _find(self, value: Any) -> Iterator[Any]:
        pending = [value]
        while pending:
            match value := decoded(pending.pop()):
                case [str(role), str(text)] if role in _ROLES:
                    pending.append({"role": role, "content": text})
                case list() if value and all(is_part(part) and not is_message(part) for part in value):
                    yield {"role": self._role, "content": value}
                case list():
                    pending += reversed(value)
                case str() if value:
                    yield from self._from_text(value)
                case dict():
                    yield from self._from_object(_without_dots(value), pending)

    def _from_object(self, value: dict[str, Any], pending: list[Any]) -> Iterator[Any]:
        if isinstance(value.get("role"), str):
            self.has_roles = True
            yield from self._message(value)
        elif is_message(value) or str(value.get("type")).endswith(("_call", "_call_output", "_approval_request")):
            self.has_roles = True
            yield {"role": self._role, "content": [value]} if is_part(value) and "call_id" not in value else value
        elif _is_call(value):
            yield from self._message({"role": "assistant", "tool_calls": [value]})
        elif is_part(value):
            yield {"role": self._role, "content": [value]}
        elif value.get("tool_calls") or value.get("toolCalls") or value.get("function_call"):
            yield from self._message({**value, "role": "assistant"})
        elif held := next((value[key] for key in _HOLDERS if value.get(key)), None):
            pending.append(held)
        elif isinstance(value.get("content"), dict):
            pending.append(value["content"])
        elif value.get("parts") or isinstance(value.get("content"), list) or self._role == "assistant":
            # In an input, words with no role may be anybody's.
            yield from self._message({**value, "role": self._role})

    def _from_text(self, text: str) -> Iterator[Any]:
        if text.startswith(_CUT_JSON):
            self.is_cut = True
        elif is_message(text):
            yield text
        elif self._role == "user" and _ROLE_LINE.match(text):
            words, after_tool = _ROLE_LINE.split(text), False
            for role, content in zip(words[1::2], words[2::2], strict=True):
                # A result can hold a line that opens with "user:", so nothing after one speaks for the user.
                after_tool |= role.lower() == "tool"
                is_doubtful = after_tool and _ROLES[role.lower()] != "assistant"
                yield {"role": "tool" if is_doubtful else role, "content": content.strip()}
        else:
            yield {"role": self._role, "content": text}

    def _message(self, fields: dict[str, Any]) -> Iterator[Any]:
        label = fields["role"].lower().removeprefix("messagerole.")
        # Langfuse's JavaScript handler puts a message's name in the place of its role.
        role = _ROLES.get(label) or ("tool" if "tool_call_id" in fields or label in self._called else "assistant")
        content = first(fields, "parts", "content", "contents", "blocks")
        if role == "tool" and _is_definition(content):  # and its Python handler lists the tools as messages
            self.tools.append(content)
            return
        asked = listed(decoded(first(fields, "tool_calls", "toolCalls")))
        # An attribute holds only text, so parts and even calls may come as JSON.
        if isinstance(content, str) and content.startswith(("[{", '["')) and (parts := listed(decoded(content))):
            if role == "assistant" and all(map(_is_call, parts)):
                asked, content = asked or parts, None
            elif all(map(is_part, parts)) or any(map(result_in, parts)) or any(map(call_in, parts)):
                content = parts
        calls = [*map(_call, asked)]
        extra = fields.get("additional_kwargs")
        for call in calls or listed(extra.get("tool_calls") if isinstance(extra, dict) else None):
            if isinstance(call, dict):
                spec = call["function"] if isinstance(call.get("function"), dict) else call
                self._called.add(str(spec.get("name")).lower())
        if role == "tool" and "tool_call_id" not in fields:
            fields = {**fields, "tool_call_id": first(fields, "toolCallId", "id")}
        content = None if calls and content in ("null", "None") else content
        message = {**fields, "role": role, "content": content, "parts": None}
        yield message | ({"tool_calls": calls} if calls else {})


def system_prompt(value: Any) -> str:
    """Return the instructions that a request or a response keeps apart from its messages."""
    if not isinstance(value, dict):
        return ""
    for fields in (value, value.get("config"), value.get("kwargs")):
        keys = ("system", "instructions", "system_instruction", "systemInstruction")
        if isinstance(fields, dict) and (found := first(fields, *keys)):
            return content_text(found.get("parts", found) if isinstance(found, dict) else found)
    return ""


def _is_definition(content: Any) -> bool:
    if not isinstance(content, dict):
        return False
    return isinstance(content.get("function"), dict) or (
        "name" in content and ("input_schema" in content or "parameters" in content)
    )


def _is_call(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("function"), dict) and "arguments" in value["function"]


def _call(call: Any) -> Any:
    if not isinstance(call := decoded(call), dict):
        return call
    call = _unprefixed(call, "tool_call")
    return {
        **call,
        "id": first(call, "id", "toolCallId"),
        "name": first(call, "name", "function.name", "toolName"),
        **({"arguments": call["function.arguments"]} if "function.arguments" in call else {}),
    }


def _without_dots(value: dict[str, Any]) -> dict[str, Any]:
    """Rebuild a message that OpenInference, OpenLLMetry or any-agent spelt out in dotted keys."""
    if "tool.name" in value:
        return {"tool_calls": [{"name": value["tool.name"], "arguments": value.get("tool.args") or {}}]}
    if not any("." in key for key in value) and not ("role" in value and "contents" in value):
        return value
    fields = _unprefixed(value, "message")
    fields |= {name: in_order(items) for name, items in indexed(fields).items()}
    if contents := listed(fields.pop("contents", None)):
        parts = [_unprefixed(part, "message_content") for part in contents if isinstance(part, dict)]
        fields["content"] = fields.get("content") or [{"type": "text", **part} for part in parts]
    if name := first(fields, "function_call_name", "function_call.name"):
        arguments = first(fields, "function_call_arguments_json", "function_call.arguments")
        fields["function_call"] = {"name": name, "arguments": arguments or {}}
    return fields


def _unprefixed(fields: dict[str, Any], prefix: str) -> dict[str, Any]:
    inner = fields[prefix] if isinstance(fields.get(prefix), dict) else {}
    return {key.removeprefix(f"{prefix}."): value for key, value in fields.items()} | inner
