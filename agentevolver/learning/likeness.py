"""Whether two tasks did the same work, and the keys by which one finds the other. No I/O."""

import hashlib
import math
from itertools import combinations

from .terms import is_common
from .types import Terms

COMMON_WEIGHT = 0.4
MIN_DONE = 0.35
MIN_ASKED = 0.15
MIN_TOGETHER = 0.85
SAME_SCRIPT = 0.75
SAME_WORDS = 0.5
MIN_DESCRIBED = 0.6
KEYED_DONE = 6
KEYED_ASKED = 4


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Return a number from 0, for no shared term, to 1."""
    shared = _weight(ours & theirs)
    return shared and shared / math.sqrt(_weight(ours) * _weight(theirs))


def same_work(ours: Terms, theirs: Terms) -> bool:
    asked, done, shared = (
        overlap(ours.asked, theirs.asked),
        overlap(ours.done, theirs.done),
        ours.done & theirs.done,
    )
    if done < MIN_DONE:
        return False
    if all(map(is_common, shared)):  # The scripts say little, so the requests must say more.
        return asked >= SAME_WORDS and done >= SAME_WORDS
    # Two requests with no word in common are alike if each speaks of what the one script does.
    if done >= SAME_SCRIPT and ours.asked & shared and theirs.asked & shared:
        return True
    return asked >= MIN_ASKED and asked + done >= MIN_TOGETHER


def same_words(ours: Terms, theirs: Terms) -> bool:
    return overlap(ours.asked, theirs.asked) >= SAME_WORDS


def describes(description: frozenset[str], work: Terms) -> bool:
    """Whether a tool's name and description say what this work did."""
    if len(description & work.asked) < 2:
        return False
    return _weight(description & (work.asked | work.done)) >= MIN_DESCRIBED * _weight(description)


def keys_of(scope: str, terms: Terms) -> list[int]:
    """Hash some terms, alone and in pairs. The lowest hashes are taken, so like tasks choose alike."""
    keys = []
    for side, words, count in (("done", terms.done, KEYED_DONE), ("asked", terms.asked, KEYED_ASKED)):
        chosen = sorted(words, key=lambda word: (is_common(word), _hash(word)))[:count]
        keys += [_hash(repr((scope, side, each))) for size in (1, 2) for each in combinations(chosen, size)]
    return keys


def _weight(terms: frozenset[str]) -> float:
    return len(terms) - (1 - COMMON_WEIGHT) * sum(map(is_common, terms))


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest())
