"""Lays a delegation tree out as rows, each with the state of every constraint on the edge that leads to it."""

from collections import defaultdict
from typing import NamedTuple

from driftscan.store.queries import Row

_MOST_ROWS = 120  # runs that lead to a finding are shown beyond it
_SHORT = 20  # a tree with no more rows than this is not folded
_MOST_COLUMNS = 6
_DEEPEST = 8  # a swarm's chain of transfers would run off the page


class Branch(NamedTuple):
    agent: Row
    guides: list[str]  # the lines before its name: "pass", "blank", "tee" or "end"
    handoff: Row | None
    states: dict[int, Row]  # by constraint
    others: dict[str, list[int]]  # the constraints that have no column, by state
    lost: set[int]  # the constraints that a finding says were lost here
    kind: str  # of its worst finding
    leads_there: bool
    is_folded: bool = False
    folded_below: int = 0


class Tree(NamedTuple):
    branches: list[Branch]
    columns: list[Row]
    others: list[Row]
    left_out: int


def lay_out(
    agents: list[Row], handoffs: list[Row], constraints: list[Row], states: list[Row], findings: list[Row]
) -> Tree:
    by_handoff: dict[int, dict[int, Row]] = defaultdict(dict)
    for state in states:
        by_handoff[state["handoff"]][state["constraint_number"]] = state
    columns, others = _columns(constraints, {state["constraint_number"] for state in states}, findings)
    in_columns = {constraint["number"] for constraint in columns}
    lost = defaultdict(set)
    for finding in findings:
        lost[finding["lost_handoff"]].add(finding["constraint_number"])
    kinds = {finding["run"]: finding["kind"] for finding in reversed(findings)}
    into = {handoff["receiver_run"]: handoff for handoff in handoffs}
    parents = {agent["run"]: agent["parent_run"] for agent in agents}
    involved = _with_ancestors(list(kinds), parents)
    shown = involved | _with_ancestors(list(parents)[:_MOST_ROWS], parents)

    branches = []
    for agent, guides in _walk([agent for agent in agents if agent["run"] in shown]):
        run = agent["run"]
        seq = into[run]["seq"] if run in into else -1
        rest = defaultdict(list)
        for number, state in sorted(by_handoff[seq].items()):
            if number not in in_columns:
                rest[state["state"]].append(number)
        branches.append(
            Branch(agent, guides, into.get(run), by_handoff[seq], rest, lost[seq], kinds.get(run, ""), run in involved)
        )
    return Tree(_fold(branches, parents), columns, others, len(agents) - len(branches))


def _fold(branches: list[Branch], parents: dict[int, int | None]) -> list[Branch]:
    """In a large tree, fold what lies under an agent if nothing there has a finding or loses a constraint."""
    if len(branches) <= _SHORT:
        return branches
    notable = [
        branch.agent["run"]
        for branch in branches
        if branch.leads_there or any(state["state"] != "kept" for state in branch.states.values())
    ]
    unfolded, rows, top = _with_ancestors(notable, parents), list[Branch](), 0
    for branch in branches:
        if branch.agent["parent_run"] is None or branch.agent["parent_run"] in unfolded:
            top = len(rows)
            rows.append(branch)
        else:
            rows[top] = rows[top]._replace(folded_below=rows[top].folded_below + 1)
            rows.append(branch._replace(is_folded=True))
    return rows


def _columns(constraints: list[Row], travelled: set[int], findings: list[Row]) -> tuple[list[Row], list[Row]]:
    reported = {finding["constraint_number"] for finding in findings}
    ranked = sorted(
        (each for each in constraints if each["number"] in travelled),
        key=lambda each: (each["number"] not in reported, each["author"] != "user"),
    )
    return sorted(ranked[:_MOST_COLUMNS], key=lambda each: each["number"]), ranked[_MOST_COLUMNS:]


def _with_ancestors(runs: list[int], parents: dict[int, int | None]) -> set[int]:
    found = set()
    while runs:
        if (run := runs.pop()) not in found:
            found.add(run)
            runs += [parent] if (parent := parents.get(run)) is not None else []
    return found


def _walk(agents: list[Row]) -> list[tuple[Row, list[str]]]:
    children = defaultdict(list)
    for agent in agents:
        children[agent["parent_run"]].append(agent)
    rows: list[tuple[Row, list[str]]] = []
    stack: list[tuple[Row, list[str]]] = [(root, []) for root in reversed(children[None])]
    while stack:
        rows.append(stack.pop())
        agent, guides = rows[-1]
        above = ["pass" if guide in ("pass", "tee") else "blank" for guide in guides[: _DEEPEST - 1]]
        stack += [(each, [*above, "tee" if n else "end"]) for n, each in enumerate(reversed(children[agent["run"]]))]
    return rows
