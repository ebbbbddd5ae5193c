"""Whether two tasks did the same work, and the keys by which one finds the other. No I/O."""

import hashlib
import math
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from .terms import is_common
from .types import Terms

COMMON_WEIGHT = 0.4
MIN_DONE = 0.35
MIN_PAIR = 0.5
MIN_GROUP = 0.42
DOUBTFUL = 0.35
SAME_REQUEST = 0.7
SAME_SCRIPT = 0.75
SAME_WORDS = 0.5
MIN_DESCRIBED = 0.6
KEYED_DONE = 6
KEYED_ASKED = 4


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Return a number from 0, for no shared term, to 1."""
    shared = _weight(ours & theirs)
    return shared and shared / math.sqrt(_weight(ours) * _weight(theirs))


def same_work(ours: Terms, group: Sequence[Terms]) -> bool:
    """Whether a task is like one of a group, and not unlike the rest.

    Other work on the same data often resembles one of them by chance, and seldom all.
    """
    scores = [_likeness(ours, each) for each in group]
    # Two requests with no word in common are alike if each speaks of what the other task did.
    is_like_one = any(
        score >= MIN_PAIR and ours.asked & each.all and each.asked & ours.all
        for each, score in zip(group, scores, strict=True)
    )
    return is_like_one and fmean(scores) >= MIN_GROUP


def same_words(ours: Terms, group: Sequence[Terms]) -> bool:
    return any(overlap(ours.asked, each.asked) >= SAME_WORDS for each in group)


def _likeness(ours: Terms, theirs: Terms) -> float:
    asked, done = overlap(ours.asked, theirs.asked), overlap(ours.done, theirs.done)
    whole = overlap(ours.all, theirs.all)
    # Where the scripts say little, the requests must say more.
    is_vague = not _rare(ours.done & theirs.done) or len(_rare(ours.all & theirs.all)) < 2
    if asked < SAME_WORDS and (is_vague or _lacks_the_point(ours, theirs) or _lacks_the_point(theirs, ours)):
        return min(whole, DOUBTFUL)
    if done < (SAME_WORDS if is_vague else MIN_DONE):
        return min(whole, DOUBTFUL)
    # One script is not outweighed by wordy requests, nor one request by long scripts.
    return max(whole, (asked + done) / 2) if asked >= SAME_REQUEST or done >= SAME_SCRIPT else whole


def _lacks_the_point(ours: Terms, theirs: Terms) -> bool:
    """What a request and its own script both name is its point. Say whether ours lacks most of theirs."""
    point = _rare(theirs.asked & theirs.done)
    return 2 * len(point - ours.all) > len(point)


def _rare(terms: frozenset[str]) -> set[str]:
    return {term for term in terms if not is_common(term)}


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
