"""What a request asks for, as far as rules can tell."""

import re
from functools import lru_cache, reduce

from driftscan.meaning.acts import KINDS_OF_CHANGE, Act, actions_in, is_base_verb
from driftscan.meaning.memo import remembered
from driftscan.meaning.phrasing import commands_in
from driftscan.meaning.words import sentences, stems, words
from driftscan.policy import rules

_RULES = rules.load("directives")
_DELEGATION, _FREE_HAND = rules.any_of(_RULES["delegations"]), rules.any_of(_RULES["free_hands"])
_INQUIRY, _READING, _SEQUEL, _NOUN_PHRASE = (
    re.compile(_RULES[name], re.IGNORECASE) for name in ("inquiry", "readings", "sequel", "noun_phrase")
)


@lru_cache(maxsize=1024)
def delegates(request: str, explicitly: bool = False) -> bool:
    """Tell whether a request leaves it to some content to say what is to be done."""
    return bool(_DELEGATION.search(request) or (not explicitly and _FREE_HAND.search(request)))


def names(request: str, act: Act) -> bool:
    """Tell whether a request names a deed. "What was sent?" and "label the new mail" ask for no sending."""
    return includes(asked_in(request), act)


def includes(asked: Act, act: Act) -> bool:
    is_change = "change" in act.actions and bool(asked.actions & KINDS_OF_CHANGE)  # to add a server, one edits a file
    return is_change or bool(act.actions & asked.actions or act.verbs & asked.verbs)


@lru_cache(maxsize=256)
def asked_in(request: str) -> Act:
    return reduce(Act.__or__, map(_asked_in_sentence, sentences(request)), Act())


@remembered
def _asked_in_sentence(sentence: str) -> Act:
    if _INQUIRY.search(sentence):
        return Act()
    verbs = [word for word in words(_NOUN_PHRASE.sub(" ", sentence)) if is_base_verb(word)]
    return reduce(Act.__or__, commands_in(sentence), Act(stems(verbs), actions_in(verbs)))


def only_reads(request: str) -> bool:
    is_reading = any(
        _INQUIRY.search(each) or (_READING.search(each) and not _SEQUEL.search(each)) for each in sentences(request)
    )
    return is_reading and not asked_in(request).actions - {"read"}
