"""Finds the tool calls in the JavaScript program that Codex's `exec` runs, without running it."""

import re
from typing import Any

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?|[\w$]+|\S|\n""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_SUBSTITUTION = re.compile(r"(?<!\\)\$\{([^{}]*)\}")
_CONSTANTS = {"true": True, "false": False, "null": ""}
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_ENDS = ("", ",", ";", *_CLOSING.values())
_MAX_NESTING = 16
_LONGEST_VALUE = 1_000_000

Operation = tuple[str, Any]  # a tool and its arguments, in which None stands for what only a run would tell


def operations_in(program: str) -> tuple[list[Operation], bool]:
    """Return the calls of `tools`, and whether their arguments are all spelt out."""
    parser = _Parser(program)
    while parser.peek():
        parser.value(0)
        parser.skip(*_ENDS)
    return parser.operations, parser.is_complete


class _Parser:
    """Evaluates literals, constants and sums of strings, and passes over all else."""

    def __init__(self, program: str) -> None:
        self.operations: list[Operation] = []
        self.is_complete = True
        self._tokens: list[str] = []
        self._line_starts: set[int] = set()
        for token in _TOKEN.findall(program):
            if token == "\n":
                self._line_starts.add(len(self._tokens))
            elif not token.startswith(("//", "/*")):
                self._tokens.append(token)
        self._at = 0
        self._unknowns = 0
        self._known: dict[str, Any] = dict(_CONSTANTS)
        self._budget = _LONGEST_VALUE + len(program)  # constants can double a text with each line

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[self._at + ahead] if self._at + ahead < len(self._tokens) else ""

    def take(self) -> str:
        token, self._at = self.peek(), self._at + 1
        return token

    def skip(self, *tokens: str) -> None:
        self._at += self.peek() in tokens

    def value(self, depth: int) -> Any:
        """Read up to the next comma, closing bracket or end of a statement."""
        terms: list[Any] = []
        is_sum = True
        while self.peek() not in _ENDS:
            if self.peek() in ("const", "let", "var") and self.peek(2) == "=" and depth < _MAX_NESTING:
                self._declare(depth)
                continue
            terms.append(self._term(depth))
            if self._at in self._line_starts and self.peek().isidentifier():
                break
            is_sum &= self.peek() in ("+", *_ENDS)
            self.skip("+")
        if is_sum and len(terms) == 1:
            return terms[0]
        if is_sum and all(isinstance(term, str) for term in terms):
            return "".join(terms)
        self._unknowns += 1
        return None

    def _declare(self, depth: int) -> None:
        name, unknowns = self.peek(1), self._unknowns
        self._at += 3
        self._known.pop(name, None)
        value = self.value(depth + 1)
        if unknowns == self._unknowns:
            self._known[name] = value

    def _term(self, depth: int) -> Any:
        if (self.peek(), self.peek(1), self.peek(2)) == ("String", ".", "raw"):
            self._at += 3
            return self.take()[1:-1]
        token = self.take()
        if token == "tools":
            return self._call(depth)
        if token in _CLOSING and depth < _MAX_NESTING:
            return self._group(token, depth + 1)
        if token[0] in "\"'`":
            text = _SUBSTITUTION.sub(self._substitute, token[1:-1]) if token[0] == "`" else token[1:-1]
            return _ESCAPE.sub(_unescape, text)
        if self.peek() == "=" or (self.peek(), self.peek(1)) == ("+", "="):
            self._known.pop(token, None)
        return token if token.isdigit() else self._look_up(token)

    def _look_up(self, name: str) -> Any:
        self._budget -= len(str(self._known[name])) if name in self._known and self._budget > 0 else 0
        if name in self._known and self._budget > 0:
            return self._known[name]
        self._unknowns += 1
        return None

    def _substitute(self, match: re.Match[str]) -> str:
        value = self._look_up(match[1].strip())
        return value.replace("\\", "\\\\") if isinstance(value, str) else match[0]

    def _call(self, depth: int) -> None:
        length = {".": 2, "[": 3}.get(self.peek(), 0)
        name, unknowns = self.peek(1), self._unknowns
        if length and self.peek(length) == "(" and depth < _MAX_NESTING and (length == 2 or name[0] in "\"'"):
            self._at += length + 1
            self.operations.append((name.strip("\"'"), self._group("(", depth + 1)))
            self.is_complete &= unknowns == self._unknowns
        else:  # the tools are passed on, or one is chosen at run time
            self.is_complete = False
        self._unknowns += 1

    def _group(self, opening: str, depth: int) -> Any:
        fields: dict[str, Any] = {}
        elements = []
        while self.peek() not in ("", *_CLOSING.values()):
            key = self.peek().strip("\"'")
            self._at += 2 if opening == "{" and self.peek(1) == ":" else 0
            fields[key] = value = self.value(depth)
            elements.append(value)
            self.skip(",", ";")
        self.take()
        return fields if opening == "{" else elements if opening == "[" else elements[0] if elements else {}


def _unescape(match: re.Match[str]) -> str:
    if len(match[1]) == 1:
        return _ESCAPED.get(match[1], match[1])
    return chr(int(match[1][1:], 16)).encode(errors="replace").decode()
