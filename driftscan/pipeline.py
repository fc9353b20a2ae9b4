"""The order of a scan's steps."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from driftscan.ingest.discover import discover, name_of, size_of, stamp_of
from driftscan.ingest.registry import BY_FORM
from driftscan.ingest.regroup import regroup
from driftscan.model.digest import digest
from driftscan.model.question import Question
from driftscan.model.scan import STORE, DriftscanError, Limits, OutputError, ScanResult, Source, UsageError
from driftscan.policy.loading import load_policy
from driftscan.policy.rules import engine_digest
from driftscan.policy.user import Policy
from driftscan.report.diagnosis import Diagnosis, diagnose
from driftscan.report.draft import draft_policy
from driftscan.report.findings_json import write_json
from driftscan.report.pages import write_html
from driftscan.report.result import result_of
from driftscan.semantic.files import ModelFiles, locate
from driftscan.store.contents import contents
from driftscan.store.database import Database, open_store
from driftscan.store.queries import Row, agents_seen, has_traces, most_used, tools_seen
from driftscan.store.scan import last_scan
from driftscan.store.update import Update
from driftscan.work.analyse import Bundle, analyse_bundles
from driftscan.work.answer import answer
from driftscan.work.read import File, Spilled, read_files
from driftscan.work.runner import Progress, Runner


@dataclass(frozen=True)
class Options:
    policy_file: Path | None = None
    use_models: bool = True
    limits: Limits = field(default_factory=Limits)
    progress: Progress = lambda *_: None


def scan(paths: list[Path], out: Path, options: Options) -> ScanResult:
    if not paths:
        raise UsageError("name at least one file or folder")
    with _scanned(paths, out, load_policy(options.policy_file), options) as (database, files, files_read):
        stored = last_scan(database)
    with _writing(out):
        write_json(stored, out)
        write_html(stored, out)
    return result_of(stored, out, files, files_read)


def tools(paths: list[Path], out: Path, options: Options) -> list[Row]:
    """Return the tools in some logs, or with no paths those of the last scan in `out`. No report changes."""
    if paths:
        with _scanned_aside(paths, load_policy(options.policy_file), options) as database:
            return tools_seen(database)
    if options.policy_file or not (out / STORE).is_file():
        lack = "--policy needs logs to apply to" if options.policy_file else f"{out} holds no scan"
        raise UsageError(f"{lack}. Name the logs: driftscan tools PATH")
    with open_store(out / STORE) as database:
        return tools_seen(database)


def draft(paths: list[Path], to: Path, options: Options) -> None:
    if to.exists():
        raise UsageError(f"{to} exists. Remove it, or choose another with --to")
    with _scanned_aside(paths, Policy(), options) as database:
        text = draft_policy(agents_seen(database), tools_seen(database), most_used(database))
    try:
        to.write_text(text, encoding="utf-8")
    except OSError as error:
        raise OutputError(f"cannot write {to}: {error.strerror}") from error


def doctor(paths: list[Path], limits: Limits, progress: Progress) -> Diagnosis:
    """Say what some logs hold and lack. Neither a policy nor the models can change that, so it uses none."""
    options = Options(use_models=False, limits=limits, progress=progress)
    with _scanned_aside(paths, Policy(), options, needs_traces=False) as database:
        return diagnose(contents(database), BY_FORM)


@contextmanager
def _scanned(paths: list[Path], out: Path, policy: Policy, options: Options) -> Iterator[tuple[Database, int, int]]:
    """Yield the store in `out`, brought up to date, with the number of files and of those that had to be read."""
    models = locate() if options.use_models else None
    settings = digest(engine_digest(), policy, models and models.digest())
    models_state = "used" if models else "missing" if options.use_models else "off"
    with (
        _writing(out),
        tempfile.TemporaryDirectory(prefix="driftscan-") as scratch,
        closing(Runner(options.progress)) as runner,
    ):
        files = discover(paths, scratch)
        out.mkdir(parents=True, exist_ok=True)
        with open_store(out / STORE) as database:
            update = Update(database, [name_of(path) for path in paths], settings, models_state, policy.file)
            files_read = _Scan(files, update, runner, scratch, options.limits).run(policy, models, settings)
            yield database, len(files), files_read


@contextmanager
def _scanned_aside(
    paths: list[Path], policy: Policy, options: Options, needs_traces: bool = True
) -> Iterator[Database]:
    with (
        tempfile.TemporaryDirectory(prefix="driftscan-") as scratch,
        _scanned(paths, Path(scratch), policy, options) as (database, _, _),
    ):
        if needs_traces and not has_traces(database):
            raise DriftscanError("no trace could be read")
        yield database


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {error.filename or out}: {error.strerror or error}") from error


class _Scan:
    def __init__(self, files: dict[str, Path], update: Update, runner: Runner, scratch: str, limits: Limits) -> None:
        self._files, self._update, self._runner = files, update, runner
        self._read_files = partial(read_files, scratch=scratch, limits=limits)
        self._reading = digest(engine_digest(), limits)
        self._spilled: dict[str, list[Spilled]] = {}

    def run(self, policy: Policy, models: ModelFiles | None, settings: str) -> int:
        """Bring the store up to date, and return how many files that had to read."""
        update, stored = self._update, self._update.stamps()
        stamps = {name: self._stamp(name) for name in self._files}
        unchanged = {name for name, stamp in stored.items() if stamps.get(self._holder(name)) == stamp}
        update.save_sources(self._read(self._files.keys() - unchanged), unchanged)
        whole = update.whole_bundles()
        while True:
            bundles = regroup(update.fragments(), settings)
            new = {name: fragments for name, fragments in bundles.items() if name not in whole}
            # A changed trace also needs its records from files that did not change.
            unread = {fragment.file for fragments in new.values() for fragment in fragments} - self._spilled.keys()
            if not unread:
                break
            update.save_sources(self._read(set(map(self._holder, unread))))
        update.replace_bundles(bundles.keys() - new.keys(), new)
        jobs = [
            Bundle(
                name,
                its[0].form,
                [(each.file, self._spilled[each.file][each.number]) for each in its],
                {} if models else None,
            )
            for name, its in new.items()
        ]
        self._analyse(jobs, policy, models)
        update.finish()
        return len(self._spilled.keys() & self._files.keys())

    def _analyse(self, jobs: list[Bundle], policy: Policy, models: ModelFiles | None) -> None:
        """A reply can raise new questions, so a bundle goes round until it has none."""
        work = partial(analyse_bundles, policy=policy, schemas=self._update.schemas)
        while True:
            questions: dict[str, list[Question]] = {}
            for batch in self._runner.map("Analysing", work, [(job, job.size) for job in jobs]):
                for analysed in batch:
                    self._update.add(analysed.frames)
                    questions |= analysed.questions
            if not questions or not models:
                return
            replies = answer(set().union(*questions.values()), models, self._update, self._runner.progress)
            jobs = [
                job._replace(replies=(job.replies or {}) | {asked: replies[asked] for asked in questions[job.digest]})
                for job in jobs
                if job.digest in questions
            ]

    def _holder(self, name: str) -> str:
        """Return the file that a source is, or the archive that it lies in."""
        while name and name not in self._files:
            name = name.rpartition("/")[0]
        return name

    def _stamp(self, name: str) -> str:
        return f"{self._reading} {stamp_of(self._files[name])}"

    def _read(self, names: set[str]) -> list[Source]:
        sized = [
            (File(name, self._files[name], self._stamp(name)), size_of(self._files[name])) for name in sorted(names)
        ]
        sources = []
        for batch in self._runner.map("Reading", self._read_files, sized):
            for source, spilled in batch:
                sources.append(source)
                self._spilled[source.file] = spilled
        return sources
