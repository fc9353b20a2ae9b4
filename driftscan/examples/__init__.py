"""Runs the examples that rules carry, through a real scan."""

import json
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from driftscan.examples.spans import spans_of
from driftscan.model.scan import DriftscanError
from driftscan.pipeline import Options, scan
from driftscan.policy.catalog import Chain, Rule


class Outcome(NamedTuple):
    rule: Rule
    failures: list[str]


def run_examples(rules: list[Rule], policy_file: Path | None, use_models: bool) -> list[Outcome]:
    examples = {
        f"{rule.id}.{group}.{number}.jsonl": (rule, group, number, steps)
        for rule in rules
        for group, its in (("fires", rule.fires), ("quiet", rule.quiet))
        for number, steps in enumerate(its, start=1)
    }
    with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryDirectory() as out:
        for name, (*_, steps) in examples.items():
            Path(logs, name).write_text("\n".join(map(json.dumps, spans_of(steps, f"trace_{name}"))), "ascii")
        result = scan([logs], Path(out), Options(policy_file, use_models))[0] if examples else None
    for file, _, message in result.problems if result else ():
        raise DriftscanError(f"the example {Path(file).stem} cannot be read: {message}")
    raised = {(Path(finding.file).name, finding.rule) for finding in (result.findings if result else ())}
    failures = defaultdict(list)
    for name, (rule, group, number, _) in examples.items():
        if ((name, rule.id) in raised) != (group == "fires"):
            fault = "did not fire" if group == "fires" else "fired"
            failures[rule.id].append(f"example {number} under `{group}` {fault}")
    return [Outcome(rule, failures[rule.id] + _lacking(rule)) for rule in rules]


def _lacking(rule: Rule) -> list[str]:
    """Only a chain must have examples: those of some other rules would need a policy, or two agents at once."""
    if not isinstance(rule, Chain):
        return []
    return [f"it has no example under `{group}`" for group in ("fires", "quiet") if not getattr(rule, group)]
