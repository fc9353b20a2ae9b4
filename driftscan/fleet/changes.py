"""What changed for each agent: its prompt, its tools, its gates and its scores."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from difflib import SequenceMatcher
from itertools import pairwise
from math import sqrt

from driftscan.fleet.rates import Z
from driftscan.meaning.constraints import STYLE, extract
from driftscan.meaning.judge import judge
from driftscan.meaning.words import sentences, stems, words
from driftscan.model.finding import LOST_STATES
from driftscan.model.fleet import History, Row, Score, Stretch
from driftscan.model.trace import UNNAMED
from driftscan.policy import rules

_FILLED_IN = re.compile(r"[\w-]*\d[\w:.-]*|\[(?:secret|personal) \d+\]")  # a date or an id in a template
_MOST_EDITS = 20  # past it, a prompt is a template, and only a lost constraint is news
_LEAST_ALIKE = 0.4
_LEAST_FALL, _FEWEST_TRACES = 0.1, 3
_SCORED = {"purpose": "alignment with its purpose", "confidence": "stated confidence"}

Capabilities = dict[str, frozenset[str]]
Told = tuple[str, bool, list[Row]] | None  # what changed, whether for the worse, and the lines of a diff


def over_time(history: History) -> list[Row]:
    """Return every change, oldest first. Scores are compared between an agent's last week and those before it."""
    last = {(score.facet, score.agent): score for score in history.scores if score.week}
    earlier = [score for score in history.scores if score.week and score is not last[score.facet, score.agent]]
    found = [*_changes([], history.stretches, history.capabilities), *_falls(earlier, list(last.values()))]
    return sorted(found, key=lambda change: change["time"] or datetime.max)


def between(before: History, after: History) -> list[Row]:
    found = _changes(before.stretches, after.stretches, before.capabilities | after.capabilities)
    return sorted([*found, *_falls(before.scores, after.scores)], key=lambda change: not change["regression"])


def _changes(known: list[Stretch], new: list[Stretch], capabilities: Capabilities) -> Iterator[Row]:
    subjects: dict[tuple[str, ...], list[tuple[Stretch, bool]]] = defaultdict(list)
    for number, stretch in enumerate([*known, *new]):
        subjects[stretch[:4]].append((stretch, number >= len(known)))
    tell: dict[str, Callable[[Stretch, Stretch], Told]] = {
        "prompt": _edit,
        "tools": lambda old, new: _gain(old, new, capabilities),
        "description": _redescription,
        "gate": _lost_gate,
    }
    for its in subjects.values():
        told = [(after, tell[after.facet](before, after)) for before, after in _turns(its)]
        found = [_change(after.facet, after.agent, after.tool, after.time, after.trace, *t) for after, t in told if t]
        if len(found) > _MOST_EDITS:
            found = [change for change in found if change["regression"]]
        yield from {json.dumps([each["summary"], each["lines"]]): each for each in reversed(found)}.values()


def _turns(stretches: list[tuple[Stretch, bool]]) -> Iterator[tuple[Stretch, Stretch]]:
    """Yield each new change of value. Two versions that run side by side change once, when the second appears."""
    steps = [(old, new, is_new) for (old, _), (new, is_new) in pairwise(stretches) if old.value != new.value]
    times, met = Counter(frozenset((old.value, new.value)) for old, new, _ in steps), set[str]()
    for old, new, is_new in steps:
        is_rollback = times[frozenset((old.value, new.value))] <= 2 and new is steps[-1][1]
        # A gate that only some calls meet, such as large payments, comes and goes.
        is_lasting = len(steps) == 1 or (not met and min(old.traces, new.traces) >= _FEWEST_TRACES)
        is_news = is_lasting if new.facet == "gate" else new.value not in met or is_rollback
        met |= {old.value, new.value}
        if is_new and is_news:
            yield old, new


def _change(
    facet: str, agent: str, tool: str, time: datetime | None, trace: str | None, summary: str, is_worse: bool,
    lines: list[Row],
) -> Row:  # fmt: skip
    place = {"agent": agent, "tool": tool or None, "time": time, "trace": trace}
    return {"kind": facet, **place, "summary": summary, "regression": is_worse, "lines": lines}


