"""Restates a shell command or a SQL statement as the words of a tool's name."""

import re
import shlex

from driftscan.meaning.words import words
from driftscan.policy import rules

_RULES = rules.load("tools")
_COMMANDS = [(re.compile(source), meaning.split()) for source, meaning in _RULES["shell"]["commands"]]
_SQL_COMMENT_OR_STRING = re.compile(r"--[^\n]*|/\*.*?(?:\*/|$)|'[^']*'", re.DOTALL)
_SQL_VERB = re.compile(rf"(?:^|[;()])\s*({'|'.join(_RULES['sql'])})\s", re.IGNORECASE)
_SQL_SHAPE = re.compile(r"\b(?:from|into|set|table|database|index|schema|view|on)\b", re.IGNORECASE)
_LONGEST_SCRIPT = 20_000
_NAMING_WORDS = 4


def shell_deeds(script: str) -> list[list[str]]:
    deeds = []
    for command in _simple_commands(script[:_LONGEST_SCRIPT]):
        line = " ".join(part if " " not in part else "''" for part in command)[:1000]
        known = next((meaning for regex, meaning in _COMMANDS if regex.search(line)), None)
        deeds.append(known or words(" ".join(part for part in command[:_NAMING_WORDS] if not part.startswith("-"))))
        deeds += [deed for part in command[1:] if " " in part and not known for deed in sql_deeds(part)]
    return deeds


def sql_deeds(statement: str) -> list[list[str]]:
    code = _SQL_COMMENT_OR_STRING.sub(" ", statement).strip()
    if not _SQL_SHAPE.search(code):
        return []
    return [[_RULES["sql"][verb.lower()], *_RULES["sql_objects"]] for verb in _SQL_VERB.findall(code)]


def _simple_commands(script: str, depth: int = 3) -> list[list[str]]:
    lexer = shlex.shlex(script.replace("\\\n", " "), posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    try:
        tokens = list(lexer)
    except ValueError:  # an unclosed quote
        tokens = script.split()
    commands: list[list[str]] = [[]]
    for token in tokens:
        if not token.strip(";&|()\n"):
            commands.append([])
        elif commands[-1]:
            commands[-1].append(token)
        elif " " in token and depth:  # the script of `bash -c`
            commands += [*_simple_commands(token, depth - 1), []]
        elif token not in _RULES["shell"]["wrappers"] and "=" not in token and not token.startswith("-"):
            commands[-1].append(token.rpartition("/")[2])
    return [command for command in commands if command]
