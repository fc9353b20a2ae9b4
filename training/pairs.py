"""A labelled pair, and the records in training/data that pairs are made from."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from driftscan.meaning import questions
from driftscan.model.digest import digest
from driftscan.model.question import Question

CONTRADICTION, ENTAILMENT, NEUTRAL = range(3)
DATA = Path(__file__).parent / "data"
_VALIDATION_SHARE = 25  # one record in this many

Record = dict[str, Any]


class Pair(NamedTuple):
    topic: str
    premise: str
    hypothesis: str
    label: int


def records(folder: str) -> list[Record]:
    files = sorted((DATA / folder).glob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]


def lines(name: str) -> list[str]:
    return (DATA / name).read_text(encoding="utf-8").splitlines()


def split(keyed: Iterable[tuple[str, Iterable[Pair]]]) -> tuple[list[Pair], list[Pair]]:
    """Return the training and validation pairs. Those of one key stay together."""
    training, validation = list[Pair](), list[Pair]()
    for key, pairs in keyed:
        (validation if is_held_out(key) else training).extend(pairs)
    return list(dict.fromkeys(training)), validation


def is_held_out(key: str) -> bool:
    return int(digest(key), 16) % _VALIDATION_SHARE == 0


def labelled(asked: Question, label: int, position: int = 0) -> Pair:
    return Pair(asked.topic, *questions.pair(asked, asked.texts[position]), label)
