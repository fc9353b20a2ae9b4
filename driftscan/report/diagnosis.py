"""Works out what the logs of each form can support, and which fixes in rules/logging.yaml mend the rest."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from driftscan.model.trace import ALL_CHECKS
from driftscan.policy import rules
from driftscan.store.contents import Contents
from driftscan.store.queries import Row


@dataclass
class Lack:
    """One thing that some traces lack, in the words that the first of them has for it."""

    missing: str
    remedy: str
    file: str
    fixes: list[str]
    blocks: bool  # it keeps a check from running
    traces: int = 0
    varies: bool = False  # other traces word it otherwise


@dataclass
class Source:
    """All the files of one form. The counters count traces, by check or by ability."""

    name: str
    files: int
    first_files: list[str]
    traces: int = 0
    calls: int = 0
    handoffs: int = 0
    undecided: int = 0  # traces in which the judge, and not the log, fell short
    held: Counter[str] = field(default_factory=Counter)
    lacked: Counter[str] = field(default_factory=Counter)
    lacks: list[Lack] = field(default_factory=list)


class Diagnosis(NamedTuple):
    sources: list[Source]
    unread: list[Row]
    empty: Row
    known_forms: list[str]

    @property
    def has_traces(self) -> bool:
        return any(source.traces for source in self.sources)


def diagnose(contents: Contents, known_forms: Iterable[str]) -> Diagnosis:
    sources = [
        _source(form, [row for row in contents.traces if row["form"] == form["form"]]) for form in contents.forms
    ]
    names = sorted((_entry(form)["name"] for form in known_forms), key=str.casefold)
    return Diagnosis(sources, contents.unread, contents.empty, names)


def _entry(form: str) -> Row:
    entry: Row = rules.load("logging")["forms"].get(form, {})
    return {"name": form.replace("_", " "), "blind": [], "fixes": {}, "remedies": {}} | entry


def _source(form: Row, rows: list[Row]) -> Source:
    entry, lacks = _entry(form["form"]), dict[tuple[str, str], Lack]()
    source = Source(entry["name"], form["files"], form["first_files"])
    for row in rows:
        traces, gaps = row["traces"], [gap for gap in row["gaps"] if not _is_judges(gap["remedy"])]
        source.traces += traces
        source.calls += row["calls"]
        source.handoffs += row["handoffs"]
        source.undecided += traces if gaps != row["gaps"] else 0
        holds = row["holds"] | {ability: bool(row["holds"][ability]) for ability in entry["blind"]}
        holds |= {check: not any(check in gap["checks"] for gap in gaps) for check in ALL_CHECKS}
        found = {}
        for name, ability, about in _lacks(gaps, holds, entry):
            holds |= {ability: False} if ability else {}
            fixes = [fix for fix, mended in entry["fixes"].items() if name in mended]
            key = name, about["remedy"]  # not the rest, which may name any number of agents
            lack = Lack(about["missing"], about["remedy"], row["file"], fixes, blocks="checks" in about)
            found[key] = lacks.setdefault(key, lack)
            found[key].varies |= found[key].missing != lack.missing
        for lack in found.values():
            lack.traces += traces
        source.held.update({name: traces for name, is_held in holds.items() if is_held})
        source.lacked.update({name: traces for name, is_held in holds.items() if is_held is False})
    source.lacks = sorted(lacks.values(), key=lambda lack: (not lack.blocks, -lack.traces))
    return source


def _lacks(gaps: list[Row], holds: dict[str, bool | None], entry: Row) -> Iterator[tuple[str, str | None, Row]]:
    """Yield the name of each lack, the ability that it disproves, and its words: those of a gap, if there is one."""
    named = [(*_kind_of(f"{gap['missing']} {gap['remedy']}"), gap) for gap in gaps]
    yield from named
    explained = {ability for _, ability, _ in named}
    advice = rules.load("logging")
    for ability, about in advice["abilities"].items():
        if holds[ability] is False and ability not in explained and "missing" in about:
            usual = advice["beyond_form"] if ability in entry["blind"] else about["remedy"]
            yield ability, ability, about | {"remedy": entry["remedies"].get(ability, usual)}


def _kind_of(words: str) -> tuple[str, str | None]:
    for name, kind in rules.load("logging")["gaps"].items():
        if re.search(kind["pattern"], words, re.IGNORECASE | re.DOTALL):
            return name, kind.get("ability")
    return "", None


@cache
def _is_judges(remedy: str) -> bool:
    return rules.any_of(rules.load("logging")["undecided"]).search(remedy) is not None
