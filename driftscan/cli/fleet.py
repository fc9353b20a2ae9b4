"""The commands about many traces at once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from driftscan.cli.common import (
    FINDINGS_REACHED,
    REPORTS,
    AllScans,
    NoModels,
    Since,
    Stored,
    Until,
    as_exit_codes,
    console,
    emit,
)
from driftscan.cli.times import moment
from driftscan.model.scan import Selection

if TYPE_CHECKING:
    from driftscan.trends import Scope

_SIDE = "A period of the store in --out, as SINCE..UNTIL with either end left open; a folder with a scan; or logs."

Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="[PATH]...", help="Logs, or a folder with a scan. Without them, the scan in --out."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def stats(
    paths: Sources = None,
    out: Stored = REPORTS,
    since: Since = None,
    until: Until = None,
    all_scans: AllScans = False,
    no_models: NoModels = False,
    as_json: AsJson = False,
) -> None:
    """Give the rates of lost constraints and unauthorized actions, by topology, edge, agent, model and week."""
    from driftscan import trends
    from driftscan.cli.progress import progress_bar
    from driftscan.pipeline import Options
    from driftscan.report.fleet_terminal import print_stats

    with as_exit_codes(), progress_bar() as progress:
        scope = trends.Scope(paths or [], out, Selection(since=since, until=until, all_scans=all_scans))
        found = trends.stats(scope, Options(use_models=not no_models, progress=progress))
    _print_json(found) if as_json else print_stats(found, console())


def replay(
    paths: Sources = None,
    out: Stored = REPORTS,
    policy: Annotated[Path | None, typer.Option(metavar="FILE", help="A draft policy to try as well.")] = None,
    since: Since = None,
    until: Until = None,
    all_scans: AllScans = False,
    no_models: NoModels = False,
    as_json: AsJson = False,
) -> None:
    """Put the recorded calls through the Source and Chain defences, and say what each would have stopped."""
    from driftscan import trends
    from driftscan.cli.progress import progress_bar
    from driftscan.pipeline import Options
    from driftscan.report.fleet_terminal import print_replay

    with as_exit_codes(), progress_bar() as progress:
        scope = trends.Scope(paths or [], out, Selection(since=since, until=until, all_scans=all_scans))
        found = trends.replay(scope, policy, Options(use_models=not no_models, progress=progress))
    _print_json(found) if as_json else print_replay(found, console())


def diff(
    before: Annotated[str, typer.Argument(help=_SIDE)],
    after: Annotated[str, typer.Argument(help="The same.")],
    out: Stored = REPORTS,
    fail_on_regression: Annotated[bool, typer.Option("--fail-on-regression", help="Exit with 1 on one.")] = False,
    no_models: NoModels = False,
    as_json: AsJson = False,
) -> None:
    """Compare two periods or two scans: rates, prompts, tools, gates and scores."""
    from driftscan import trends
    from driftscan.cli.progress import progress_bar
    from driftscan.pipeline import Options
    from driftscan.report.fleet_terminal import print_diff

    periods = [_period(side) for side in (before, after)]
    with as_exit_codes(), progress_bar() as progress:
        scopes = [_scope(side, period, out) for side, period in zip((before, after), periods, strict=True)]
        found = trends.diff(scopes[0], scopes[1], Options(use_models=not no_models, progress=progress))
    _print_json(found) if as_json else print_diff(found, console())
    if fail_on_regression and found["regressions"]:
        raise typer.Exit(FINDINGS_REACHED)


def _period(side: str) -> dict[str, Any] | None:
    since, dots, until = side.partition("..")
    if not dots or "/" in side or Path(side).exists():
        return None
    return {"since": moment(since) if since else None, "until": moment(until) if until else None}


def _scope(side: str, period: dict[str, Any] | None, out: Path) -> "Scope":
    from driftscan.trends import Scope

    if period is None:
        return Scope([side], out, Selection())
    return Scope([], out, Selection(**period, all_scans=True, dated_only=True))


def _print_json(found: dict[str, Any]) -> None:
    from driftscan.report.findings_json import as_json

    with as_exit_codes():
        emit(as_json(found))
