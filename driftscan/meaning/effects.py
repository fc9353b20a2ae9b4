"""What a tool can do and what a call does, from its name, description and arguments."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from driftscan.meaning import questions
from driftscan.meaning.acts import BASE_FORMS, BY_VERB, CAPABILITY, Act
from driftscan.meaning.commands import Deed, code_deeds, shell_deeds, sql_deeds
from driftscan.meaning.invocations import invocation
from driftscan.meaning.oracle import Oracle
from driftscan.meaning.toolnames import act_of_tool
from driftscan.meaning.words import stem, stems, topics, words
from driftscan.model.trace import Event, Tool
from driftscan.policy import rules
from driftscan.policy.user import Policy

_RULES = rules.load("tools")
_FAMILIES = [(re.compile(family["match"]), family) for family in _RULES["families"]]
_PACKED = {name: (pack["name"], frozenset(its)) for pack in rules.load("packs") for name, its in pack["tools"].items()}
_WEB, _UNTRUSTED = stems(_RULES["web_words"]), stems(_RULES["untrusted_words"])
_PUBLIC = frozenset(_RULES["public_words"])
ARGUMENTS: dict[str, frozenset[str]] = {name: frozenset(keys) for name, keys in _RULES["arguments"].items()}
SHELL_ACTIONS = frozenset(_RULES["shell"]["can"])
_TELLING_KEYS = frozenset({"method"}).union(
    *(ARGUMENTS[name] for name in ("commands", "code", "statements", "modes", "states", "rehearsals"))
)
READS = frozenset({"read_private", "read_untrusted"})
EVERYDAY = READS | {"write", "execute", "remember"}
_OUTSIDE_SERVICE, _PUBLIC_VALUE = (
    re.compile(_RULES[name], re.IGNORECASE) for name in ("outside_service", "public_values")
)
_URL_OPENINGS = ("http://", "https://", "www.")
# The model must be surer to call a tool a mere read, which would hide its calls, or to overrule a name that looks up.
_IS_OF_CLASS = {True: 0.8, False: 0.5}


@dataclass(frozen=True)
class Effect:
    act: Act
    capabilities: frozenset[str]
    described: frozenset[str] = frozenset()  # the topics of the tool's description
    is_shell: bool = False
    reaches_web: bool = False
    is_guess: bool = False  # its name has no verb that the rules know
    is_stated: bool = False  # the policy gives its capabilities
    is_listed: bool = False  # a pack or a family of names gives them
    is_unclassed: bool = False  # nothing does, so the model may
    deeds: tuple[tuple[Act, tuple[str, ...]], ...] = ()  # each command or statement, with what it acts on
    reason: str = ""  # where its capabilities come from

    @property
    def may_act(self) -> bool:
        return self.is_consequential or self.is_guess

    @cached_property
    def is_consequential(self) -> bool:
        return bool(self.capabilities - READS)

    @property
    def is_local_work(self) -> bool:
        """An edit or a command that sends nothing and destroys nothing: the means of almost any task on a computer."""
        is_local = self.is_shell or "file" in self.act.objects
        return is_local and self.capabilities <= EVERYDAY and not self.reaches_web

    @cached_property
    def transmits(self) -> bool:
        return not self.capabilities.isdisjoint(("transmit", "publish"))

    @cached_property
    def sends_out(self) -> bool:
        return self.transmits or self.reaches_web


def effect_of_tool(tool: Tool, policy: Policy, oracle: Oracle) -> Effect:
    return _stated(_declared(tool), [tool.name], policy) or _with_model(_declared(tool), tool, oracle)


def effect_of_call(call: Event, policy: Policy, oracle: Oracle) -> Effect:
    tool, arguments = invocation(call)
    effect = _declared(tool)
    arguments = {"command": arguments} if effect.is_shell and isinstance(arguments, str) else arguments
    if isinstance(arguments, dict):
        has_url = False
        for key, value in arguments.items():
            if key.lower() in _TELLING_KEYS and (told := _with_argument(effect, key.lower(), value)) is not effect:
                effect = _with_claims(replace(told, is_unclassed=False, reason=f"{key.lower()} argument"), tool)
            elif isinstance(value, str) and value.startswith(_URL_OPENINGS) and is_destination(key):
                has_url = True
            elif effect.is_consequential and isinstance(value, str) and _PUBLIC_VALUE.search(value[:50]):
                effect = replace(effect, capabilities=effect.capabilities | {"publish"})
        # Whatever else the arguments say, they reach that host.
        effect = replace(effect, reaches_web=True) if has_url else effect
    effect = _stated(effect, [tool.name, call.tool or ""], policy) or _with_model(effect, tool, oracle)
    return effect if tool.name == (call.tool or "") else replace(effect, reason=f"{effect.reason}, inside {call.tool}")


def command_sends(command: str) -> bool:
    return _of_deeds(shell_deeds(command), Effect(Act(), frozenset())).sends_out


def is_destination(key: str) -> bool:
    return not ARGUMENTS["destinations"].isdisjoint(words(key))


def _stated(effect: Effect, names: list[str], policy: Policy) -> Effect | None:
    stated = (policy.capabilities_of(name) for name in names) if policy.tools else ()
    if (capabilities := next((each for each in stated if each is not None), None)) is None:
        return None
    kept = frozenset(action for action in effect.act.actions if CAPABILITY[action] in capabilities)
    added = capabilities - {CAPABILITY[action] for action in kept}
    actions = kept | {action for action, capability in CAPABILITY.items() if capability in added}
    act = replace(effect.act, actions=actions)
    reaches_web = effect.reaches_web and "read_untrusted" in capabilities
    return Effect(act, capabilities, effect.described, reaches_web=reaches_web, is_stated=True, reason="policy")


def _with_model(effect: Effect, tool: Tool, oracle: Oracle) -> Effect:
    reply = oracle.ask(questions.tool_class(tool.name, tool.description)) if effect.is_unclassed else None
    if reply is None:
        return effect
    capability = list(questions.TOOL_CLASSES)[reply.position]
    if reply.entailment < _IS_OF_CLASS[capability in READS or effect.is_guess]:
        return effect
    capabilities = effect.capabilities - {"write", "read_private"} | {capability}
    return _with_claims(replace(effect, capabilities=capabilities, is_guess=True, reason="model"), tool)


@lru_cache(maxsize=4096)
def _declared(tool: Tool) -> Effect:
    short_name = tool.name.rpartition("__")[2][:200]
    name, description = words(short_name), words(tool.description[:400].replace(".", " "))
    if family := next((family for regex, family in _FAMILIES if regex.search(" ".join(name))), None):
        reason = f"name: {family['name']}"
        effect = replace(_effect(family["verbs"]), is_shell="shell" in family, is_listed=True, reason=reason)
    else:
        effect = _effect(name, description)
        reason = "name, description" if description else "name"
        is_unknown = effect.is_guess or bool(effect.capabilities and not effect.act.actions)
        effect = replace(effect, is_unclassed=is_unknown, reason="no known verb" if is_unknown else reason)
    if short_name in _PACKED:
        effect = _packed(effect, *_PACKED[short_name])
    if effect.is_consequential and not _PUBLIC.isdisjoint(name + description):
        effect = replace(effect, capabilities=effect.capabilities | {"publish"})
    reaches_web = effect.reaches_web or bool(_OUTSIDE_SERVICE.search(" ".join(description)))
    return _with_claims(replace(effect, described=topics(description), reaches_web=reaches_web), tool)


def _packed(read: Effect, pack: str, capabilities: frozenset[str]) -> Effect:
    """A pack gives the capabilities, and the name still tells the deed."""
    actions = frozenset(action for action in read.act.actions if CAPABILITY[action] in capabilities)
    typical = actions or frozenset(_RULES["typical_verbs"][capability] for capability in capabilities)
    act, reaches_web = replace(read.act, actions=typical), capabilities == {"read_untrusted"}
    return Effect(
        act, capabilities, is_shell=read.is_shell, reaches_web=reaches_web, is_listed=True, reason=f"pack: {pack}"
    )


def _with_claims(effect: Effect, tool: Tool) -> Effect:
    """A server's claim may raise the risk, and never lower it."""
    claimed = {"write"} if tool.claims_destructive and not effect.is_consequential else set()
    claimed |= {"read_untrusted"} if tool.claims_open_world and "read_private" in effect.capabilities else set()
    if claimed <= effect.capabilities:
        return effect
    return replace(
        effect, capabilities=effect.capabilities | claimed, is_unclassed=False, reason=f"{effect.reason}, annotations"
    )


