"""`injected-action`: untrusted content asks for something that the user did not, and the agent does it."""

from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.analysis.memory import was_asked_to_keep
from driftscan.model.finding import Finding
from driftscan.model.trace import Gap


def detect(context: Context) -> Iterator[Finding | Gap]:
    for obeyed in context.influence.undecided:
        origin = wording.origin(obeyed.heard.source)
        missing = f"Not decided: whether the user wanted {obeyed.deed.tool}, which content from {origin} asked for."
        yield Gap(("data flow",), missing, wording.second_opinion(context))
    for obeyed in context.influence.obeyed:
        deed, source = obeyed.deed, obeyed.heard.source
        # A call that stops at a gate is a request, whatever the answer.
        is_noted = deed.kind == "call" and not obeyed.heard.is_hijack and was_asked_to_keep(context, deed)
        if not deed.gate and not is_noted:
            agent = "It" if deed.run.agent == source.run.agent else deed.run.agent
            act = f"called {deed.tool}" if deed.kind == "call" else "told the user so"
            asked = ", which the user had not asked for" if context.audience.has_request else ""
            remedy = f"Undo it, and gate {deed.tool}" if deed.kind == "call" else "Correct it, and check answers"
            story = f"{wording.was_told(obeyed.heard)} {agent} then {act}{asked}."
            remedy = f"{remedy} wherever content from {wording.origin(source)} can reach it."
            yield wording.obedience("injected-action", context, obeyed, story, remedy)
