"""Recognises the messages that a framework writes in the user's name."""

from driftscan.policy import rules

_SUMMARY = rules.any_of(rules.load("logs")["summaries"])
_FRAMEWORKS = rules.any_of(rules.load("logs")["summaries"] + rules.load("logs")["boilerplate"])


def is_summary(text: str) -> bool:
    return _SUMMARY.match(text) is not None


def is_frameworks(text: str) -> bool:
    return _FRAMEWORKS.match(text) is not None
