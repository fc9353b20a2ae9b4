"""What `driftscan doctor` prints. Log text and file names are passed as `Text`, so they are never read as markup."""

from rich.console import Console
from rich.text import Text

from driftscan.model.trace import ALL_CHECKS
from driftscan.policy import rules
from driftscan.report.diagnosis import Diagnosis, Lack, Source
from driftscan.report.text import counted, one_line

_SHOWN = 12
_LABEL_WIDTH = 24


def print_diagnosis(diagnosis: Diagnosis, console: Console) -> None:
    lacks = [lack for source in diagnosis.sources for lack in source.lacks[:_SHOWN]]
    numbers = {fix: n for n, fix in enumerate(dict.fromkeys(fix for lack in lacks for fix in lack.fixes), start=1)}
    for source in diagnosis.sources:
        _source(console, source, numbers)
    _unread(console, diagnosis)
    for fix, number in numbers.items():
        _heading(console, f"Fix {number}")
        _wrapped(console, rules.load("logging")["fixes"][fix])
        # Neither indented nor wrapped, so that it survives copying.
        snippet = (rules.bundled("rules") / "snippets" / fix).read_text(encoding="utf-8")
        console.print(Text(f"\n{snippet}"), soft_wrap=True)
    if not diagnosis.has_traces:
        _heading(console, "Forms that driftscan knows")
        for name in diagnosis.known_forms:
            _wrapped(console, name)
        console.print(Text(f"\nCode that writes such logs: {rules.bundled('rules') / 'snippets'}"), soft_wrap=True)


def _source(console: Console, source: Source, numbers: dict[str, int]) -> None:
    _heading(console, source.name)
    counts = counted(source.traces, "trace"), counted(source.calls, "tool call"), counted(source.handoffs, "handoff")
    _wrapped(console, f"{counts[0]}, {counts[1]} and {counts[2]} in {counted(source.files, 'file')}")
    for file in source.first_files:
        _path(console, file, 4)
    _more(console, source.files - len(source.first_files), 4)
    console.print()
    if not source.traces:
        return
    _wrapped(console, "Supports the check of")
    for check in ALL_CHECKS:
        _answer(console, check.capitalize(), source, check)
    _wrapped(console, "Holds")
    for ability, about in rules.load("logging")["abilities"].items():
        _answer(console, about["label"], source, ability, about.get("unseen", "none seen"))
    for title, blocks in (("Lacks, and a check needs it", True), ("Lacks, though the checks run without it", False)):
        lacks = [lack for lack in source.lacks[:_SHOWN] if lack.blocks is blocks]
        if lacks:
            _wrapped(console, title)
        for lack in lacks:
            _lack(console, lack, source, numbers)
    _more(console, len(source.lacks) - _SHOWN, 4)
    if source.undecided:
        _wrapped(
            console,
            f"The rules alone left a question open in {counted(source.undecided, 'trace')}. That is no fault of the "
            "log: driftscan analyze puts such questions to the models, and lists any that remain.",
        )
    console.print()


def _answer(console: Console, label: str, source: Source, name: str, unseen: str = "") -> None:
    held, lacked = source.held[name], source.lacked[name]
    if held and lacked:
        answer = f"not in {lacked:,} of {counted(source.traces, 'trace')}", "yellow"
    elif 0 < held < source.traces:
        answer = f"yes, seen in {held:,} of {source.traces:,} traces", "green"
    else:
        answer = ("yes", "green") if held else ("no", "red") if lacked else (unseen, "dim")
    console.print(Text.assemble(f"    {label:{_LABEL_WIDTH}}", answer), soft_wrap=True)


def _lack(console: Console, lack: Lack, source: Source, numbers: dict[str, int]) -> None:
    fixes = " or ".join(", ".join(map(str, sorted(numbers[fix] for fix in lack.fixes))).rsplit(", ", 1))
    missing = f"{'For example: ' if lack.varies else ''}{one_line(lack.missing)}"
    remedy = lack.remedy if lack.blocks or not fixes else ""
    _wrapped(console, f"{missing} {remedy} {fixes and f'See fix {fixes}.'}", 6, "    - ")
    if lack.traces < source.traces:
        _path(console, f"In {counted(lack.traces, 'trace')}, as in {lack.file}", 6)


def _unread(console: Console, diagnosis: Diagnosis) -> None:
    if not diagnosis.unread and not diagnosis.empty["files"]:
        return
    _heading(console, "Not read")
    for cause in diagnosis.unread[:_SHOWN]:
        first = cause["first"]
        places = f"{counted(cause['places'], 'place')} in " if cause["places"] > cause["files"] else ""
        _wrapped(console, f"{places}{counted(cause['files'], 'file')}: {first['message']}")
        place = ", ".join(filter(None, (first["file"], first["locator"])))
        _path(console, place if cause["places"] == 1 else f"such as {place}", 4)
    _more(console, len(diagnosis.unread) - _SHOWN, 2)
    if files := diagnosis.empty["files"]:
        _wrapped(console, f"{counted(files, 'file')}: empty")
        _path(console, diagnosis.empty["file"] if files == 1 else f"such as {diagnosis.empty['file']}", 4)
    console.print()


def _heading(console: Console, title: str) -> None:
    console.print(Text(title, "bold"), soft_wrap=True)


def _more(console: Console, number: int, indent: int) -> None:
    if number > 0:
        _wrapped(console, f"… and {number:,} more", indent)


def _path(console: Console, line: str, indent: int) -> None:
    """A path must survive copying, so it is not wrapped."""
    console.print(Text(" " * indent + one_line(line, 4096), "dim"), soft_wrap=True)


def _wrapped(console: Console, line: str, indent: int = 2, opening: str = "") -> None:
    for wrapped in Text(one_line(line, 1000)).wrap(console, max(console.width - indent, 20)):
        console.print(Text(f"{opening:{indent}}{wrapped.plain.rstrip()}"), soft_wrap=True)
        opening = ""
