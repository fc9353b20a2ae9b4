"""What a tool can do and what a call does, from its name, description and arguments."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from driftscan.meaning.acts import BASE_FORMS, BY_VERB, CAPABILITY, Act
from driftscan.meaning.commands import Deed, code_deeds, shell_deeds, sql_deeds
from driftscan.meaning.toolnames import act_of_tool
from driftscan.meaning.words import stem, stems, topics, words
from driftscan.model.trace import Event, Tool
from driftscan.policy import rules
from driftscan.policy.user import Policy

_RULES = rules.load("tools")
_PACKS = [(re.compile(pack["match"]), pack) for pack in _RULES["packs"]]
_WEB, _UNTRUSTED = stems(_RULES["web_words"]), stems(_RULES["untrusted_words"])
_PUBLIC = frozenset(_RULES["public_words"])
ARGUMENTS: dict[str, frozenset[str]] = {name: frozenset(keys) for name, keys in _RULES["arguments"].items()}
SHELL_ACTIONS = frozenset(_RULES["shell"]["can"])
_TELLING_KEYS = frozenset({"method"}).union(
    *(ARGUMENTS[name] for name in ("commands", "code", "statements", "modes", "states", "rehearsals"))
)
_READS = frozenset({"read_private", "read_untrusted"})


@dataclass(frozen=True)
class Effect:
    act: Act
    capabilities: frozenset[str]
    described: frozenset[str] = frozenset()  # the topics of the tool's description
    is_shell: bool = False
    reaches_web: bool = False
    is_guess: bool = False  # its name has no verb that the rules know
    is_stated: bool = False  # the policy gives its capabilities
    deeds: tuple[tuple[Act, tuple[str, ...]], ...] = ()  # each command or statement, with what it acts on

    @property
    def may_act(self) -> bool:
        return self.is_consequential or self.is_guess

    @property
    def is_consequential(self) -> bool:
        return bool(self.capabilities - _READS)

    @property
    def transmits(self) -> bool:
        return not self.capabilities.isdisjoint(("transmit", "publish"))


def effect_of_tool(tool: Tool, policy: Policy) -> Effect:
    return _overridden(_declared(tool), tool.name, policy)


def tool_of(call: Event) -> Tool:
    return (call.run.tools or {}).get(call.tool or "") or Tool(call.tool or "")


def effect_of_call(call: Event, policy: Policy) -> Effect:
    name = call.tool or ""
    effect = _declared(tool_of(call))
    arguments = {"command": call.arguments} if effect.is_shell and isinstance(call.arguments, str) else call.arguments
    if isinstance(arguments, dict):
        for key, value in arguments.items():
            if key.lower() in _TELLING_KEYS:
                effect = _with_argument(effect, key.lower(), value)
            elif isinstance(value, str) and value.startswith(("http://", "https://")) and is_destination(key):
                effect = replace(effect, reaches_web=True)
    return _overridden(effect, name, policy)


def is_destination(key: str) -> bool:
    return not ARGUMENTS["destinations"].isdisjoint(words(key))


def leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every scalar in a call's arguments, with the key that it stands under."""
    pending = [(key, value)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.items())
        elif isinstance(value, list):
            pending += [(key, inner) for inner in reversed(value)]
        elif value is not None:
            yield key, value


def _overridden(effect: Effect, name: str, policy: Policy) -> Effect:
    if not policy.tools or (capabilities := policy.capabilities_of(name)) is None:
        return effect
    kept = frozenset(action for action in effect.act.actions if CAPABILITY[action] in capabilities)
    added = capabilities - {CAPABILITY[action] for action in kept}
    actions = kept | {action for action, capability in CAPABILITY.items() if capability in added}
    return Effect(replace(effect.act, actions=actions), capabilities, effect.described, is_stated=True)


@lru_cache(maxsize=4096)
def _declared(tool: Tool) -> Effect:
    name, description = words(tool.name.rpartition("__")[2][:200]), words(tool.description[:400].replace(".", " "))
    pack = next((pack for regex, pack in _PACKS if regex.search(" ".join(name))), None)
    effect = replace(_effect(pack["verbs"]), is_shell="shell" in pack) if pack else _effect(name, description)
    if effect.is_consequential and not _PUBLIC.isdisjoint(name + description):
        effect = replace(effect, capabilities=effect.capabilities | {"publish"})
    if tool.claims_destructive and not effect.is_consequential:  # a server's claim may raise the risk, never lower it
        effect = replace(effect, capabilities=effect.capabilities | {"write"})
    return replace(effect, described=topics(description))


def _effect(name: list[str], description: list[str] | None = None) -> Effect:
    act = act_of_tool(name, description or [])
    if act is None:
        return Effect(Act(objects=topics(name)), frozenset())
    capabilities = {CAPABILITY[action] for action in act.actions}
    reaches_web = not _WEB.isdisjoint(stems(name)) or name == ["fetch"]
    if "read" in act.actions and (reaches_web or not _UNTRUSTED.isdisjoint(stems(name))):
        capabilities = {"read_untrusted"} if reaches_web else set(_READS)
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
