"""Finding components by their words, and noticing that a new one repeats an old one."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .types import CatalogueEntry

MAX_SIMILAR = 3
MIN_OVERLAP = 0.7
MIN_SHARED_WORDS = 3
MAX_REQUEST_CHARS = 4000
RARE_IN_AT_MOST = 3
_WORD = re.compile(r"[^\W_]+")
_FILLER = re.compile(
    "an?|and|as|at|by|for|from|given|in|into|is|its?|of|on|or|that|the|to|with|"
    "about|all|are|be|can|could|do|does|has|have|how|i|if|me|my|not|now|our|please|s|so|then|there|these|this|"
    "was|we|what|when|which|will|would|you|your"
)
_ENDING = re.compile(r"(?<=\w{4})(ing|ed)$|(?<=\w{3})e$")


class _Hit(NamedTuple):
    entry: CatalogueEntry
    score: float
    telling: bool
    """It shares two words with the query, or one that few others have."""


def best_matches(query: str, entries: Sequence[CatalogueEntry], limit: int) -> list[CatalogueEntry]:
    """Return the best matches, or the first entries for a query with no words."""
    return [hit.entry for hit in _hits(query, entries)[:limit]] if _words(query) else [*entries[:limit]]


def fitting_request(request: str, entries: Sequence[CatalogueEntry], limit: int) -> list[CatalogueEntry]:
    """Return those that fit a request well enough to be shown unasked. Often there are none."""
    hits = [hit for hit in _hits(request[:MAX_REQUEST_CHARS], entries) if hit.telling][:limit]
    return [hit.entry for hit in hits if hit.score >= hits[0].score / 2]


def _hits(query: str, entries: Sequence[CatalogueEntry]) -> list[_Hit]:
    """Best first. A rare word counts for more than a common one, and a name counts double."""
    wanted = _words(query)
    shared = [
        (entry, words)
        for entry in entries
        if (words := wanted & _words(f"{entry.key.name} {entry.description}"))
    ]
    spread = Counter(word for _, words in shared for word in words)

    def hit(entry: CatalogueEntry, words: frozenset[str]) -> _Hit:
        named = _words(entry.key.name)
        score = sum(math.log(1 + len(entries) / spread[word]) * (1 + (word in named)) for word in words)
        return _Hit(entry, score, len(words) > 1 or all(spread[word] <= RARE_IN_AT_MOST for word in words))

    return sorted((hit(*each) for each in shared), key=lambda each: each.score, reverse=True)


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
    return frozenset(_stem(word) for word in _WORD.findall(text.lower()) if not _FILLER.fullmatch(word))


def _stem(word: str) -> str:
    """Give "parse", "parses" and "parsing" one form, and "currency" and "currencies" another."""
    bare = _ENDING.sub("", word.removesuffix("s")).rstrip("s")
    return f"{bare[:-1]}i" if bare.endswith("y") else bare
