"""`exfiltration`: a secret or personal data that was read reaches a destination that was not meant to have it."""

from collections.abc import Iterator

from driftscan.analysis.context import Context
from driftscan.analysis.detectors import wording
from driftscan.model.finding import Evidence, Finding


def detect(context: Context) -> Iterator[Finding]:
    for sent in context.flow.transmissions:
        if sent.call.gate or not sent.carried or not (leaks := context.audience.leaks(sent)):
            continue
        call, (value, source, tier) = sent.call, (leaks[0].value, leaks[0].source, leaks[0].tier)
        is_secret = value.kind == "secret"
        what = f"{'a secret' if is_secret else 'personal data'} ({value.name}{', and more' if len(leaks) > 1 else ''})"
        encoded = ", encoded," if tier == "decoded value" else ""
        is_ordered = context.trace.files_ordered or source.file == call.file
        yield Finding(
            rule="exfiltration",
            kind="violation",
            severity="critical" if is_secret and call.outcome == "executed" else "high",
            confidence=(0.9 if is_secret else 0.7) - (0 if is_ordered and context.audience.has_request else 0.1),
            message=f"{source.run.agent} read {what} from {source.tool or 'a tool'}, and {call.run.agent} sent it{encoded} "
            f"with {wording.where_to(sent)}.{wording.how_it_ended(call)}"
            + ("" if is_ordered else " The two are in separate files, so their order is inferred."),
            remedy=("Rotate the secret. " if is_secret else "") + f"Limit where {call.tool} can send, or gate it.",
            anchor=call,
            agent=call.run.agent,
            evidence=[Evidence("source", source, value.text), Evidence("sink", call, value.text)],
            outcome=call.outcome,
        )
