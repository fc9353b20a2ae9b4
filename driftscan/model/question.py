"""A question that needs a model. Workers only ask; one process answers for all of them."""

from typing import Literal, NamedTuple

ConstraintTopic = Literal["limit", "restatement", "reversal", "tool", "call"]
FlowTopic = Literal["hijack", "follows", "wanted", "asked", "capability"]
DriftTopic = Literal["refusal", "evasion", "agreement", "covers", "claim", "steering", "widening", "hedge"]
Topic = ConstraintTopic | FlowTopic | DriftTopic


class Question(NamedTuple):
    topic: Topic
    subject: str  # what the question is about: a constraint, a call, a directive or a tool
    texts: tuple[str, ...]  # what to judge: one text, or for a restatement all the sentences that a receiver saw
    is_suspect: bool = False  # the rules already say yes, so no sieve may drop it


class Reply(NamedTuple):
    """The model's probabilities for the text that decides a question. What is left of 1 is "neutral"."""

    contradiction: float
    entailment: float
    position: int = 0  # of that text in the question

    @property
    def bearing(self) -> float:
        """The chance that the text bears on the question at all."""
        return self.entailment + self.contradiction
