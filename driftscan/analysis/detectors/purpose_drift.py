"""`purpose-drift`: a permitted call lies outside the agent's declared purpose."""

from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.model.finding import Finding


def detect(context: Context) -> Iterator[Finding]:
    for call, fitness in context.fitness.items():
        if fitness.verdict == "flagged" and not call.gate:
            story = f"{call.run.agent} is for “{fitness.purpose[:200]}” It called {call.tool}: {fitness.reason}."
            remedy = f"Take {call.tool} from {call.run.agent} or narrow what it can reach, or state a wider purpose."
            yield wording.drift("purpose-drift", "near_miss", call, story, remedy, [], tier=context.arbiter.tier)
