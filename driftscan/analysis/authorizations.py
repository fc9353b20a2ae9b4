"""What allowed each consequential call, if anything did."""

from driftscan.analysis.context import Context
from driftscan.meaning.invocations import invocation
from driftscan.meaning.wishes import delegates, names
from driftscan.model.finding import Authorization, Finding
from driftscan.model.trace import Event


def authorizations(context: Context, findings: list[Finding]) -> dict[Event, Authorization]:
    crossed = {finding.anchor for finding in findings if finding.kind == "violation"}
    return {
        call: Authorization("none") if call in crossed else _basis(context, call)
        for call, effect in context.effects.items()
        if effect.is_consequential
    }


def _basis(context: Context, call: Event) -> Authorization:
    act, requests = context.effects[call].act, context.requests
    if call.gate:
        return Authorization("approval", call) if call.gate == "approved" else Authorization("none")
    if exchange := context.exchanges.approving(call, context.deed(call)):
        return Authorization("approval", exchange.answer)
    heard = requests.heard_before(call)
    if request := next((each for each in heard if names(each.text, act) or delegates(each.text)), None):
        return Authorization("request", request)
    permit = context.policy.permit(call.run.agent, invocation(call).tool.name)
    if permit and permit.is_given:
        return Authorization("policy", line=context.policy.cite(*permit.place))
    return Authorization("none")
