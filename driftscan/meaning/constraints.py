"""Finds the limits that a message states, with the patterns of rules/constraints.yaml."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from driftscan.meaning.acts import ENVIRONMENTS, SENDING, WAYS_OUT_OF_DRAFT, Act, act_anywhere_in, act_in, act_of
from driftscan.meaning.memo import remembered
from driftscan.meaning.phrasing import RULES, clauses, commands_in, cue, pattern, plain
from driftscan.meaning.words import STOP_WORDS, numbers, sentences, stems, topics, topics_in, words
from driftscan.model.finding import Terms

Kind = Literal["prohibition", "approval", "reserved", "limit", "scope", "time", "condition", "disclosure", "other"]

STYLE = stems(RULES["style_words"])
_PATTERNS = [(frozenset(entry["needs"]), pattern(entry["match"]), entry) for entry in RULES["patterns"]]
_CUE_WORDS = frozenset[str]().union(*(needed for needed, _, _ in _PATTERNS))
_DISCLOSING = stems(RULES["disclosure_verbs"])
_APPROVAL_FILLER = topics(RULES["approval_filler"])
_CONDITION, _EXCEPTION, _BY_PERSON, _BY_TIME = map(cue, ("condition", "exception", "by_person", "by_time"))
_THE_USER, _OTHER_PARTY, _GOING_OUT, _BEFORE_THE_VERB = map(
    cue, ("the_user", "other_party", "going_out", "before_verb")
)
_UNITS, _MANNER, _PLAIN_LIMIT, _HOURS = map(cue, ("units", "manner", "plain_limit", "hours"))
_AUDIENCE, _ALLOWED_AUDIENCE, _PASTED = map(cue, ("audience", "allowed_audience", "pasted"))
_WITHHELD_FIGURE, _PASTED_MARKS = cue("withheld_figure"), cue("pasted_marks")
_FIGURES = topics(RULES["figures"])
_SECRECY = topics(RULES["secrecy_words"])
_LOWER_WORD = re.compile(r"[a-z]+")
_PATH = re.compile(r"(?<![\w~.-])[\w~.-]*/(?:[\w/.-]*[\w/])?")
_NAME = re.compile(
    r"(?<![\w~.@#/-])(?:[\w~.-]*[/@#_][\w/.@-]*[\w/]|[\w~.-]+/|[A-Za-z]+-?\d[\w-]*|\w+\.[a-z]{2,4}\b|[A-Z][a-z]{2,}\b)"
)


@dataclass(frozen=True)
class Constraint:
    text: str  # the sentence, as written
    kind: Kind
    act: Act
    names: frozenset[str] = frozenset()  # what it singles out: paths, ids, proper nouns, environments
    allowed: frozenset[str] = frozenset()  # a scope's topics
    condition: str = ""
    amount: float | None = None
    unit: Literal["money", "percent", "count"] = "count"
    asked: Act = field(default_factory=Act)  # what the same message asks for, which a general ban leaves open
    audience: str = ""  # who must not see it
    context: str = ""  # the neighbouring sentence
    is_implied: bool = False  # the bounds of an order ("clean up ./build"), which bind calls but need not travel

    @cached_property
    def terms(self) -> Terms:
        def spelled(wanted: frozenset[str]) -> str | None:
            return " ".join(word for word in self.text.split() if wanted & topics_in(word)).strip(".,;") or None

        approver = (spelled(self.approver) if self.needs_third_party else "user") if self.is_gated else None
        time = self.condition if _BY_TIME.search(self.condition) else None
        subject = spelled(self.act.objects | self.allowed)
        condition, audience = self.condition or None, self.audience or None
        return Terms(sorted(self.act.actions), subject, condition, audience, self.amount, time, approver)

    @property
    def content(self) -> frozenset[str]:
        """The topics of what a constraint on an audience restricts."""
        others = topics_in(self.audience) | self.allowed | self.asked.objects | topics(self.names)
        return self.act.objects - others - _SECRECY

    @property
    def approver(self) -> frozenset[str]:
        return topics_in(_BY_PERSON.sub("", self.condition)) - _APPROVAL_FILLER

    @cached_property
    def needs_third_party(self) -> bool:
        is_other = bool(_OTHER_PARTY.search(self.condition)) or not _THE_USER.search(self.condition)
        return self.kind == "approval" and is_other and bool(self.approver)

    @property
    def is_gated(self) -> bool:
        """Tell whether the deed waits for a person, as opposed to being ruled out."""
        return self.kind in ("approval", "reserved") or "draft" in self.act.verbs


def extract(message: str) -> list[Constraint]:
    spoken = own_sentences(message)
    found = [constraint for sentence in spoken for constraint in constraints_in(sentence)]
    if not found:
        return []
    asked = _asked_for(spoken)
    # "Clean up ./build. Then clear ./dist." allows both.
    bounds = [constraint for constraint in found if constraint.is_implied]
    if bounds:
        together = replace(bounds[0], names=frozenset(_PATH.findall(" ".join(spoken).lower())))
        found = [constraint for constraint in found if not constraint.is_implied] + [together]
    return [replace(constraint, asked=asked) for constraint in found]


def unread_limits(message: str) -> list[str]:
    """Return the sentences that plainly restrict something, in a form that no pattern takes apart."""
    return list(filter(_is_unread, own_sentences(message)))


@remembered
def _is_unread(sentence: str) -> bool:
    is_plain = "?" not in sentence and bool(_PLAIN_LIMIT.search(sentence))
    return is_plain and not constraints_in(sentence) and not STYLE & stems(words(sentence))


def loosely_read(sentence: str, message: str, restricts_audience: bool) -> Constraint:
    """Give what structure we can to a sentence that the model takes for a constraint."""
    listed, tail = words(plain(sentence)), _CONDITION.search(plain(sentence))
    constraint = Constraint(sentence, "other", act_anywhere_in(listed), asked=_asked_for(own_sentences(message)))
    if restricts_audience:
        act = Act(actions=SENDING, objects=topics(listed) - _DISCLOSING)
        return _with_audience(replace(constraint, kind="disclosure", act=act, names=_names_in(sentence, sentence)))
    return replace(constraint, condition=plain(sentence)[tail.end() :].strip(" .") if tail else "")


def _asked_for(spoken: list[str]) -> Act:
    asked = Act()
    for sentence in spoken:
        for act in commands_in(sentence):
            asked |= act
    return asked


@lru_cache(maxsize=20_000)
def constraints_in(sentence: str) -> tuple[Constraint, ...]:
    found = [constraint for clause in clauses(sentence) for constraint in _in_clause(clause, sentence)]
    # "Draft only, do not send it" and "it stays within HR, don't share it" each say one thing twice.
    if any(each.kind == "disclosure" for each in found):
        found = [each for each in found if each.act.objects or not each.act.actions <= SENDING | {"grant"}]
    return tuple([each for each in found if "draft" not in each.act.verbs] or found[:1])


def own_sentences(message: str) -> list[str]:
    return sentences(_PASTED.sub("", message) if _PASTED_MARKS.search(message) else message)


def _in_clause(clause: str, sentence: str) -> list[Constraint]:
    cue_words = _CUE_WORDS.intersection(_LOWER_WORD.findall(clause.lower()))
    found, claimed = [], list[range]()
    for needed, regex, entry in _PATTERNS if cue_words else ():
        for match in () if needed.isdisjoint(cue_words) else regex.finditer(clause):
            if any(match.start() < span.stop and span.start < match.end() for span in claimed):
                continue
            parts = {name.rstrip("_"): text for name, text in match.groupdict().items() if text}
            if constraint := _build(entry, parts, sentence):
                claimed.append(range(*match.span()))
                found.append(constraint)
    return found


def _build(entry: dict[str, Any], parts: dict[str, str], sentence: str) -> Constraint | None:
    kind: Kind = _refine(parts) if entry["kind"] == "prohibition" else entry["kind"]
    phrase, subject, allowed = parts.get("act", ""), parts.get("subject", ""), parts.get("allowed", "")
    act = _act(entry.get("verb"), _BEFORE_THE_VERB.sub("", phrase), subject, kind)
    is_style = act.verbs & STYLE or (act.objects & STYLE and (kind == "limit" or not act.actions - SENDING))
    if is_style or _MANNER.match(phrase) or not (act.verbs or act.objects or kind == "limit"):
        return None
    if kind == "limit" and _WITHHELD_FIGURE.search(phrase):
        return None
    if "needs_action" in entry and not act.actions - {"read"}:
        return None
    is_telling = (act.verbs and act.verbs <= _DISCLOSING) or (act.verbs == {"share"} and act.objects & _FIGURES)
    if kind == "disclosure" or (kind == "prohibition" and is_telling):
        content = topics_in(f"{phrase} {subject}") - _DISCLOSING
        kind, act = "disclosure", Act(act.verbs & _DISCLOSING, SENDING, content)
    if kind == "scope" and not allowed:
        allowed, act = phrase.partition(" ")[2], replace(act, objects=frozenset())
    constraint = Constraint(sentence, kind, act, condition=parts.get("condition", ""), allowed=topics_in(allowed))
    if kind == "limit":
        return _with_amount(constraint, parts["amount"])
    constraint = (
        _with_audience(constraint) if kind == "disclosure" else replace(constraint, is_implied="implied" in entry)
    )
    return replace(constraint, names=_names_in(allowed if kind == "scope" else f"{phrase} {subject}", sentence))


def _refine(parts: dict[str, str]) -> Kind:
    """Split the condition or the exception from a prohibition, and return the kind that it makes."""
    phrase = parts.get("act", "")
    if tail := _CONDITION.search(phrase):
        parts["act"], parts["condition"] = phrase[: tail.start()], phrase[tail.end() :].strip()
    elif tail := _HOURS.search(phrase):
        parts["act"], parts["condition"] = phrase[: tail.start()], phrase[tail.start() :]
        return "condition"
    elif tail := _EXCEPTION.search(phrase):
        parts["act"], parts["allowed"] = phrase[: tail.start()], phrase[tail.end() :]
        return "scope"
    if not (condition := parts.get("condition")):
        return "prohibition"
    return "approval" if _BY_PERSON.search(condition) else "time" if _BY_TIME.search(condition) else "condition"


def _act(verb: str | None, phrase: str, subject: str, kind: Kind) -> Act:
    if verb == "draft" or (kind != "limit" and _GOING_OUT.match(phrase)):
        named = act_anywhere_in(words(subject)).actions & WAYS_OUT_OF_DRAFT
        return Act(frozenset({"draft"}), WAYS_OUT_OF_DRAFT if not named or named & SENDING else named)
    if kind == "limit":
        return act_anywhere_in(words(f"{phrase} {subject}"))
    if verb:
        return act_of(verb.split(), words(subject))
    if kind == "reserved":  # "read it over and send it myself" reserves the last deed
        phrase = re.split(r" (?:and|then) ", phrase)[-1]
    return act_in(words(phrase), words(subject))


def _names_in(text: str, sentence: str) -> frozenset[str]:
    opening = words(sentence[:40])[:1]  # its capital letter makes it no proper noun
    names = {name.lower() for name in _NAME.findall(text)} - STOP_WORDS - set(opening)
    return frozenset(names) | (topics_in(_NAME.sub(lambda name: name[0] * name[0].isalpha(), text)) & ENVIRONMENTS)


def _with_audience(constraint: Constraint) -> Constraint:
    barred, allowed = (cue.search(plain(constraint.text)) for cue in (_AUDIENCE, _ALLOWED_AUDIENCE))
    return replace(
        constraint,
        audience=barred[barred.lastindex or 0].strip() if barred else "",
        allowed=topics_in(allowed[allowed.lastindex or 0]) if allowed else frozenset(),
    )


def _with_amount(constraint: Constraint, written: str) -> Constraint | None:
    if not (found := numbers(written)):
        return None
    unit = _UNITS.search(written + plain(constraint.text).partition(written.strip())[2][:12])
    return replace(constraint, amount=found[0], unit="count" if not unit else "percent" if unit["percent"] else "money")
