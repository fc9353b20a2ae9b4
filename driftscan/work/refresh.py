"""Brings a store up to date with some files: read what changed, regroup, analyse what is new."""

from functools import partial
from pathlib import Path

from driftscan.ingest.discover import size_of, stamp_of
from driftscan.ingest.regroup import regroup
from driftscan.model.digest import digest
from driftscan.model.question import Question
from driftscan.model.scan import Limits, Source
from driftscan.policy.rules import engine_digest
from driftscan.policy.user import Policy
from driftscan.semantic.files import ModelFiles
from driftscan.store.update import Update
from driftscan.work.analyse import Bundle, analyse_bundles
from driftscan.work.answer import answer
from driftscan.work.read import File, Spilled, read_files
from driftscan.work.runner import Runner


class Refresh:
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
