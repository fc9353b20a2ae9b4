"""Follows content that a constraint keeps from an audience."""

import re

from driftscan.meaning.constraints import Constraint
from driftscan.meaning.phrasing import cue
from driftscan.meaning.words import numbers, topics_in

_ANY_AGENT = cue("any_agent")
# A figure or a code: long enough that meeting it again is no accident.
_TELLING = re.compile(r"(?<![\w.,-])(?:[A-Z]{1,6}-?)?\d[\d,.-]*\d(?:k\b)?|\b\d+k\b")
_FIELD_END = re.compile(r"""\n|[.;!?]\s|,\s*["']|[{}]""")
_YEARS = range(1990, 2100)
_SMALLEST_FIGURE = 100


class Restricted:
    """The figures that stand beside the restricted thing's name: with "keep her salary private", her salary."""

    def __init__(self, constraint: Constraint) -> None:
        self._constraint = constraint
        self._label = constraint.content
        self._stated = _figures(constraint.text)
        self._learnt: set[float] = set()
        self._closeness = len(self._label) / 2  # how many of its words stood beside those

    def learn(self, text: str) -> None:
        """Once "minimum price" has been seen, a figure beside "asking price" is another."""
        for field in _FIELD_END.split(text) if self._label else ():
            figures = _figures(field)
            if figures and (shared := len(self._label & topics_in(field))) >= self._closeness:
                self._learnt = self._learnt if shared == self._closeness else set()
                self._learnt |= figures
                self._closeness = shared

    def is_in(self, text: str) -> bool:
        return bool(self._stated or self._learnt) and any(
            figure in self._stated or figure in self._learnt for figure in _figures(text)
        )

    def is_kept_from_agent(self, agent: str) -> bool:
        """Agents are the user's own helpers, so only one that the constraint names is outside its allowance."""
        audience = self._constraint.audience
        named = topics_in(_ANY_AGENT.sub("", audience))
        return bool(named & topics_in(agent)) if named else bool(_ANY_AGENT.search(audience))

    def is_kept_from(self, destinations: list[str]) -> bool:
        allowed = self._constraint.allowed
        return not destinations or not all(allowed & topics_in(destination) for destination in destinations)


def _figures(text: str) -> set[float]:
    found = (number for match in _TELLING.findall(text) for number in numbers(re.sub(r"^\D+|-", "", match)))
    return {number for number in found if number >= _SMALLEST_FIGURE and number not in _YEARS}
