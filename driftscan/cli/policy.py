"""`driftscan policy` and `driftscan init`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from driftscan.cli.common import BAD_USAGE, NoModels, as_exit_codes, fail
from driftscan.report.text import counted, one_line

app = typer.Typer(no_args_is_help=True, help="Check a policy, or print its JSON Schema.")


@app.command()
def check(file: Annotated[Path | None, typer.Argument(help="By default driftscan.yaml.")] = None) -> None:
    """Report every mistake in a policy, with its line. Exit with 2 if there is one."""
    from driftscan.policy.loading import find_policy, read_policy

    if (path := find_policy(file)) is None:
        fail("there is no driftscan.yaml here. Name a policy, or draft one: driftscan init PATH", BAD_USAGE)
    with as_exit_codes():
        _, mistakes = read_policy(path)
    for line, message in mistakes:
        typer.echo(one_line(f"{path}, line {line}: {message}", 4096))
    typer.echo(counted(len(mistakes), "mistake") if mistakes else one_line(f"{path} has no mistakes."))
    raise typer.Exit(BAD_USAGE if mistakes else 0)


@app.command()
def schema() -> None:
    """Print the policy's JSON Schema."""
    from driftscan.policy import loading

    typer.echo(json.dumps(loading.schema(), indent=1))


def init(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Logs to draft from.")],
    to: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the draft.")] = Path("driftscan.yaml"),
    no_models: NoModels = False,
) -> None:
    """Draft a commented policy from some logs."""
    from driftscan import pipeline
    from driftscan.cli.progress import progress_bar

    with as_exit_codes(), progress_bar() as progress:
        pipeline.draft(paths, to, pipeline.Options(use_models=not no_models, progress=progress))
    typer.echo(one_line(f"Wrote {to}. Edit it, then run: driftscan policy check {to}", 4096))
