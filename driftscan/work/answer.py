"""Answers the workers' questions in one process, from the store where it can."""

from functools import lru_cache, partial

from driftscan.meaning.oracle import Oracle
from driftscan.model.digest import digest
from driftscan.model.question import Question, Reply
from driftscan.model.scan import DriftscanError, UsageError
from driftscan.semantic.files import ModelFiles, locate
from driftscan.store.update import Update
from driftscan.work.runner import Progress


def answer(questions: set[Question], files: ModelFiles, update: Update, progress: Progress) -> dict[Question, Reply]:
    models_digest = files.digest()
    keys = {asked: digest(models_digest, asked) for asked in sorted(questions)}
    replies = update.replies(keys.values())
    if new := [asked for asked, key in keys.items() if key not in replies]:
        try:
            from driftscan.semantic.models import load  # imports torch, which takes seconds

            given = load(files).answer(new, partial(progress, "Judging"))
        except Exception as error:
            message = (
                f"the models failed ({type(error).__name__}). Run driftscan models fetch again, or pass --no-models."
            )
            raise DriftscanError(message) from error
        fresh = {keys[asked]: reply for asked, reply in zip(new, given, strict=True)}
        update.save_replies(fresh)
        replies |= fresh
    return {asked: replies[key] for asked, key in keys.items()}


def live_oracle() -> Oracle:
    """Return an oracle that asks the models at once."""
    if (files := locate()) is None:
        raise UsageError("the models are not set up. Run: driftscan models fetch")
    return _LiveOracle(files)


class _LiveOracle(Oracle):
    def __init__(self, files: ModelFiles) -> None:
        super().__init__({})
        self._files = files

    def ask(self, question: Question) -> Reply:
        return _reply_to(question, self._files)


@lru_cache(maxsize=10_000)
def _reply_to(question: Question, files: ModelFiles) -> Reply:
    from driftscan.semantic.models import load

    return load(files).answer([question], lambda *_: None)[0]
