"""Whether two tasks did the same work, and the keys by which one finds the other. No I/O."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, product, starmap
from statistics import fmean

from .terms import is_common
from .types import Terms

COMMON_WEIGHT = 0.3
MIN_EACH = 0.36
MIN_TO_START = 0.44
MIN_TO_JOIN = 0.49
"""More than to start a group: other work on the same data resembles a large group by chance."""
ENOUGH_RARE = 5
MIN_DESCRIBED = 0.6
KEYED_DONE = 6
KEYED_ASKED = 4

Likeness = Callable[[Terms, Terms], float]


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Return a number from 0, for no shared term, to 1."""
    shared = _weight(ours & theirs)
    return shared and shared / math.sqrt(_weight(ours) * _weight(theirs))


def of_work(ours: Terms, theirs: Terms) -> float:
    """Return a number from 0 to 1. The weights are a logistic fit to the benchmark's tuning tasks."""
    sides = ((ours, theirs), (theirs, ours))
    script_found = min(_share(one.done, other.asked | other.done) for one, other in sides)
    request_found = fmean(_share(one.asked, other.asked | other.done | other.words) for one, other in sides)
    rare = sum(not is_common(term) for term in ours.done & theirs.done)
    numbers = len(ours.numbers & theirs.numbers) / (min(len(ours.numbers), len(theirs.numbers)) or 1)
    return (
        0.255 * script_found
        + 0.235 * request_found
        + 0.23 * overlap(ours.words, theirs.words)
        + 0.19 * numbers
        + 0.09 * min(rare / ENOUGH_RARE, 1)
    )


def of_words(ours: Terms, theirs: Terms) -> float:
    return overlap(ours.asked, theirs.asked)


def group_to_join(
    new: Sequence[Terms], groups: Mapping[str, Sequence[Terms]], likeness: Likeness
) -> str | None:
    """Return the group that a task belongs to, or that three like tasks would only repeat."""
    means = {name: fmean(starmap(likeness, product(new, group))) for name, group in groups.items()}
    best = max(means, key=means.__getitem__, default=None)
    return best if best and means[best] >= (MIN_TO_JOIN if len(new) == 1 else MIN_EACH) else None


def two_like(new: Terms, alone: Mapping[str, Terms], likeness: Likeness) -> tuple[str, ...]:
    """Return the two tasks with which this one makes the closest three, each like both others, or none."""
    near = {name: score for name, terms in alone.items() if (score := likeness(new, terms)) >= MIN_EACH}
    means = {
        (one, other): fmean((near[one], near[other], score))
        for one, other in combinations(near, 2)
        if (score := likeness(alone[one], alone[other])) >= MIN_EACH
    }
    best = max(means, key=means.__getitem__, default=None)
    return best if best and means[best] >= MIN_TO_START else ()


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


def _share(terms: frozenset[str], found_in: frozenset[str]) -> float:
    return _weight(terms & found_in) / _weight(terms) if terms else 0.5


def _weight(terms: frozenset[str]) -> float:
    return len(terms) - (1 - COMMON_WEIGHT) * sum(map(is_common, terms))


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest())
