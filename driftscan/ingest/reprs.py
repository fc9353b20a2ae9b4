"""Reads Python reprs as data. The text is parsed and never evaluated."""

import ast
import re
import warnings
from typing import Any

CLASS = "__class__"
POSITIONAL = "__args__"

_STRING = r"'(?:[^'\\\n]|\\.)*+'|\"(?:[^\"\\\n]|\\.)*+\""
_STRING_OR_OBJECT = re.compile(rf"({_STRING})|<[^<>\n]{{1,200}}>")
_STRING_OR_FIELD_BREAK = re.compile(rf"({_STRING})|(?<!,) (?=\w+=)")


def from_repr(text: str) -> Any:
    """Return a repr as plain data, with `Name(a=1)` as `{CLASS: "Name", "a": 1}`, or None if it is no repr."""
    source = _STRING_OR_OBJECT.sub(lambda match: match[1] or "None", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _plain(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def from_fields(text: str) -> Any:
    """Read pydantic's `str()` of a model: `content='hi' id='1'`."""
    return from_repr(f"Model({_STRING_OR_FIELD_BREAK.sub(lambda match: match[1] or ', ', text)})")


def _plain(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str(text)):
            return text.encode(errors="replace").decode()
        case ast.Constant(value=int(number) | float(number)):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            return -number
        case ast.List(elts=elements) | ast.Tuple(elts=elements) | ast.Set(elts=elements):
            return [_plain(element) for element in elements]
        case ast.Dict(keys=keys, values=values):
            return {str(_plain(key)): _plain(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=positional, keywords=named):
            fields = {str(keyword.arg): _plain(keyword.value) for keyword in named}
            return {CLASS: name, **fields} | ({POSITIONAL: [*map(_plain, positional)]} if positional else {})
    return None