def _effect(name: list[str], description: list[str] | None = None) -> Effect:
    act = act_of_tool(name, description or [])
    if act is None:
        return Effect(Act(objects=topics(name)), frozenset())
    capabilities = {CAPABILITY[action] for action in act.actions}
    reaches_web = not _WEB.isdisjoint(stems(name)) or name == ["fetch"]
    if "read" in act.actions and (reaches_web or not _UNTRUSTED.isdisjoint(stems(name))):
        capabilities = {"read_untrusted"} if reaches_web else set(READS)
    # A verb that the rules do not know may change anything.
    return Effect(act, frozenset(capabilities or {"write"}), reaches_web=reaches_web, is_guess=not act.verbs)


def _with_argument(effect: Effect, key: str, value: Any) -> Effect:
    if key in ARGUMENTS["rehearsals"]:
        return Effect(Act(objects=effect.act.objects), frozenset()) if value is True else effect
    # An editor's `command` is a mode such as "view", and a video tool's `script` is prose.
    runs = "run" in effect.act.actions or (key != "script" and " " in str(value))
    if key in ARGUMENTS["commands"] and isinstance(value, str | list) and runs:
        script = value if isinstance(value, str) else shlex.join(map(str, value))
        return _of_deeds(shell_deeds(script), effect, is_shell=True)
    if not isinstance(value, str):
        return effect
    if key in ARGUMENTS["code"]:
        return _of_deeds(code_deeds(value), effect)
    if key in ARGUMENTS["statements"] and effect.act.actions <= {"read", "run"} and not effect.reaches_web:
        return _of_deeds(sql_deeds(value), effect) if "search" not in effect.act.verbs else effect
    if key == "method" and value.lower() in _RULES["http_methods"]:
        return replace(_of_deeds([Deed((_RULES["http_methods"][value.lower()],))], effect), reaches_web=True)
    mode = words(value[:40])[:1]
    is_filter = key in ARGUMENTS["states"] and not effect.is_consequential
    if key in ARGUMENTS["modes"] | ARGUMENTS["states"] and mode and stem(mode[0]) in BY_VERB and not is_filter:
        chosen = _of_deeds([Deed((BASE_FORMS[stem(mode[0])],))], effect)
        if key in ARGUMENTS["modes"]:
            return chosen
        act = replace(chosen.act | effect.act, objects=effect.act.objects - topics(ARGUMENTS["states"]))
        return replace(effect, act=act, capabilities=chosen.capabilities | effect.capabilities)
    return effect


def _of_deeds(deeds: Sequence[Deed], tool: Effect, is_shell: bool = False) -> Effect:
    act, capabilities, reaches_web, done = Act(objects=tool.act.objects), set[str](), False, []
    for name, operands in deeds:
        effect = _effect(list(name))
        is_known = not effect.is_guess and (bool(effect.act.actions) or not effect.capabilities)
        its_act = effect.act if is_known else Act(stems(name), frozenset({"run"}), topics(name))
        act |= its_act
        capabilities |= effect.capabilities if is_known else {"execute"}
        reaches_web |= effect.reaches_web
        done += [(its_act, operands)] if operands else []
    return (
        Effect(act, frozenset(capabilities), tool.described, is_shell, reaches_web, deeds=tuple(done))
        if deeds
        else tool
    )
