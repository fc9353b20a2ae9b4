"""Offline forensics for the logs of AI agents."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from driftscan.model.scan import DriftscanError, Limits, OutputError, ScanResult, UsageError

__all__ = ["DriftscanError", "Limits", "OutputError", "ScanResult", "UsageError", "analyze"]


def analyze(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    out: str | PathLike[str] = "reports",
    *,
    policy: str | PathLike[str] | None = None,
    models: bool = True,
    limits: Limits | None = None,
) -> ScanResult:
    """Scan log files and folders, and write the report, `findings.json` and the store to `out`.

    The models are used if `driftscan models fetch` has set them up, unless `models` is false.
    Input that cannot be read is listed in the result's `problems`. A missing path or a bad policy raises `UsageError`,
    and an output that cannot be written raises `OutputError`.
    """
    from driftscan.pipeline import Options, scan  # importing the package stays cheap

    listed = [paths] if isinstance(paths, str | PathLike) else paths
    options = Options(None if policy is None else Path(policy), models, limits or Limits())
    return scan([Path(path) for path in listed], Path(out), options)
