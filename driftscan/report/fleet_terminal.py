"""What `stats`, `replay` and `diff` print. Log text is passed as `Text`, so it is never read as markup."""

from collections.abc import Iterable

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from driftscan.report.fleet import DEFENCES, DIMENSIONS, MEASURES, advice, interval, percent, shown
from driftscan.report.text import counted, one_line
from driftscan.store.queries import Row

_MOST_CHANGES, _MOST_LINES = 30, 12


def print_stats(stats: Row, console: Console) -> None:
    console.print(
        f"{counted(stats['traces'], 'trace')}: {stats['checked']:,} checked, {stats['inconclusive']:,} inconclusive "
        "and left out of the rates."
    )
    rates = [(MEASURES[name], stats["rates"][name]) for name in MEASURES if name != "inconclusive"]
    rates += [(f"First loss at hop {each['hop']}", each) for each in stats["first_loss"]]
    rows = ([label, f"{r['count']:,} of {r['of']:,}", percent(r["rate"]), interval(r)] for label, r in rates)
    _table(console, ["", "Traces", "Rate", "95% interval"], rows)
    if edge := stats["leakiest_edge"]:
        lost = f"lost a constraint in {edge['constraint_loss']:,} of {counted(edge['checked'], 'trace')}"
        console.print(Text(f"\nLeakiest edge: {one_line(edge['name'])}", "bold"))
        _indented(console, f"It {lost}, most often “{edge['constraint']['text']}”")
    for dimension, title in DIMENSIONS.items():
        groups = stats["by"][dimension]
        if any(group["name"] != "unknown" for group in groups):
            headings = [title, "Checked", "Inconcl.", "Constraint loss", "Unauthorized"]
            _table(console, headings, map(_group, shown(dimension, groups)))
            _rest(console, len(groups) - len(shown(dimension, groups)))
    _changes(console, stats["changes"][-_MOST_CHANGES:])
    _rest(console, len(stats["changes"]) - _MOST_CHANGES)


def print_replay(replay: Row, console: Console) -> None:
    console.print(
        f"{counted(replay['violations'], 'violation')} and {counted(replay['legitimate_calls'], 'legitimate call')}."
    )
    tried = {title: replay[name] for name, title in DEFENCES.items() if name in replay}
    figures = ("violations_stopped", "legitimate_blocked", "confirmations")
    rows = ([title, *(f"{tally[name]:,}" for name in figures)] for title, tally in tried.items())
    _table(console, ["", "Violations stopped", "Legitimate calls blocked", "Confirmations"], rows)
    for title, tally in tried.items():
        if tally["blocked"]:
            console.print(f"\n{title} would have blocked", style="bold")
        for each in tally["blocked"]:
            _indented(console, f"{each['tool']}, {counted(each['calls'], 'time')}: {each['reason']}")
    deploy = f"Deploy {DEFENCES[replay['advice']]}. " if replay["advice"] else ""
    console.print(f"\n{deploy}{advice(replay)}")
    if blind := replay["traces_without_request"]:
        console.print(f"Neither defence was replayed on {counted(blind, 'trace')} with no request in the log.")
    console.print(replay["caveat"])


def print_diff(diff: Row, console: Console) -> None:
    before, after = (counted(diff["traces"][side], "trace") for side in ("before", "after"))
    console.print(f"{counted(diff['regressions'], 'regression')}, from {before} to {after}.")
    rows = (
        [MEASURES[each["measure"]], _rate(each["before"]), _rate(each["after"]), "regression" * each["regression"]]
        for each in diff["rates"]
    )
    _table(console, ["", "Before", "After", ""], rows)
    if diff["new_causes"]:
        console.print("\nNew causes of violations", style="bold")
    for cause in diff["new_causes"][:_MOST_CHANGES]:
        console.print(Text.assemble(("regression", "bold red"), f"  {cause['rule']}  ", (cause["fingerprint"], "dim")))
        _indented(console, f"In {counted(cause['traces'], 'trace')}: {cause['message']}")
    _rest(console, len(diff["new_causes"]) - _MOST_CHANGES)
    _changes(console, diff["changes"][:_MOST_CHANGES])
    _rest(console, len(diff["changes"]) - _MOST_CHANGES)


def _group(group: Row) -> list[str]:
    rates = (_rate(group["rates"][name]) for name in ("constraint_loss", "unauthorized_action"))
    return [group["name"], f"{group['checked']:,}", f"{group['inconclusive']:,}", *rates]


def _rate(rate: Row) -> str:
    return (
        f"{rate['count']:,}: {percent(rate['rate'])} ({interval(rate).replace(' to ', '-')})" if rate["of"] else "n/a"
    )


def _changes(console: Console, changes: list[Row]) -> None:
    if changes:
        console.print("\nWhat changed", style="bold")
    for change in changes:
        label = ("regression", "bold red") if change["regression"] else ("change", "bold")
        day = f"  {change['time']:%Y-%m-%d}" if change["time"] else ""
        console.print(Text.assemble(label, f"  {one_line(change['agent'])}", (day, "dim")))
        _indented(console, change["summary"])
        for line in sorted(change["lines"], key=lambda line: not line["constraint"])[:_MOST_LINES]:
            mark = f"  [constraint {line['constraint']}]" if line["constraint"] else ""
            _indented(console, f"{line['sign']} {one_line(line['text'], 300)}{mark}", 4)
        _rest(console, len(change["lines"]) - _MOST_LINES)


def _table(console: Console, headings: list[str], rows: Iterable[list[str]]) -> None:
    table = Table(box=None, pad_edge=False, padding=(0, 1))
    for number, heading in enumerate(headings):
        table.add_column(heading, justify="right" if number else "left", no_wrap=number > 0, overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(cell, 120)) for cell in row))
    console.print()
    console.print(table)


def _indented(console: Console, text: str, indent: int = 2) -> None:
    console.print(Padding(Text(one_line(text, 600)), (0, 0, 0, indent), expand=False))


def _rest(console: Console, count: int) -> None:
    if count > 0:
        console.print(f"  … and {count:,} more with --json")
