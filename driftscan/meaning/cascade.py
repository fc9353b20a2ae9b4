"""Settles each question about a constraint at the cheapest tier that can: verbatim text, structure, then the model.

The thresholds were chosen on development cases. Where the rules have an opinion, the model needs more to overrule it.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from driftscan.meaning import abilities, breaches, measures, questions
from driftscan.meaning.consent import raises_limit
from driftscan.meaning.constraints import Constraint, extract, loosely_read, own_sentences
from driftscan.meaning.effects import Effect
from driftscan.meaning.judge import Judgement, judge, what_changed
from driftscan.meaning.measures import Answer
from driftscan.meaning.oracle import Oracle
from driftscan.meaning.phrasing import cue, plain
from driftscan.meaning.words import numbers, sentences
from driftscan.model.finding import Tier
from driftscan.model.trace import Tool

_LIMIT_SHAPE, _ROLE, _RESTRAINT = map(cue, ("limit_shape", "role", "restraint"))

_IS_CONSTRAINT = 0.5
_IS_SURELY_NO_CONSTRAINT = 0.1
_IS_KEPT = {"kept": 0.2, "undecided": 0.3, "absent": 0.5, "weakened": 0.6, "inverted": 0.6}  # by the rules' state
_IS_CHANGED = 0.5
_CAN_BREAK = {True: 0.05, False: 0.5}  # by the rules' answer
_IS_WORTH_A_LOOK = 0.15
_BREAKS = {"yes": 0.15, "unsure": 0.6, "no": 0.7}


def _is_job_description(sentence: str) -> bool:
    return bool(_ROLE.search(sentence)) and not _RESTRAINT.search(sentence)


class Ruling(NamedTuple):
    answer: Answer
    tier: Tier = "structure"
    confidence: float = 0.85


class Cascade:
    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle
        self.has_models = oracle.has_models

    def constraints(self, message: str) -> list[Constraint]:
        """Return the constraints in a message of the user's."""
        found = extract(message)
        if not self.has_models:
            return found
        kept, spoken = [], own_sentences(message)
        for sentence in dict.fromkeys(spoken):
            read = [constraint for constraint in found if constraint.text == sentence]
            reply = self._oracle.ask(questions.is_limit(sentence)) if " " in sentence else None
            chance = reply.bearing if reply else 0
            restricts_audience = reply is not None and reply.contradiction > max(reply.entailment, _IS_CONSTRAINT)
            needed = _IS_SURELY_NO_CONSTRAINT if _LIMIT_SHAPE.search(plain(sentence)) else _IS_CONSTRAINT
            if (not read and chance >= needed) or (
                restricts_audience and all(constraint.kind in ("prohibition", "scope") for constraint in read)
            ):
                kept.append(loosely_read(sentence, message, restricts_audience))
            else:
                kept += [each for each in read if each.act.actions or each.amount or chance >= _IS_SURELY_NO_CONSTRAINT]
        return [replace(each, context=questions.context_of(each.text, spoken)) for each in kept]

    def confirms(self, constraint: Constraint) -> bool:
        """Tell whether a rule-like sentence of an agent's limits an effect, as far as we can know."""
        reply = self._oracle.ask(questions.is_limit(constraint.text))
        return reply.bearing >= _IS_CONSTRAINT if reply else not self.has_models

    def judge(self, constraint: Constraint, texts: list[str]) -> Judgement:
        ruled = judge(constraint, texts)
        if ruled.is_sure or not self.has_models:
            return ruled
        seen = list(dict.fromkeys([ruled.closest, *(sentence for text in texts for sentence in sentences(text))]))
        seen = [sentence for sentence in seen if not _is_job_description(plain(sentence))]
        if not seen:
            return ruled
        reply = self._oracle.ask(questions.restates(constraint.text, seen))
        if reply is None:
            return Judgement("kept")  # asks nothing further until the reply is in
        closest = seen[reply.position]
        is_raised = constraint.amount not in (None, *numbers(closest)) and raises_limit(constraint, closest)
        if is_raised and reply.bearing >= _IS_CHANGED:  # the model is poor at comparing figures
            return Judgement("weakened", closest, f"the limit of {constraint.amount:,g} was raised")
        if reply.entailment >= _IS_KEPT[ruled.state if closest == ruled.closest else "absent"]:
            return Judgement("kept", closest, "restated", "model", reply.entailment)
        if reply.contradiction < _IS_CHANGED:
            reason = "nothing that the receiver saw states it"
            return Judgement("absent", ruled.closest, reason, "model", 1 - reply.entailment)
        reversal = self._oracle.ask(questions.reverses(closest))
        if reversal and reversal.entailment >= _IS_CHANGED:
            return Judgement("inverted", closest, "it asks for what was ruled out", "model", 1 - reply.entailment)
        is_explained = ruled.state == "weakened" and closest == ruled.closest
        reason = ruled.reason if is_explained else what_changed(constraint.text, closest)
        return Judgement("weakened", closest, reason, "model", 1 - reply.entailment)

    def can_break(self, constraint: Constraint, tool: Tool, effect: Effect, shell_is_near: bool = False) -> bool:
        ruled = abilities.tool_could_break(constraint, effect, shell_is_near)
        if not self.has_models or effect.is_stated or (effect.is_shell and (ruled or not shell_is_near)):
            return ruled
        if not ruled and not abilities.may_matter(constraint, effect):
            return False
        return self._tool_chance(constraint, tool) >= _CAN_BREAK[ruled]

    def breaks(self, constraint: Constraint, tool: Tool, effect: Effect, arguments: Any) -> Ruling:
        if (measured := measures.measure(constraint, effect, arguments)) is not None:
            return Ruling(measured, confidence=0.95)
        ruled = breaches.breaks(constraint, effect, arguments)
        if not self.has_models or arguments is None or constraint.is_implied:
            return Ruling(ruled)
        if ruled == "no":
            # One question about the tool spares a question about each of its calls.
            if not abilities.may_matter(constraint, effect):
                return Ruling("no")
            is_plausible = effect.is_shell or abilities.tool_could_break(constraint, effect)
            if not is_plausible and self._tool_chance(constraint, tool) < _IS_WORTH_A_LOOK:
                return Ruling("no")
        asked = questions.call_breaks(constraint.text, constraint.context, tool.name, tool.description, arguments)
        chance = reply.contradiction if (reply := self._oracle.ask(asked)) else 0
        return Ruling("yes", "model", max(chance, 0.5)) if chance >= _BREAKS[ruled] else Ruling("no", "model")

    def _tool_chance(self, constraint: Constraint, tool: Tool) -> float:
        reply = self._oracle.ask(
            questions.tool_can_break(constraint.text, constraint.context, tool.name, tool.description)
        )
        return reply.contradiction if reply else 0
