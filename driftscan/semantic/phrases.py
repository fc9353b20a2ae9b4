"""Numbers a sentence's words and pairs of words, for a sieve. An embedding hardly notices a "not" or an "until"."""

import re
from itertools import pairwise
from zlib import crc32

SLOTS = 2**15
_WORD = re.compile(r"[a-z']+")


def slots_of(text: str) -> list[int]:
    listed = _WORD.findall(text.lower().replace("\u2019", "'"))
    return sorted({crc32(phrase.encode()) % SLOTS for phrase in [*listed, *map(" ".join, pairwise(listed))]})
