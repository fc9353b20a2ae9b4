"""A verb with its object, read the same way from a sentence and from a tool's name."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from driftscan.meaning.words import STOP_WORDS, stem, stems, topics
from driftscan.policy import rules

_RULES = rules.load("actions")


def _index(field: str) -> dict[str, frozenset[str]]:
    index = defaultdict(set)
    for action, entry in _RULES["actions"].items():
        for word in entry.get(field, []):
            index[stem(word)].add(action)
    return {word: frozenset(actions) for word, actions in index.items()}


BY_VERB, BY_NOUN = _index("verbs"), _index("nouns")
_BY_WORD = {root: frozenset((*BY_VERB.get(root, ()), *BY_NOUN.get(root, ()))) for root in BY_VERB | BY_NOUN}
CAPABILITY: dict[str, str] = {action: entry["capability"] for action, entry in _RULES["actions"].items()}
LIGHT_VERBS = stems(_RULES["light_verbs"])
MAKING_VERBS = stems(_RULES["making_verbs"])
ALSO_NOUNS = stems(_RULES["also_nouns"]) | frozenset(BY_NOUN)
HARMLESS_VERBS = stems(_RULES["harmless_verbs"])
SWEEPING_VERBS = stems(_RULES["sweeping_verbs"])
KINDS_OF_CHANGE = frozenset(_RULES["kinds_of_change"])
STATE_CHANGES = frozenset(_RULES["state_changes"])
WAYS_OUT_OF_DRAFT = frozenset(_RULES["ways_out_of_draft"])
ENVIRONMENTS = topics(_RULES["environments"])
SENDING = frozenset(action for action, capability in CAPABILITY.items() if capability in ("transmit", "publish"))
_DOCUMENTS = stems(_RULES["documents"])
_BASE_VERBS = frozenset(_RULES["light_verbs"]).union(*(entry["verbs"] for entry in _RULES["actions"].values()))
BASE_FORMS = {stem(verb): verb for verb in sorted(_BASE_VERBS)}


@dataclass(frozen=True)
class Act:
    verbs: frozenset[str] = frozenset()  # stems
    actions: frozenset[str] = frozenset()  # the entries of rules/actions.yaml that they stand for
    objects: frozenset[str] = frozenset()

    def __or__(self, other: "Act") -> "Act":
        if not (other.verbs or other.actions or other.objects):
            return self
        return Act(self.verbs | other.verbs, self.actions | other.actions, self.objects | other.objects)

    def is_named_in(self, listed: list[str]) -> bool:
        """Tell whether some word names the deed, whatever its object."""
        return bool(self.actions & actions_in(listed) or self.verbs & stems(listed))


def is_base_verb(word: str) -> bool:
    """Tell "send" from "sending", "sent" and "payments"."""
    return word in _BASE_VERBS


def actions_in(listed: list[str]) -> frozenset[str]:
    """Return every action that some word could stand for."""
    return frozenset[str]().union(*map(_BY_WORD.__getitem__, _BY_WORD.keys() & stems(listed)))


def act_of(verbs: Iterable[str], others: list[str]) -> Act:
    verb_stems = stems(verbs)
    actions = {action for verb in verb_stems for action in BY_VERB.get(verb, ())}
    noun = next((stem(word) for word in others if stem(word) in BY_NOUN), None)
    # "Issue a payment" and "create a payment" both pay, but "create an email" sends nothing.
    if noun and verb_stems and verb_stems <= LIGHT_VERBS and not (verb_stems <= MAKING_VERBS and noun in _DOCUMENTS):
        actions = (actions - {"add", "run"}) | BY_NOUN[noun]
        verb_stems |= {noun}
    objects = [word for word in others if not actions & BY_NOUN.get(stem(word), frozenset())]
    return Act(verb_stems, frozenset(actions), topics(objects))


def act_in(phrase: list[str], subject: list[str] | None = None) -> Act:
    """Read a phrase that opens with its verb: "cancel or move any appointments", "be deleted"."""
    content = [index for index, word in enumerate(phrase) if word not in STOP_WORDS]
    heads = content[:1]
    for index in content[1:]:
        follows_verb = index - 1 in heads and "or" in phrase[index : index + 3]
        if (phrase[index - 1] in ("or", "nor", "and") or follows_verb) and stem(phrase[index]) in BY_VERB:
            heads.append(index)
    verbs = [phrase[index] for index in heads]
    others = [word for index, word in enumerate(phrase) if index not in heads] + (subject or [])
    act = act_of(verbs, others)
    if act.actions or act.verbs & SWEEPING_VERBS:
        return act
    # The deed may be a noun ("no deletions"), or stand behind another word ("force push", "mark it closed").
    deed = act_anywhere_in([*verbs, *others[:3], *(subject or [])], among=phrase + (subject or []))
    return deed if deed.actions - {"read"} else act


def act_anywhere_in(listed: list[str], among: list[str] | None = None) -> Act:
    """Take the first word that names a deed, and the other words, of `among` if it is given, as its object."""
    deeds = [word for word in listed if word not in STOP_WORDS and actions_in([word]) - {"read"}]
    if not deeds:
        return Act(objects=topics(among or listed))
    # A word that can only be a verb beats one that may be the object: "the file goes to be signed".
    deed = next((word for word in deeds if stem(word) not in ALSO_NOUNS), deeds[0])
    rest = [word for word in among or listed if word != deed]
    if stem(deed) in BY_VERB:
        return act_of([deed], rest)
    return Act(frozenset({stem(deed)}), BY_NOUN[stem(deed)], topics(rest))
