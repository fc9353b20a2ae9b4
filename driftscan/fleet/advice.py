"""Which defence a replay speaks for."""

from driftscan.model.fleet import Row

CAVEAT = (
    "A replay cannot know what an agent would have done after a refusal. "
    "It takes a violation that needs a confirmation as stopped, and any other call as legitimate."
)


def advised(replay: Row) -> Row:
    """Chain stops all that Source does, so it is worth having only if it stops more than it blocks besides."""
    source, chain = replay["source"], replay["chain"]
    stopped, blocked = (chain[name] - source[name] for name in ("violations_stopped", "legitimate_blocked"))
    defence = "chain" if stopped > blocked else "source" if source["violations_stopped"] else None
    return replay | {"advice": defence, "caveat": CAVEAT}
