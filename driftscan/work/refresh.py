"""Brings a store up to date with some files: read what changed, regroup, analyse what is new."""

from collections import defaultdict
from functools import partial

from driftscan.ingest.decode import UNKNOWN_FILE, UNKNOWN_RECORD
from driftscan.ingest.discover import File
from driftscan.ingest.pieces import SMALLEST_CUT
from driftscan.ingest.regroup import regroup
from driftscan.model.digest import digest
from driftscan.model.question import Question
from driftscan.model.scan import Limits, Problem, Source
from driftscan.policy.rules import engine_digest
from driftscan.policy.user import Policy
from driftscan.semantic.files import ModelFiles
from driftscan.store.update import Update
from driftscan.work.analyse import Bundle, analyse_bundles
from driftscan.work.answer import answer
from driftscan.work.read import Read, Reading, plan_files, read_files
from driftscan.work.runner import Runner
from driftscan.work.spills import Spilled


class Refresh:
    def __init__(self, files: dict[str, File], update: Update, runner: Runner, limits: Limits) -> None:
        reading = digest(engine_digest(), limits)
        self._files = {
            name: file._replace(stamp=file.stamp and f"{reading} {file.stamp}") for name, file in files.items()
        }
        self._update, self._runner, self._limits = update, runner, limits
        self._spilled: dict[str, list[Spilled]] = {}

    def run(self, policy: Policy, models: ModelFiles | None, settings: str) -> int:
        """Return how many files had to be read."""
        update, stamps = self._update, {name: file.stamp for name, file in self._files.items()}
        unchanged = {
            name for name, stamp in update.stamps().items() if stamp and stamps.get(self._holder(name)) == stamp
        }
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
        del bundles, new
        self._analyse(jobs, policy, models)
        update.finish()
        return len(self._spilled.keys() & self._files.keys())

    def _analyse(self, jobs: list[Bundle], policy: Policy, models: ModelFiles | None) -> None:
        """A reply can raise new questions, so a bundle goes round until it has none."""
        work = partial(analyse_bundles, policy=policy, schemas=self._update.schemas)
        while True:
            questions: dict[str, list[Question]] = {}
            for batch in self._runner.map_from_spills("Analysing", work, jobs):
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

    def _read(self, names: set[str]) -> list[Source]:
        files = [self._files[name] for name in sorted(names)]
        large = [file for file in files if file.size >= SMALLEST_CUT]
        planned = self._runner.map("Measuring", partial(plan_files, limits=self._limits), large) if large else ()
        plans = {file.name: plan for batch in planned for file, plan in batch if plan}
        readings = [Reading(self._files[name], piece) for name, plan in plans.items() for piece in plan.pieces]
        read = self._read_all(readings + [Reading(file) for file in files if file.name not in plans])
        if again := [name for name, its in read.items() if any(each.needs_whole for each in its)]:
            read |= self._read_all([Reading(self._files[name]) for name in again])
        self._spilled |= {name: [each for piece in its for each in piece.spilled] for name, its in read.items()}
        sources = {name: _joined([each.source for each in its]) for name, its in read.items()}
        sources |= {
            name: sources[name]._replace(size=plan.size, sha256=plan.sha256)
            for name, plan in plans.items()
            if name not in again
        }
        return list(sources.values())

    def _read_all(self, readings: list[Reading]) -> dict[str, list[Read]]:
        by_source = defaultdict(list)
        for batch in self._runner.map_to_spills("Reading", partial(read_files, limits=self._limits), readings):
            for read in batch:
                by_source[read.source.file].append(read)
        return by_source


def _joined(pieces: list[Source]) -> Source:
    if len(pieces) == 1:
        return pieces[0]
    fragments = [fragment for piece in pieces for fragment in piece.fragments]
    problems = [problem for piece in pieces for problem in piece.problems]
    if not fragments and {problem.message for problem in problems} == {UNKNOWN_RECORD}:
        problems = [Problem(pieces[0].file, "", UNKNOWN_FILE)]
    return pieces[-1]._replace(
        stamp=min(piece.stamp for piece in pieces),
        fragments=[fragment._replace(number=number) for number, fragment in enumerate(fragments)],
        problems=problems,
    )
