"""Answers the workers' questions in one process, from the store where it can."""

from functools import partial

from driftscan.model.digest import digest
from driftscan.model.question import Question, Reply
from driftscan.model.scan import DriftscanError
from driftscan.semantic.files import ModelFiles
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
