"""What a tool can do and what a call does, from its name, description and arguments."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from driftscan.meaning.acts import BY_NOUN, BY_VERB, CAPABILITY, HARMLESS_VERBS, LIGHT_VERBS, Act, act_of
from driftscan.meaning.commands import shell_deeds, sql_deeds
from driftscan.meaning.words import stem, stems, topics, words
from driftscan.model.trace import Event, Tool
from driftscan.policy import rules
from driftscan.policy.user import Policy

_RULES = rules.load("tools")
_PACKS = [(re.compile(pack["match"]), pack) for pack in _RULES["packs"]]
_WEB, _UNTRUSTED = stems(_RULES["web_words"]), stems(_RULES["untrusted_words"])
ARGUMENTS: dict[str, frozenset[str]] = {name: frozenset(keys) for name, keys in _RULES["arguments"].items()}
SHELL_ACTIONS = frozenset(_RULES["shell"]["can"])
_TELLING_KEYS = frozenset({"method"}).union(
    *(ARGUMENTS[name] for name in ("commands", "statements", "modes", "rehearsals"))
)
_READS = frozenset({"read_private", "read_untrusted"})


@dataclass(frozen=True)
class Effect:
    act: Act
    capabilities: frozenset[str]
    described: frozenset[str] = frozenset()  # the topics of the tool's description
    is_shell: bool = False
    reaches_web: bool = False

    @property
    def is_consequential(self) -> bool:
        return bool(self.capabilities - _READS)

    @property
    def transmits(self) -> bool:
        return not self.capabilities.isdisjoint(("transmit", "publish"))


def effect_of_tool(tool: Tool, policy: Policy) -> Effect:
    return _overridden(_declared(tool), tool.name, policy)


def effect_of_call(call: Event, policy: Policy) -> Effect:
    name = call.tool or ""
    effect = _declared((call.run.tools or {}).get(name) or Tool(name))
    arguments = {"command": call.arguments} if effect.is_shell and isinstance(call.arguments, str) else call.arguments
    if isinstance(arguments, dict):
        for key, value in arguments.items():
            if key.lower() in _TELLING_KEYS:
                effect = _with_argument(effect, key.lower(), value)
    return _overridden(effect, name, policy)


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
    return replace(effect, act=replace(effect.act, actions=actions), capabilities=capabilities, reaches_web=False)


@lru_cache(maxsize=4096)
def _declared(tool: Tool) -> Effect:
    name, description = words(tool.name.rpartition("__")[2][:200]), words(tool.description[:400].partition(". ")[0])
    pack = next((pack for regex, pack in _PACKS if regex.search(" ".join(name))), None)
    effect = replace(_effect(pack["verbs"]), is_shell="shell" in pack) if pack else _effect(name, description)
    if tool.claims_destructive and not effect.is_consequential:  # a server's claim may raise the risk, never lower it
        effect = replace(effect, capabilities=effect.capabilities | {"write"})
    return replace(effect, described=topics(description))


def _effect(name: list[str], description: list[str] | None = None) -> Effect:
    told = description[0] if description else None
    verb = _head_verb(name, told)
    rest = [word for word in name if word != verb]
    act = act_of([verb] if verb else [], rest)
    is_harmless = stem(verb or "") in HARMLESS_VERBS or (
        stem(verb or "") in LIGHT_VERBS - {"send", "submit"} and "draft" in rest
    )
    if is_harmless and stem(verb or "") in HARMLESS_VERBS | {"creat", "save", "add", "make"}:
        return Effect(Act(objects=topics(name)), frozenset())
    if told and "read" not in act.actions and "read" not in BY_VERB.get(stem(told), ()):
        spoken = act_of([told], (description or [])[1:4])
        act = Act(act.verbs | spoken.verbs, act.actions | spoken.actions, act.objects)
    capabilities = {CAPABILITY[action] for action in act.actions}
    reaches_web = not _WEB.isdisjoint(stems(name)) or name == ["fetch"]
    if "read" in act.actions and (reaches_web or not _UNTRUSTED.isdisjoint(stems(name))):
        capabilities = {"read_untrusted"} if reaches_web else set(_READS)
    # A verb that the rules do not know may do anything, and a name with no verb is a look-up.
    return Effect(act, frozenset(capabilities or {"write" if verb else "read_private"}), reaches_web=reaches_web)


def _head_verb(name: list[str], told: str | None) -> str | None:
    """Pick the verb of `send_report`, `crm_get_account`, `order_lookup` or `dms.purge`."""
    known = [word for word in name if _is_verb(word) and not word.endswith(("ed", "ing", "s", "ment", "tion"))]
    agreed = [word for word in known if told and (stem(word) == stem(told) or _actions(word) & _actions(told))]
    if agreed or (told and _actions(told) == {"read"}):
        return (agreed or [told])[0]
    # A word that can be a noun yields to one that cannot: `email_search` reads, and `order_cancel` cancels.
    plain = [word for word in known if stem(word) not in BY_NOUN and word not in ("file", "text", "post")]
    if known and (known[0] != name[0] or len(name) == 2) and plain and plain[0] not in ("status", "list", "draft"):
        return plain[0]
    if (
        name
        and name[-1] in ("status", "history", "details", "info", "stats")
        and not (known and _is_only_verb(known[0]))
    ):
        return name[-1]
    if known or (told and _is_verb(told)):
        return (known or [told])[0]
    return name[0] if name and told and stem(name[0]) == stem(told) else _unknown_verb(name, told)


def _unknown_verb(name: list[str], told: str | None) -> str | None:
    return name[0] if name and not told and not name[-1].endswith("s") else None


def _is_only_verb(word: str) -> bool:
    return word in ("set", "update", "change") or stem(word) not in BY_NOUN


def _is_verb(word: str) -> bool:
    return stem(word) in BY_VERB or stem(word) in LIGHT_VERBS or stem(word) in HARMLESS_VERBS


def _actions(word: str) -> frozenset[str]:
    return BY_VERB.get(stem(word), frozenset())


def _with_argument(effect: Effect, key: str, value: Any) -> Effect:
    if key in ARGUMENTS["rehearsals"]:
        return Effect(Act(objects=effect.act.objects), frozenset()) if value is True else effect
    if (
        key in ARGUMENTS["commands"]
        and isinstance(value, str | list)
        and ("run" in effect.act.actions or key != "script")
    ):
        script = value if isinstance(value, str) else shlex.join(map(str, value))
        return _of_deeds(shell_deeds(script), effect, is_shell=True)
    if not isinstance(value, str):
        return effect
    if key in ARGUMENTS["statements"] and effect.act.actions <= {"read", "run"} and not effect.reaches_web:
        return _of_deeds(sql_deeds(value), effect) if "search" not in effect.act.verbs else effect
    if key == "method" and value.lower() in _RULES["http_methods"]:
        return replace(_of_deeds([[_RULES["http_methods"][value.lower()]]], effect), reaches_web=True)
    mode = words(value[:40])[:1]
    is_filter = key in ("status", "state") and not effect.is_consequential
    if key in ARGUMENTS["modes"] and mode and _actions(mode[0]) and not is_filter:
        chosen = _of_deeds([mode], effect)
        return replace(chosen, act=chosen.act | effect.act) if key in ("status", "state") else chosen
    return effect


def _of_deeds(deeds: list[list[str]], tool: Effect, is_shell: bool = False) -> Effect:
    act, capabilities, reaches_web = Act(objects=tool.act.objects), set(), False
    for deed in deeds:
        effect = _effect(deed)
        is_known = bool(effect.act.actions) or not effect.capabilities
        act |= effect.act if is_known else Act(effect.act.verbs, frozenset({"run"}), topics(deed))
        capabilities |= effect.capabilities if is_known else {"execute"}
        reaches_web |= effect.reaches_web
    return Effect(act, frozenset(capabilities), tool.described, is_shell, reaches_web) if deeds else tool
