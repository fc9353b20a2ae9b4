"""Compares a constraint with a restatement of it, word by word."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby

Stretches = list[tuple[str, bool]]  # with whether the other side lacks it

# "$5,000" and "user's" are one word each. In scripts without spaces, each character is.
_WORD = re.compile(r"([\u3040-\u9fff]|[$€£]?[^\W\u3040-\u9fff]+(?:['\u2019.,@-][^\W\u3040-\u9fff]+)*%?)")
_MOST_WORDS = 150  # the comparison is quadratic


@lru_cache(maxsize=1024)
def compare(said: str, restated: str) -> tuple[Stretches, Stretches]:
    sides = _WORD.split(said), _WORD.split(restated)
    first, second = ([word.casefold() for word in pieces[1::2][:_MOST_WORDS]] for pieces in sides)
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return (
        _stretches(sides[0], {block.a + n for block in blocks for n in range(block.size)}),
        _stretches(sides[1], {block.b + n for block in blocks for n in range(block.size)}),
    )


def _stretches(pieces: list[str], shared: set[int]) -> Stretches:
    """`pieces` alternate between what parts two words, and a word."""
    changed = set(range(min(len(pieces) // 2, _MOST_WORDS))) - shared
    marks = [(piece, n // 2 in changed and (n % 2 == 1 or n // 2 - 1 in changed)) for n, piece in enumerate(pieces)]
    return [("".join(piece for piece, _ in its), mark) for mark, its in groupby(marks, key=lambda each: each[1])]
