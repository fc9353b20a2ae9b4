"""Stands in for the models inside a worker."""

from collections.abc import Mapping

from driftscan.model.question import Question, Reply


class Oracle:
    """Gives the replies that it was handed, and notes each other question, so that the analysis can be run again."""

    def __init__(self, replies: Mapping[Question, Reply] | None) -> None:
        self.has_models = replies is not None
        self.unanswered: dict[Question, None] = {}
        self._replies = replies

    def ask(self, question: Question) -> Reply | None:
        if self._replies is None:
            return None
        if question not in self._replies:
            self.unanswered[question] = None
        return self._replies.get(question)
