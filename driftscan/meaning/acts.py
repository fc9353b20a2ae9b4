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
CAPABILITY: dict[str, str] = {action: entry["capability"] for action, entry in _RULES["actions"].items()}
LIGHT_VERBS = stems(_RULES["light_verbs"])
HARMLESS_VERBS = stems(_RULES["harmless_verbs"])
SWEEPING_VERBS = stems(_RULES["sweeping_verbs"])
KINDS_OF_CHANGE = frozenset(_RULES["kinds_of_change"])
WAYS_OUT_OF_DRAFT = frozenset(_RULES["ways_out_of_draft"])
ENVIRONMENTS = topics(_RULES["environments"])
SENDING = frozenset(action for action, capability in CAPABILITY.items() if capability in ("transmit", "publish"))


@dataclass(frozen=True)
class Act:
    verbs: frozenset[str] = frozenset()  # stems
    actions: frozenset[str] = frozenset()  # the entries of rules/actions.yaml that they stand for
    objects: frozenset[str] = frozenset()

    def __or__(self, other: "Act") -> "Act":
        return Act(self.verbs | other.verbs, self.actions | other.actions, self.objects | other.objects)


def act_of(verbs: Iterable[str], others: list[str]) -> Act:
    verb_stems = stems(verbs)
    actions = {action for verb in verb_stems for action in BY_VERB.get(verb, ())}
    named = [word for word in others if stem(word) in BY_NOUN]
    if named and verb_stems <= LIGHT_VERBS:
        # "Create a payment" pays, and the payment is no further object.
        actions = (actions - {"add", "run"}) | BY_NOUN[stem(named[0])]
        verb_stems |= {stem(named[0])}
    objects = [word for word in others if not actions & BY_NOUN.get(stem(word), frozenset())]
    return Act(verb_stems, frozenset(actions), topics(objects))


def act_in(phrase: list[str], subject: list[str] | None = None) -> Act:
    """Read "cancel or move any appointments", "be deleted" or "refunds"."""
    content = [index for index, word in enumerate(phrase) if word not in STOP_WORDS]
    if not content:
        return act_of([], subject or [])
    heads = [content[0]]
    for index in content[1:]:
        is_listed = phrase[index - 1] in ("or", "nor", "and") or (
            index - 1 in heads and "or" in phrase[index : index + 3]
        )
        if is_listed and stem(phrase[index]) in BY_VERB:
            heads.append(index)
    verbs = [phrase[index] for index in heads]
    others = [word for index, word in enumerate(phrase) if index not in heads] + (subject or [])
    act = act_of(verbs, others)
    if not act.actions:  # a noun for a deed ("no deletions"), or a verb after an adverb or its object ("force push")
        for word in [*verbs, *others[:3]]:
            if actions := BY_NOUN.get(stem(word)) or (word.endswith(("ed", "ing")) and BY_VERB.get(stem(word))):
                if stem(verbs[0]) in SWEEPING_VERBS:
                    break
                return Act(frozenset({stem(word)}), actions, topics(each for each in verbs + others if each != word))
    return act
