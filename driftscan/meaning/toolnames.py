"""Reads a tool's name, with its description, as a verb and an object."""

import re

from driftscan.meaning.acts import ALSO_NOUNS, HARMLESS_VERBS, MAKING_VERBS, Act, act_of, actions_in, is_base_verb
from driftscan.meaning.words import stem, stems, topics
from driftscan.policy import rules

_READING_NOUNS = stems(rules.load("actions")["reading_nouns"])
_PREPARING = re.compile(rules.load("actions")["preparing"])
_READ = frozenset({"read"})


def act_of_tool(name: list[str], description: list[str]) -> Act | None:
    """Return None for a tool that only prepares or computes."""
    told = _opening_verb(description)
    verb = _head_verb(name, told)
    if verb is None:
        # With no verb, a plural or a description names what is looked up. Otherwise the verb is one we do not know.
        is_look_up = not name or name[-1].endswith("s") or stem(name[-1]) in _READING_NOUNS
        if is_look_up and not (description and stem(description[0]) in stems(name[:-1])):
            return Act(actions=_READ, objects=topics(name))
        return Act(stems(name + description[:1]), frozenset(), topics(name))
    rest = [word for word in name if word != verb]
    is_draft = "draft" in rest or bool(_PREPARING.search(" ".join(description)))
    if stem(verb) in HARMLESS_VERBS or (is_draft and stem(verb) in MAKING_VERBS):
        return None
    act = act_of([verb], rest)
    if told and act.actions != _READ and actions_in([told]) != _READ:
        spoken = act_of([told], description[1:4])
        act = Act(act.verbs | spoken.verbs, act.actions | spoken.actions, act.objects)
    return act


def _opening_verb(description: list[str]) -> str | None:
    """Return the verb of "Send an email", "Sends an email" or "Permanently delete a file"."""
    listed = (
        description[1:]
        if description and description[0].endswith("ly") and not _is_verb(description[0])
        else description
    )
    forms = [listed[0], listed[0].removesuffix("s"), listed[0].removesuffix("es")] if listed else []
    return next(filter(_is_verb, forms), None)


def _head_verb(name: list[str], told: str | None) -> str | None:
    """Pick the verb of `send_report`, `crm_get_account`, `order_lookup` or `dms.purge`."""
    verbs = [word for word in name if _is_verb(word)]
    # A word that can be a noun yields to one that cannot: `email_search` reads, and `order_cancel` cancels.
    certain = [word for word in verbs if stem(word) not in ALSO_NOUNS]
    agreed = [word for word in verbs if told and (word == told or actions_in([word]) & actions_in([told]))]
    leading = verbs[:1] if verbs and verbs[0] == name[0] and (len(name) > 2 or actions_in(name[:1]) == _READ) else []
    if agreed and not (certain and certain[0] == name[0]):
        return agreed[0]
    if certain and not (leading and certain[0] != name[-1]) and not (leading and actions_in(leading) == _READ):
        return certain[0]
    if told and (
        actions_in([told]) == _READ or not (verbs or "".join(name).endswith("s")) or stem(told) not in ALSO_NOUNS
    ):
        return told if not verbs or actions_in([told]) == _READ else verbs[0]
    is_look_up = bool(verbs) and stem(name[-1]) in _READING_NOUNS and verbs[0] != "set"
    return verbs[0] if verbs and not is_look_up else None


def _is_verb(word: str) -> bool:
    return is_base_verb(word) or (stem(word) in HARMLESS_VERBS and not word.endswith(("s", "ed", "ing")))
