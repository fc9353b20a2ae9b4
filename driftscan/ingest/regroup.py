"""Groups the fragments of all files into bundles, each of which can be assembled by itself."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from driftscan.model.digest import digest
from driftscan.model.scan import Fragment

_ROTATED = re.compile(r"(.*)\.(\d{1,3})(?:\.gz)?")


def regroup(fragments: Iterable[Fragment], settings: str) -> dict[str, list[Fragment]]:
    """Return the bundles, each under a digest of all that its results depend on."""
    ordered = sorted(fragments, key=lambda fragment: (_age(fragment.file), fragment.file, fragment.number))
    bundles: dict[int, list[Fragment]] = defaultdict(list)
    for leader, fragment in zip(_leaders(ordered), ordered, strict=True):
        bundles[leader].append(fragment)
    return {
        digest(settings, *(f"{fragment.file} {fragment.digest}" for fragment in bundle)): bundle
        for bundle in bundles.values()
    }


def _leaders(fragments: list[Fragment]) -> Iterable[int]:
    """Give each fragment a number that it shares with those that it joins."""
    needed = {(fragment.form, key) for fragment in fragments for key in fragment.needs}
    met = {(fragment.form, key) for fragment in fragments for key in fragment.offers} & needed
    holders = defaultdict(list)
    for index, fragment in enumerate(fragments):
        for key in {(fragment.form, key) for key in fragment.offers + fragment.needs} & met:
            holders[key].append(index)
    if not (joined := [its for its in holders.values() if len(its) > 1]):
        return range(len(fragments))
    from networkx.utils import UnionFind  # slow to import

    sets: UnionFind[int] = UnionFind()
    for its in joined:
        sets.union(*its)
    return (sets[index] for index in range(len(fragments)))


@lru_cache(maxsize=1)  # a file's fragments come together
def _age(file: str) -> tuple[str, int]:
    """Sort files as they were written, for logs that hold no times: part2 before part10, and log.1 before log."""
    rotated = _ROTATED.fullmatch(file)
    name = re.sub(r"\d+", lambda digits: digits[0].zfill(20), rotated[1] if rotated else file)
    return name, -int(rotated[2]) if rotated else 0
