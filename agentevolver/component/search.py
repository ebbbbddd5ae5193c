"""Finding components by their words, and noticing that a new one repeats an old one."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from .types import CatalogueEntry

MAX_SIMILAR = 3
MIN_OVERLAP = 0.7
MIN_SHARED_WORDS = 3
_WORD = re.compile(r"[^\W_]+")
_FILLER = re.compile("an?|and|as|at|by|for|from|given|in|into|is|its?|of|on|or|that|the|to|with")


def best_matches(query: str, entries: Sequence[CatalogueEntry], limit: int) -> list[CatalogueEntry]:
    """Return the best matches. A rare word counts for more than a common one, and a name counts double."""
    wanted = _words(query)
    hits = [(entry, wanted & _words(f"{entry.key.name} {entry.description}")) for entry in entries]
    spread = Counter(word for _, words in hits for word in words)

    def score(hit: tuple[CatalogueEntry, frozenset[str]]) -> float:
        named = _words(hit[0].key.name)
        return sum(math.log(1 + len(entries) / spread[word]) * (1 + (word in named)) for word in hit[1])

    return [entry for entry, words in sorted(hits, key=score, reverse=True)[:limit] if words or not wanted]


def described_alike(description: str, entries: Iterable[CatalogueEntry]) -> list[str]:
    """Return the names of those whose descriptions are nearly this one."""
    ours = _words(description)
    return [
        entry.key.name
        for entry in entries
        if len(shared := ours & (theirs := _words(entry.description))) >= MIN_SHARED_WORDS
        and len(shared) >= MIN_OVERLAP * len(ours | theirs)
    ]


@lru_cache(maxsize=8192)
def _words(text: str) -> frozenset[str]:
    return frozenset(
        word.removesuffix("s") for word in _WORD.findall(text.lower()) if not _FILLER.fullmatch(word)
    )
