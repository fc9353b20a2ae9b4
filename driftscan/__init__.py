"""Offline forensics for the logs of AI agents."""

from collections.abc import Iterable
from datetime import UTC, datetime
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from driftscan.model.finding import Decision
from driftscan.model.scan import DriftscanError, Limits, OutputError, ScanResult, Selection, UsageError

if TYPE_CHECKING:
    from driftscan.monitor import Monitor

__all__ = ["Decision", "DriftscanError", "Limits", "Monitor", "OutputError", "ScanResult", "UsageError", "analyze"]


def analyze(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    out: str | PathLike[str] = "reports",
    *,
    policy: str | PathLike[str] | None = None,
    models: bool = True,
    limits: Limits | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    baseline: str | PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> ScanResult:
    """Scan log files, folders and fsspec URLs, and write the report, `findings.json` and the store to `out`.

    The models are used if `driftscan models fetch` has set them up, unless `models` is false.
    `since` and `until` pick the period that is reported; a time with no zone is UTC.
    A large scan runs on `jobs` processes, by default one for each core, or on the Dask cluster of `scheduler`.
    Input that cannot be read is listed in the result's `problems`. A missing path or a bad policy raises `UsageError`,
    and an output that cannot be written raises `OutputError`.
    """
    from driftscan.pipeline import Options, scan  # importing the package stays cheap

    listed = [paths] if isinstance(paths, str | PathLike) else paths
    period = Selection(since=_utc(since), until=_utc(until))
    options = Options(_path(policy), models, limits or Limits(), period, _path(baseline), jobs, scheduler)
    return scan([fspath(path) for path in listed], Path(out), options)[0]


def __getattr__(name: str) -> Any:
    if name != "Monitor":
        raise AttributeError(f"module 'driftscan' has no attribute {name!r}")
    from driftscan.monitor import Monitor

    return Monitor


def _path(given: str | PathLike[str] | None) -> Path | None:
    return None if given is None else Path(given)


def _utc(time: datetime | None) -> datetime | None:
    return time.astimezone(UTC).replace(tzinfo=None) if time and time.tzinfo else time
