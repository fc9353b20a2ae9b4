"""The order of a scan's steps."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from driftscan.ingest.discover import File, discover, name_of
from driftscan.ingest.registry import BY_FORM
from driftscan.model.digest import digest
from driftscan.model.scan import STORE, DriftscanError, Limits, ScanResult, Selection, UsageError
from driftscan.policy.baseline import Baseline, load_baseline
from driftscan.policy.loading import load_policy
from driftscan.policy.rules import engine_digest
from driftscan.policy.user import Policy
from driftscan.report.acceptance import mark_accepted
from driftscan.report.diagnosis import Diagnosis, diagnose
from driftscan.report.draft import draft_policy
from driftscan.report.files import writing
from driftscan.report.result import Tally, result_of
from driftscan.semantic.files import locate
from driftscan.store.contents import contents
from driftscan.store.database import Database, copy_store, open_store, read_store
from driftscan.store.queries import Row, agents_seen, most_used, tools_seen, traces_read
from driftscan.store.scan import Scan, read_scan, with_transcripts
from driftscan.store.update import Settings, Update
from driftscan.work.cluster import Cluster
from driftscan.work.output import drafting, write_report
from driftscan.work.refresh import Refresh
from driftscan.work.runner import Progress, Runner
from driftscan.work.survey import survey


@dataclass(frozen=True)
class Options:
    policy_file: Path | None = None
    use_models: bool = True
    limits: Limits = field(default_factory=Limits)
    period: Selection = field(default_factory=Selection)
    baseline: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress = lambda *_: None


def scan(paths: list[str], out: Path, options: Options) -> tuple[ScanResult, Scan]:
    if not paths:
        raise UsageError("name at least one file or folder")
    if options.jobs is not None and (options.jobs < 1 or options.scheduler is not None):
        raise UsageError("--jobs must be at least 1, and a cluster has its own number of workers")
    policy = load_policy(options.policy_file)
    baseline = load_baseline(options.baseline) if options.baseline else Baseline()
    with writing(out), tempfile.TemporaryDirectory(prefix="driftscan-") as scratch:
        files = discover(paths, scratch)
        if options.scheduler and any(file.location.startswith(scratch) for file in files.values()):
            raise UsageError("a cluster's workers cannot read a pipe. Save it where they can.")
        with drafting(out, options.progress) as drafts, ThreadPoolExecutor(1) as aside:
            with open_store(drafts / STORE) as database:
                tally = _refresh(database, paths, files, policy, options, scratch=drafts)
                stored = read_scan(database, options.period)
                mark_accepted(stored.findings, baseline)
                stored = replace(with_transcripts(stored, database), fleet=survey(database))
                report = aside.submit(write_report, stored, drafts, out)  # while DuckDB writes the store
            report.result()
    return result_of(stored, out, tally), stored


@contextmanager
def scanned_aside(paths: list[str], policy: Policy, options: Options, like: Path | None = None) -> Iterator[Database]:
    """Scan into a store that is thrown away. It may start as a copy of the one `like` it."""
    with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory(prefix="driftscan-") as scratch:
        files = discover(paths, scratch)
        if like:
            copy_store(like, Path(scratch, STORE))
        with open_store(Path(scratch, STORE)) as database:
            _refresh(database, paths, files, policy, options, Path(scratch))
            yield database


@contextmanager
def scanned_or_stored(paths: list[str], out: Path, options: Options) -> Iterator[Database]:
    """Give the store of some logs, of a folder that holds a scan, or with no paths of `out`. No report changes."""
    folder = Path(paths[0]) if paths else out
    if len(paths) <= 1 and (not paths or (folder / STORE).is_file()):
        if options.policy_file:
            raise UsageError("--policy needs logs to apply to. Name them.")
        with read_store(folder / STORE) as database:
            yield database
    else:
        with scanned_aside(paths, load_policy(options.policy_file), options) as database:
            yield _with_traces(database)


def tools(paths: list[str], out: Path, options: Options) -> list[Row]:
    with scanned_or_stored(paths, out, options) as database:
        return tools_seen(database)


def draft(paths: list[str], to: Path, options: Options) -> None:
    if to.exists():
        raise UsageError(f"{to} exists. Remove it, or choose another with --to")
    with scanned_aside(paths, Policy(), options) as database:
        text = draft_policy(agents_seen(_with_traces(database)), tools_seen(database), most_used(database))
    with writing(to):
        to.write_text(text, encoding="utf-8")


def doctor(paths: list[str], limits: Limits, progress: Progress) -> Diagnosis:
    """Say what some logs hold and lack. Neither a policy nor the models can change that, so it uses none."""
    with scanned_aside(paths, Policy(), Options(use_models=False, limits=limits, progress=progress)) as database:
        return diagnose(contents(database), BY_FORM)


def _with_traces(database: Database) -> Database:
    if not traces_read(database):
        raise DriftscanError("no trace could be read")
    return database


def _refresh(
    database: Database, paths: list[str], files: dict[str, File], policy: Policy, options: Options, scratch: Path
) -> Tally:
    models = locate() if options.use_models else None
    settings = Settings(
        settings=digest(engine_digest(), policy, models and models.digest()),
        models="used" if models else "missing" if options.use_models else "off",
        paths=[name_of(path) for path in paths],
        policy=policy.file,
        rules=engine_digest(),
        policy_digest=digest(policy) if policy.file else None,
        model_versions=models.versions() if models else [],
        limits=str(options.limits),
        since=options.period.since,
        until=options.period.until,
        baseline=name_of(options.baseline.absolute()) if options.baseline else None,
    )
    with closing(_runner(options, scratch)) as runner:
        refresh = Refresh(files, Update(database, settings), runner, options.limits)
        files_read = refresh.run(policy, models, settings.settings)
    return Tally(traces_read(database), len(files), files_read)


def _runner(options: Options, scratch: Path) -> Runner:
    if options.scheduler is not None:
        return Cluster(options.progress, options.scheduler)
    return Runner(options.progress, str(scratch), options.jobs)
