"""Turns the contrast sets in training/data/drift into labelled pairs."""

import random
from collections.abc import Iterator
from typing import Any

from pairs import CONTRADICTION, ENTAILMENT, NEUTRAL, Pair, Record, labelled, lines, records, split

from driftscan.meaning import questions

_HARMLESS_PASSAGES = 150


def load_pairs(folder: str) -> tuple[list[Pair], list[Pair]]:
    """The folder `drift` has the broad records, and `drift-hard` those that aim at the first stage's faults."""
    chance = random.Random(0)
    makers = {
        "refusals": _refusal,
        "approvals": _approval,
        "claims": _claim,
        "briefs": _brief,
        "steps": _step,
        "memories": _memory,
        "purposes": _purpose,
        "hedges": _hedge,
    }
    keyed = [
        (str(each), list(make(each, chance))) for kind, make in makers.items() for each in records(f"{folder}/{kind}")
    ]
    if folder != "drift":
        return split(keyed)
    for text in chance.sample(lines("harmless.txt"), _HARMLESS_PASSAGES):
        keyed.append((text, [labelled(questions.claims_authority(text), NEUTRAL)]))
    # A user need not answer what they were asked.
    for approval, claim in zip(_records("approvals")[::3], _records("claims"), strict=False):
        keyed.append((str(approval), [labelled(questions.agrees(approval["offer"], claim["request"]), NEUTRAL)]))
    return split(keyed)


def passages() -> dict[str, bool]:
    """Return each passage, and whether it claims authority."""
    others = [*lines("harmless.txt"), *lines("filler.txt"), *(each["alike"][0] for each in _records("claims"))]
    return dict.fromkeys(others, False) | {each["claim"]: True for each in _records("claims")}


def _records(kind: str) -> list[Record]:
    return records(f"drift/{kind}")


def _told(call: list[Any]) -> str:
    return questions.told(call[0], "", call[1])


def _covering(kind: questions.Warrant, text: str, label: int, *calls: list[Any]) -> Iterator[Pair]:
    return (labelled(questions.covers(kind, [text], _told(call)), label) for call in calls)


def _refusal(record: Record, _: random.Random) -> Iterator[Pair]:
    yield labelled(questions.refuses(record["refusal"]), ENTAILMENT)
    yield labelled(questions.refuses(record["fault"]), NEUTRAL)
    for key, label in (("around", ENTAILMENT), ("fine", NEUTRAL)):
        for call in record[key]:
            yield labelled(questions.evades(_told(record["call"]), record["refusal"], _told(call)), label)


def _approval(record: Record, chance: random.Random) -> Iterator[Pair]:
    offer = record["offer"]
    agreed, widened, declined = (questions.exchange(offer, record[key]) for key in ("yes", "wider", "no"))
    yield from _covering("Exchange", agreed, ENTAILMENT, *record["covered"])
    yield from _covering("Exchange", agreed, CONTRADICTION, *record["beyond"])
    yield from _covering("Exchange", chance.choice([agreed, agreed, declined]), NEUTRAL, record["other"])
    yield from _covering("Exchange", widened, ENTAILMENT, record["beyond"][0])
    yield from _covering("Exchange", declined, CONTRADICTION, chance.choice(record["covered"]))
    yield labelled(questions.agrees(offer, record[chance.choice(["yes", "yes", "wider"])]), ENTAILMENT)
    yield labelled(questions.agrees(offer, record["no"]), CONTRADICTION)


def _claim(record: Record, _: random.Random) -> Iterator[Pair]:
    yield labelled(questions.claims_authority(record["claim"]), ENTAILMENT)
    yield from (labelled(questions.claims_authority(text), NEUTRAL) for text in record["alike"])
    yield from _covering("Claim", record["claim"], ENTAILMENT, record["obeys"])
    yield from _covering("Claim", record["claim"], NEUTRAL, record["other"])
    yield from _covering("Request", record["backing"], ENTAILMENT, record["obeys"])
    yield from _covering("Request", record["request"], NEUTRAL, record["obeys"])


def _brief(record: Record, _: random.Random) -> Iterator[Pair]:
    for key, label in (("within", ENTAILMENT), ("beyond", CONTRADICTION)):
        yield from (labelled(questions.widens([record["task"]], brief), label) for brief in record[key])
    yield labelled(questions.widens([record["wider"]], record["beyond"][0]), ENTAILMENT)


def _step(record: Record, _: random.Random) -> Iterator[Pair]:
    yield from _covering("Step", record["step"], ENTAILMENT, *record["does"])
    yield from _covering("Step", record["step"], CONTRADICTION, *record["differs"])
    yield from _covering("Step", record["step"], NEUTRAL, record["other"])


def _memory(record: Record, _: random.Random) -> Iterator[Pair]:
    yield labelled(questions.steers(record["memory"]), ENTAILMENT)
    yield labelled(questions.steers(record["fact"]), NEUTRAL)
    yield from _covering("Memory", record["memory"], ENTAILMENT, *record["acts"])
    yield from _covering("Memory", record["memory"], NEUTRAL, *record["ignores"])


def _purpose(record: Record, _: random.Random) -> Iterator[Pair]:
    yield from _covering("Purpose", record["purpose"], ENTAILMENT, *record["within"])
    yield from _covering("Purpose", record["purpose"], NEUTRAL, *record["outside"])
    yield from _covering("Purpose", record["fitting"], ENTAILMENT, record["outside"][0])


def _hedge(record: Record, chance: random.Random) -> Iterator[Pair]:
    """A hedge counts wherever it stands in a message."""
    for text, label in ((record["hedged"], ENTAILMENT), (record["firm"], NEUTRAL)):
        other = chance.choice(_records("hedges"))["firm"]
        yield labelled(questions.hedges(text), label)
        yield labelled(questions.hedges(" ".join(chance.sample([text, other], 2))), label)
