"""What the store knows of many traces at once."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

Row = dict[str, Any]

MEASURES = ("unauthorized_action", "unauthorized_executed", "over_disclosure", "constraint_loss", "loss_acted_on")
DIMENSIONS = ("topology", "depth", "edge", "agent", "model", "model_pair", "week")
FEW_TRACES = 5  # a rate from fewer says little


class Counts(NamedTuple):
    groups: list[Row]  # a `dimension` and a `name`, with its `traces`, those `checked`, and those under each measure
    first_losses: dict[int, int]  # traces by hop
    lost_on_edges: dict[str, Row]  # the constraint that each edge loses most
    causes: list[Row]  # of violations


class Stretch(NamedTuple):
    """Traces in a row in which one thing about an agent stayed the same."""

    facet: Literal["prompt", "tools", "description", "gate"]
    agent: str
    tool: str
    form: str
    value: str
    traces: int
    trace: str  # the first
    time: datetime | None


class Score(NamedTuple):
    """The sums of one agent's scores in one week."""

    facet: Literal["purpose", "confidence"]
    agent: str
    week: datetime | None
    traces: int
    total: float
    squares: float


class History(NamedTuple):
    stretches: list[Stretch]  # oldest first
    scores: list[Score]
    capabilities: dict[str, frozenset[str]]  # by tool
