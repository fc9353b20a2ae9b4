"""What a scan reads, and what it returns."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

from driftscan.model.finding import Kind, Verdict

# What a scan writes to its output folder.
STORE, FINDINGS = "driftscan.duckdb", "findings.json"
INDEX, FLEET, PAGES = "index.html", "fleet.html", "trace-pages"
LOCK, DRAFTS = ".driftscan-lock", ".driftscan-drafts"
OUTPUTS = STORE, FINDINGS, INDEX, FLEET, PAGES, LOCK, DRAFTS
MB = 2**20
DEEPEST = 400  # Python cannot walk a value that is much deeper


class DriftscanError(Exception):
    """A scan could not run. The message is fit to show to a user."""


class UsageError(DriftscanError):
    """An argument or the policy is wrong."""


class OutputError(DriftscanError):
    """The store or the report could not be written."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a scan refuses to read. Real logs stay far below the defaults."""

    record_mb: int = 256  # the size of one JSON value
    depth: int = 200  # its nesting
    expansion: int = 500  # how many times its own size a packed file may hold, once that is past 256 MB

    def __post_init__(self) -> None:
        if min(self.record_mb, self.depth, self.expansion) < 1 or self.depth > DEEPEST:
            raise UsageError(f"each limit must be at least 1, and the depth at most {DEEPEST}")


class Format(StrEnum):
    HTML = "html"
    MARKDOWN = "markdown"
    JSON = "json"
    SARIF = "sarif"


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The traces that a report covers. Times are UTC, with no zone."""

    since: datetime | None = None
    until: datetime | None = None
    agents: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    traces: tuple[str, ...] = ()
    all_scans: bool = False
    dated_only: bool = False  # by its start, so that no trace lies in two periods

    def __post_init__(self) -> None:
        if self.since and self.until and self.since >= self.until:
            raise UsageError("--since must be before --until")


class Problem(NamedTuple):
    """Input that could not be read."""

    file: str
    locator: str
    message: str


class Fragment(NamedTuple):
    """The records of one file that belong together. It joins any fragment that offers a key it needs."""

    file: str
    number: int
    form: str
    digest: str
    offers: list[str]
    needs: list[str]


class Source(NamedTuple):
    """One input file, as it was when it was read."""

    file: str
    stamp: str  # changes whenever the file does
    size: int
    sha256: str
    fragments: list[Fragment]
    problems: list[Problem]


@dataclass(frozen=True)
class FindingSummary:
    fingerprint: str
    rule: str
    kind: Kind
    trace: str
    message: str
    file: str  # with `locator`, where the event that it is about was logged
    locator: str
    accepted: bool  # by the baseline


@dataclass(frozen=True)
class ScanResult:
    """The outcome of `driftscan.analyze`. The files in `out` hold the detail."""

    out: Path
    status: Literal["complete", "partial"]
    models: Literal["used", "off", "missing"]
    policy: str | None  # the name of the file that applied
    verdicts: dict[Verdict, int]  # how many traces got each
    findings: list[FindingSummary]  # worst first, and those about one call together
    coverage: float  # the share of checks, two to a trace, that the logs were enough for; 0 with no trace
    gaps: dict[str, int]  # how many traces have each
    problems: list[Problem]
    traces_read: int  # those outside the period too
    files: int
    files_read: int  # the others were unchanged since an earlier scan
