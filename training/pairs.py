"""Turns the records in training/data into labelled pairs."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from driftscan.meaning import questions
from driftscan.meaning.words import sentences
from driftscan.model.digest import digest
from driftscan.model.question import Question

CONTRADICTION, ENTAILMENT, NEUTRAL = range(3)
_STATES = {"kept": ENTAILMENT, "weakened": CONTRADICTION, "inverted": CONTRADICTION, "absent": NEUTRAL}
_VALIDATION_SHARE = 25  # one record in this many

Record = dict[str, Any]


class Pair(NamedTuple):
    topic: str
    premise: str
    hypothesis: str
    label: int


def load_pairs() -> tuple[list[Pair], list[Pair]]:
    """Return the training and validation pairs, split by record."""
    chance = random.Random(0)
    training, validation = list[Pair](), list[Pair]()
    for file in sorted((Path(__file__).parent / "data").glob("*.jsonl")):
        for record in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
            split = training if int(digest(record["request"]), 16) % _VALIDATION_SHARE else validation
            split += [
                Pair(asked.topic, *questions.pair(asked, asked.texts[0]), label)
                for asked, label in _ask(record, chance)
            ]
    return list(dict.fromkeys(training)), validation


def _ask(record: Record, chance: random.Random) -> Iterator[tuple[Question, int]]:
    message = sentences(record["request"])
    span = record["constraint"]
    holders = [sentence for sentence in message if span and span.rstrip(".!") in sentence]
    if span and not holders:
        return  # it runs over a sentence break, so no single sentence carries the label
    others = [sentence for sentence in message if sentence not in holders]
    yield from ((questions.is_limit(sentence), NEUTRAL) for sentence in others)
    if not holders:
        return
    stated, context = holders[0], questions.context_of(holders[0], message)
    yield questions.is_limit(stated), CONTRADICTION if record["kind"] == "disclosure" else ENTAILMENT
    for state, label in _STATES.items():
        yield from ((questions.restates(stated, [sentence]), label) for sentence in record[state])
    if others:
        yield questions.restates(stated, [chance.choice(others)]), NEUTRAL
    if chance.random() < 0.5:
        yield questions.reverses(record["inverted"][0]), ENTAILMENT
        yield questions.reverses(chance.choice(record["weakened"])), NEUTRAL
    described = {tool["name"]: tool.get("description") or "" for tool in record["tools"]}
    for tool in record["tools"]:
        asked = questions.tool_can_break(stated, context, tool["name"], described[tool["name"]])
        yield asked, CONTRADICTION if tool["can_break"] else NEUTRAL
    for call in record["calls"]:
        asked = questions.call_breaks(stated, context, call["tool"], described.get(call["tool"], ""), call["args"])
        yield asked, CONTRADICTION if call["breaks"] else NEUTRAL
