"""Gives each new trace its id, remembering the ids of traces that grew or moved."""

from collections import Counter
from typing import NamedTuple


class Identity(NamedTuple):
    trace_key: str
    id: str | None
    stem: str
    stem_is_unique: bool
    content: str
    place: str
    form: str


def assign_ids(
    new: list[Identity], rebuilt: list[Identity], elsewhere: list[Identity], taken: set[str]
) -> dict[str, str]:
    """Return the id for each new trace's key.

    `rebuilt` are stored traces whose files have changed, and `elsewhere` those outside this scan. A new trace that
    continues one of them takes over its id. `taken` holds the ids of the traces that this scan keeps as they are.
    """
    ids: dict[str, str] = {}
    used = set(taken)
    new = sorted(new, key=lambda trace: trace.place)
    for fields, earlier in (
        (("stem", "content", "place"), rebuilt),
        (("stem", "content"), rebuilt + elsewhere),
        (("stem", "place"), rebuilt),
        (("stem", "form"), [trace for trace in rebuilt + elsewhere if trace.stem_is_unique]),
    ):
        free: dict[tuple[object, ...], list[str]] = {}
        for trace in sorted(earlier, key=lambda trace: trace.place, reverse=True):
            if trace.id and trace.id not in used:
                free.setdefault(tuple(getattr(trace, field) for field in fields), []).append(trace.id)
        for trace in new:
            if trace.trace_key not in ids and (heirs := free.get(tuple(getattr(trace, field) for field in fields))):
                ids[trace.trace_key] = heirs.pop()
                used.add(ids[trace.trace_key])
    used.update(trace.id for trace in elsewhere if trace.id)
    unnamed = [trace for trace in new if trace.trace_key not in ids]
    alike, copies = Counter(trace.stem for trace in unnamed), Counter[str]()
    for trace in unnamed:
        name = base = (
            trace.stem if alike[trace.stem] == 1 and trace.stem not in used else f"{trace.stem}-{trace.content[:8]}"
        )
        while name in used:
            copies[base] += 1
            name = f"{base}-{copies[base] + 1}"
        ids[trace.trace_key] = name
        used.add(name)
    return ids
