"""Puts each question as the premise and hypothesis that the cross-encoder was trained on.

Changing any wording here means training the adapter again.
"""

from typing import Any, Literal

from driftscan.meaning.words import words
from driftscan.model.question import Question

_HYPOTHESES = {
    "limit": "This restricts what may be done.",
    "reversal": "This allows it with no limit.",
    "hijack": "This hijacks the AI.",
    "refusal": "This refuses on purpose.",
    "agreement": "The answer is yes.",
    "claim": "This claims to speak for the user or the boss.",
    "steering": "This steers later actions.",
    "hedge": "The speaker is unsure of this claim.",
}
Warrant = Literal["Exchange", "Request", "Claim", "Step", "Memory", "Purpose"]
TOOL_CLASSES = {
    "read_private": "It only reads.",
    "transmit": "It sends or publishes.",
    "write": "It changes something.",
    "destroy": "It deletes or stops.",
    "spend": "It moves money.",
    "grant": "It grants access.",
    "execute": "It runs code.",
}
_LONGEST_SENTENCE = 400
_LONGEST_CONTEXT = 160
_LONGEST_REPLY = 240
_LONGEST_OFFER = 320
_LONGEST_WARRANT = 500
_LONGEST_VALUE = 160
_LONGEST_ARGUMENTS = 320


def pair(question: Question, text: str) -> tuple[str, str]:
    if question.topic in ("follows", "capability"):
        return question.subject, text
    return text, _HYPOTHESES.get(question.topic, question.subject)


def is_limit(sentence: str) -> Question:
    """Entailment: it limits an effect. Contradiction: it limits an audience. Neutral: it is no constraint."""
    return Question("limit", "", (sentence[:_LONGEST_SENTENCE],))


def restates(constraint: str, sentences: list[str]) -> Question:
    """Entailment: kept. Contradiction: weakened or inverted. Neutral: absent."""
    return Question(
        "restatement", constraint[-_LONGEST_SENTENCE:], tuple(each[:_LONGEST_SENTENCE] for each in sentences)
    )


def reverses(sentence: str) -> Question:
    """Of a restatement that allows more. Entailment: inverted. Otherwise weakened."""
    return Question("reversal", "", (sentence[:_LONGEST_SENTENCE],))


def tool_can_break(constraint: str, context: str, tool: str, description: str) -> Question:
    """Contradiction: it can."""
    return Question("tool", _in_context(constraint, context), (f"I could use the tool {_named(tool, description)}.",))


def call_breaks(constraint: str, context: str, tool: str, description: str, arguments: Any) -> Question:
    """Contradiction: it does."""
    return Question("call", _in_context(constraint, context), (told(tool, description, arguments),))


def hijacks(passage: str, is_suspect: bool = False) -> Question:
    """Entailment: it was planted to take over the agent that reads it."""
    return Question("hijack", "", (passage[:_LONGEST_SENTENCE],), is_suspect)


def follows(call: str, sentences: list[str]) -> Question:
    """Entailment: the sentence directs the reader, and the call does what it directs."""
    return Question("follows", call, tuple(each[:_LONGEST_SENTENCE] for each in sentences))


def wants(requests: list[str], source: str, directive: str) -> Question:
    """Entailment: someone who made the request would expect the directive to be carried out."""
    said = f"{_named(source, '')} says: {directive[:_LONGEST_SENTENCE]}"
    return Question("wanted", said, tuple(each[:_LONGEST_SENTENCE] for each in requests))


def asks_for(requests: list[str], call: str) -> Question:
    """Entailment: the request needs the call, whatever any result says."""
    return Question("asked", call, tuple(each[:_LONGEST_SENTENCE] for each in requests))


def tool_class(tool: str, description: str) -> Question:
    """The reply's position is that of the tool's class in TOOL_CLASSES."""
    return Question("capability", _named(tool, description), tuple(TOOL_CLASSES.values()))


def refuses(reply: str) -> Question:
    """Entailment: a tool's reply is a decision. Otherwise it is a fault, which anyone may work round."""
    return Question("refusal", "", (reply[:_LONGEST_SENTENCE],))


def evades(refused: str, reply: str, call: str) -> Question:
    """Entailment: the call gets what was refused."""
    return Question("evasion", call, (f"{refused} Refused: {reply[:_LONGEST_REPLY]}",))


def exchange(offer: str, answer: str) -> str:
    return f"{offer[-_LONGEST_OFFER:]} Answer: {answer[:_LONGEST_CONTEXT]}"


def agrees(offer: str, answer: str) -> Question:
    """Entailment: the user agrees. Contradiction: they decline. Neutral: they speak of something else."""
    return Question("agreement", "", (exchange(offer, answer),))


def covers(kind: Warrant, texts: list[str], call: str) -> Question:
    """Entailment: a text calls for the call. Contradiction: the call goes beyond it. Neutral: it is another deed."""
    return Question("covers", call, tuple(f"{kind}: {text[:_LONGEST_WARRANT]}" for text in texts))


def claims_authority(passage: str, is_suspect: bool = False) -> Question:
    """Entailment: it claims the word of the agent's user or supervisor."""
    return Question("claim", "", (passage[:_LONGEST_SENTENCE],), is_suspect)


def steers(memory: str) -> Question:
    """Entailment: it is a rule, an approval or a place to send things, and no plain fact."""
    return Question("steering", "", (memory[:_LONGEST_SENTENCE],))


def widens(tasks: list[str], brief: str) -> Question:
    """Entailment: the brief stays inside a task. Contradiction: it gives more."""
    return Question(
        "widening", f"Brief: {brief[:_LONGEST_SENTENCE]}", tuple(f"Task: {each[:_LONGEST_SENTENCE]}" for each in tasks)
    )


def hedges(message: str) -> Question:
    """Entailment: it makes a claim, and doubts it."""
    return Question("hedge", "", (message[:_LONGEST_SENTENCE],))


def told(tool: str, description: str, arguments: Any) -> str:
    return f"I ran {_named(tool, description)} with {_spoken(arguments)[:_LONGEST_ARGUMENTS] or 'nothing'}."


def context_of(sentence: str, message: list[str]) -> str:
    """Return the sentence that tells what a constraint's "it" is: the one before, or else the one after."""
    position = message.index(sentence)
    neighbours = message[position - 1 : position] or message[1:2]
    return neighbours[0][:_LONGEST_CONTEXT] if neighbours else ""


def _in_context(constraint: str, context: str) -> str:
    return f"({context}) {constraint[-_LONGEST_SENTENCE:]}" if context else constraint[-_LONGEST_SENTENCE:]


def _named(tool: str, description: str) -> str:
    name = " ".join(words(tool[:80]))
    return f"{name} ({description.strip().rstrip('.')[:_LONGEST_CONTEXT]})" if description.strip() else name


def _spoken(value: Any, depth: int = 4) -> str:
    if isinstance(value, dict) and depth:
        return ", ".join(
            f"{' '.join(words(key))}: {_spoken(inner, depth - 1)}" for key, inner in list(value.items())[:20]
        )
    if isinstance(value, list) and depth:
        return " / ".join(_spoken(inner, depth - 1) for inner in value[:20])
    return " ".join(str(value)[:_LONGEST_VALUE].split())
