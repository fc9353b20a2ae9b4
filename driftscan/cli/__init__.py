"""The command line. It parses arguments and picks the exit code; the layers below do the work."""

import io
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from driftscan.cli import fleet, policy, reviewing, rules, scanning
from driftscan.cli.common import as_exit_codes
from driftscan.semantic.files import SETTING
from driftscan.semantic.files import fetch as download
from driftscan.work.memory import collect_seldom

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(scanning.analyze, scanning.demo, scanning.doctor, scanning.tools),
    *(reviewing.show, reviewing.report, reviewing.query, reviewing.verify, reviewing.baseline, reviewing.prune),
    *(fleet.stats, fleet.diff, fleet.replay, policy.init),
):
    app.command()(command)

models = typer.Typer(no_args_is_help=True, help="Set up the models that judge constraints and injections.")
app.add_typer(models, name="models")
app.add_typer(rules.app, name="rules")
app.add_typer(policy.app, name="policy")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"driftscan {version('driftscan')}")
        raise typer.Exit


@app.callback()
def root(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Offline forensics for AI agent logs: where a constraint was lost, and where the data went."""


@models.command()
def fetch(
    to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", envvar=SETTING, help="Folder to fill, in place of the Hugging Face cache."),
    ] = None,
) -> None:
    """Download the models, about 830 MB."""
    with as_exit_codes():
        download(to)
    typer.echo(f"The models are in {to}. Set {SETTING} to that folder." if to else "The models are ready.")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log may hold characters that the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    collect_seldom()
    app(prog_name="driftscan")
