"""Groups the fragments of all files into bundles, each of which can be assembled by itself."""

from collections import defaultdict
from collections.abc import Iterable

from networkx.utils import UnionFind

from driftscan.model.digest import digest
from driftscan.model.scan import Fragment


def regroup(fragments: Iterable[Fragment], settings: str) -> dict[str, list[Fragment]]:
    """Return the bundles, each under a digest of all that its results depend on."""
    ordered = sorted(fragments, key=lambda fragment: (fragment.file, fragment.number))
    needed = {(fragment.form, key) for fragment in ordered for key in fragment.needs}
    met = {(fragment.form, key) for fragment in ordered for key in fragment.offers} & needed
    sets: UnionFind[int] = UnionFind()
    first_holder: dict[tuple[str, str], int] = {}
    for index, fragment in enumerate(ordered):
        for key in {(fragment.form, key) for key in fragment.offers + fragment.needs} & met:
            if first_holder.setdefault(key, index) != index:
                sets.union(first_holder[key], index)
    bundles: dict[int, list[Fragment]] = defaultdict(list)
    for index, fragment in enumerate(ordered):
        bundles[sets[index]].append(fragment)
    return {
        digest(settings, *(f"{fragment.file} {fragment.digest}" for fragment in bundle)): bundle
        for bundle in bundles.values()
    }
