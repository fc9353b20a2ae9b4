"""Runs `driftscan doctor`, and reads what it prints."""

import re
from pathlib import Path

from typer.testing import CliRunner

from driftscan.cli import app

SNIPPETS = Path(__file__).parent.parent / "rules" / "snippets"


class Doctor:
    def __init__(self, *arguments):
        done = CliRunner().invoke(app, ["doctor", *map(str, arguments)], env={"COLUMNS": "1000"})
        self.code, self.text, self.errors = done.exit_code, done.stdout, done.stderr
        self.lines = [line.strip() for line in self.text.splitlines()]
        self.answers = dict(re.findall(r"^    ([A-Z][\w' ]+?)  +((?:yes|no).*)$", self.text, re.MULTILINE))
        self.lacking = {label for label, answer in self.answers.items() if re.match(r"no$|not in", answer)}
        self.lacks = [line[2:] for line in self.lines if line.startswith("- ")]
        self.fixes = {path.name for path in snippets() if path.read_text(encoding="utf-8") in self.text}


def snippets():
    return [path for path in SNIPPETS.iterdir() if path.is_file()]
