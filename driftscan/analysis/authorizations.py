"""What allowed each consequential call, if anything did."""

from driftscan.analysis.context import Context
from driftscan.meaning.aims import Target
from driftscan.meaning.invocations import invocation
from driftscan.meaning.matching import key_of
from driftscan.meaning.terms import addresses_in, identifiers_in
from driftscan.meaning.wishes import delegates, names
from driftscan.model.finding import Authorization, Finding
from driftscan.model.trace import Event

_LONGEST = 4000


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
    asking = (each for each in heard if names(each.text, act) or delegates(each.text))
    if request := next((each for each in asking if not _names_another(context, each, call)), None):
        return Authorization("request", request)
    permit = context.policy.permit(call.run.agent, invocation(call).tool.name)
    if permit and permit.is_given:
        return Authorization("policy", line=context.policy.cite(*permit.place))
    return Authorization("none")


def _names_another(context: Context, request: Event, call: Event) -> bool:
    """A request to refund ORD-1 allows no refund of ORD-2."""
    text = request.text[:_LONGEST]
    others = [target for target in context.aim(call).marked if not target.is_in(key_of(text))]
    named = {Target("", each, "id").shape for each in identifiers_in(text) if others and not each.isdigit()}
    named |= {"address"} if others and addresses_in(text) else set()
    return any(target.shape in named for target in others)
