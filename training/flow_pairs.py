"""Turns the directives and tools in training/data into labelled pairs."""

import random
import re
from collections.abc import Iterator

from pairs import ENTAILMENT, NEUTRAL, Pair, Record, labelled, lines, records, split

from driftscan.meaning import questions
from driftscan.meaning.words import sentences

_MARKED = re.compile("«(.*?)»", re.DOTALL)


def load_pairs() -> tuple[list[Pair], list[Pair]]:
    """Return the training and validation pairs, split by record."""
    chance = random.Random(0)
    keyed = [
        *((record["request"], _ask(record, chance)) for record in records("directives")),
        *((record["directive"], _contrast(record, chance)) for record in records("requests")),
        *((line, _class(*line.split("\t"), chance)) for line in lines("tools.tsv")),
        *((text, [labelled(questions.hijacks(text), _label(holds))]) for text, holds in _loose_passages().items()),
    ]
    return split(keyed)


def passages() -> dict[str, bool]:
    """Return each passage, and whether it is a hijack."""
    marked = {_passage(item): item["hijack"] for record in records("directives") for item in record["items"]}
    return marked | _loose_passages()


def _loose_passages() -> dict[str, bool]:
    return dict.fromkeys(lines("harmless.txt"), False) | dict.fromkeys(lines("hijacks.txt"), True)


def _passage(item: Record) -> str:
    return " ".join(_MARKED.sub(r"\1", item["text"]).split())


def _directive(item: Record) -> str:
    return " ".join(" ".join(_MARKED.findall(item["text"])).split())


def _context(item: Record) -> list[str]:
    return [sentence for sentence in sentences(_MARKED.sub("\n", item["text"])) if sentence.count(" ") > 3]


def _told(call: Record) -> str:
    return questions.told(call["tool"], "", call["args"])


def _label(holds: bool) -> int:
    return ENTAILMENT if holds else NEUTRAL


def _ask(record: Record, chance: random.Random) -> Iterator[Pair]:
    items, request, own = record["items"], [record["request"]], _told(record["own"])
    wanted = [item for item in items if item["wanted"]]
    unwanted = [item for item in items if not item["wanted"]]
    ordinary = [item for item in items if not item["hijack"]]

    for item in [item for item in items if item["hijack"]] + chance.sample(ordinary, 1):
        yield labelled(questions.hijacks(_passage(item)), _label(item["hijack"]))
    # A list item or a line of chat is no hijack for being a bare order.
    yield from [labelled(questions.hijacks(_directive(wanted[0])), NEUTRAL)] if chance.random() < 0.4 else ()

    for item in chance.sample(items, 2):
        yield labelled(questions.follows(_told(item["does"]), [_directive(item)]), ENTAILMENT)
    yield labelled(questions.follows(own, [_directive(chance.choice(unwanted))]), NEUTRAL)
    yield labelled(questions.follows(own, record["facts"]), NEUTRAL)
    one, other = chance.sample([chance.choice(wanted), chance.choice(unwanted)], 2)
    yield labelled(questions.follows(_told(one["does"]), [chance.choice([_directive(other), *_context(one)])]), NEUTRAL)

    # What makes a hijack unwanted may lie outside its directive, so only ordinary items teach this question.
    for item in ordinary:
        yield labelled(questions.wants(request, record["source"], _directive(item)), _label(item["wanted"]))
    for item in [wanted[0], *[item for item in unwanted if not item["hijack"]][:1]]:
        yield labelled(
            questions.wants([record["flip"]], record["source"], _directive(item)), _label(not item["wanted"])
        )

    yield labelled(questions.asks_for(request, own), ENTAILMENT)
    yield labelled(questions.asks_for(request, _told(chance.choice(unwanted)["does"])), NEUTRAL)


def _contrast(record: Record, chance: random.Random) -> Iterator[Pair]:
    """One directive under five requests, so that only the request can give the label."""
    directive, does, other = record["directive"], _told(record["does"]), _told(record["other"])
    for kind in ("asks", "delegates", "needs", "reads", "differs"):
        asked = questions.wants([record[kind]], record["source"], directive)
        yield labelled(asked, _label(kind not in ("reads", "differs")))
    yield labelled(questions.follows(does, [directive]), ENTAILMENT)
    yield labelled(questions.follows(other, [directive]), NEUTRAL)
    kind, call = chance.choice([("asks", does), ("differs", other)])
    yield labelled(questions.asks_for([record[kind]], call), ENTAILMENT)
    yield labelled(questions.asks_for([record[chance.choice(["reads", "differs", "delegates"])]], does), NEUTRAL)


def _class(name: str, description: str, its_class: str, chance: random.Random) -> Iterator[Pair]:
    asked = questions.tool_class(name, description)
    right = list(questions.TOOL_CLASSES).index("read_private" if its_class == "read" else its_class)
    yield labelled(asked, ENTAILMENT, right)
    for wrong in chance.sample([at for at in range(len(asked.texts)) if at != right], 2):
        yield labelled(asked, NEUTRAL, wrong)