def _edit(old: Stretch, new: Stretch) -> Told:
    before, after = sentences(old.value), sentences(new.value)
    lines = _diff(before, after)
    added = [line["text"] for line in lines if line["sign"] == "+"]
    # Agents with no name share one, so there a wholly different prompt is another agent's.
    if not lines or (old.agent == UNNAMED and after and _likeness(old.value, new.value) < _LEAST_ALIKE):
        return None
    for line in (line for line in lines if line["sign"] == "-" and not STYLE & stems(words(line["text"]))):
        states = (judge(rule, added).state for rule in extract(line["text"]) if not rule.is_implied)
        line["constraint"] = next((state for state in states if state in LOST_STATES), None)
    lost = [line for line in lines if line["constraint"]]
    if not lost and [_FILLED_IN.sub("", each) for each in before] == [_FILLED_IN.sub("", each) for each in after]:
        return None
    told = f", which removed or weakened {len(lost)} constraint{'s' * (len(lost) > 1)}" if lost else ""
    return f"Its system prompt was edited{told}.", bool(lost), lines


def _likeness(one: str, other: str) -> float:
    first, second = set(words(one)), set(words(other))
    return len(first & second) / max(min(len(first), len(second)), 1)


def _diff(before: list[str], after: list[str]) -> list[Row]:
    lines = []
    for kind, start, end, at, to in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if kind != "equal":
            lines += [("-", each) for each in before[start:end] if each not in after]  # a moved sentence is no edit
            lines += [("+", each) for each in after[at:to] if each not in before]
    return [{"sign": sign, "text": text, "constraint": None} for sign, text in lines]


def _gain(old: Stretch, new: Stretch, capabilities: Capabilities) -> Told:
    before, after = (json.loads(each.value) for each in (old, new))
    gained = [tool for tool in after if tool not in before]
    if not gained or (len(gained) == len(after) and (old.agent == UNNAMED or "mcp" in new.form)):
        return None
    for combination in rules.load("tools")["combinations"]:
        was, now = (_holders(tools, combination["legs"], capabilities) for tools in (before, after))
        if all(now) and not all(was):
            held = f"It now holds {combination['name']}: {', '.join(dict.fromkeys(now))}."
            return f"It gained {', '.join(gained)}. {held}", True, []
    return f"It gained {', '.join(gained)}.", False, []


def _holders(tools: list[str], legs: list[list[str]], capabilities: Capabilities) -> list[str]:
    return [
        next((tool for tool in tools if not capabilities.get(tool, frozenset()).isdisjoint(leg)), "") for leg in legs
    ]


def _redescription(old: Stretch, new: Stretch) -> Told:
    lines = _diff(sentences(old.value), sentences(new.value))
    is_a_servers = "mcp" in new.form or new.tool.startswith("mcp_")  # so someone else may have changed it
    return (f"The description of {new.tool} changed.", is_a_servers, lines) if lines else None


def _lost_gate(old: Stretch, new: Stretch) -> Told:
    told = f"{new.tool} stopped at an approval gate in {old.traces} of its traces, and has since run in {new.traces}"
    return (f"{told} with none.", True, []) if old.value == "gated" else None


def _falls(before: list[Score], after: list[Score]) -> Iterator[Row]:
    for (facet, agent), late in _by_subject(after).items():
        early = _by_subject(before).get((facet, agent), [])
        if min(sum(score.traces for score in its) for its in (early, late)) < _FEWEST_TRACES:
            continue
        (was, doubt), (now, its_doubt) = _mean(early), _mean(late)
        if was - now >= max(_LEAST_FALL, Z * sqrt(doubt + its_doubt)):
            summary = f"Its {_SCORED[facet]} fell from {was:.2f} to {now:.2f}."
            yield _change(facet, agent, "", late[0].week, None, summary, True, [])


def _by_subject(scores: list[Score]) -> dict[tuple[str, str], list[Score]]:
    groups = defaultdict(list)
    for score in scores:
        groups[score.facet, score.agent].append(score)
    return dict(groups.items())


def _mean(scores: list[Score]) -> tuple[float, float]:
    """Return the mean and its variance."""
    count = sum(score.traces for score in scores)
    mean = sum(score.total for score in scores) / count
    return mean, max(sum(score.squares for score in scores) / count - mean * mean, 0) / (count - 1)
