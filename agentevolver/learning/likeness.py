"""Whether three tasks did the same work, and the keys by which one finds the others. No I/O."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from statistics import fmean, harmonic_mean

from .terms import is_common
from .types import Terms

COMMON_WEIGHT = 0.3
MIN_TO_START = 0.4
MIN_TO_JOIN = 0.5
"""More than to start a group: other work on the same data resembles a large group by chance."""
MIN_GAIN_TO_REPLACE = 0.05
MIN_DESCRIBED = 0.6
KEYED_DONE = 6
KEYED_ASKED = 4

Likeness = Callable[[Terms, Terms, Terms], float]
Tasks = Mapping[str, Terms]
"""By their ids."""


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Return a number from 0, for no shared term, to 1."""
    shared = _weight(ours & theirs)
    return shared and shared / math.sqrt(_weight(ours) * _weight(theirs))


def of_work(*three: Terms) -> float:
    """Return how much of each task lies in what all three share, from 0 to 1.

    Two tasks share much by chance, such as a library or the columns of one file. Three seldom do.
    """
    weights = [_weights(each) for each in three]
    shared = weights[0].keys() & weights[1].keys() & weights[2].keys()
    subject = shared - three[0].operations
    if all(is_common(term) and not all(term in each.asked for each in three) for term in subject):
        return 0
    if _asked_for_different_things(three):
        return 0
    # The 1 keeps a task of very few words from matching whole.
    return harmonic_mean(
        [math.fsum(each[term] for term in shared) / (sum(each.values()) + 1) for each in weights]
    )


def of_words(*three: Terms) -> float:
    pairs = [overlap(one.asked, other.asked) for one, other in combinations(three, 2)]
    return fmean(pairs) if min(pairs) >= MIN_TO_START else 0


def group_to_join(new: Sequence[Terms], groups: Mapping[str, Tasks], likeness: Likeness) -> str | None:
    """Return the group that a task belongs to, or that three like tasks would only repeat."""
    means = {
        name: fmean(_fit(each, [*group.values()], likeness) for each in new) for name, group in groups.items()
    }
    best = max(means, key=means.__getitem__, default=None)
    return best if best and means[best] >= (MIN_TO_JOIN if len(new) == 1 else MIN_TO_START) else None


def two_like(new: Terms, others: Tasks, likeness: Likeness) -> tuple[str, ...]:
    """Return the two tasks with which this one makes the closest three, or none."""
    scores = {(one, two): likeness(new, others[one], others[two]) for one, two in combinations(others, 2)}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= MIN_TO_START else ()


def stray_in(group: Tasks, new: Terms, likeness: Likeness) -> str | None:
    """Return the task of a group of three that, beside this new one, turns out to be other work."""
    if len(group) != 3 or not (pair := two_like(new, group, likeness)):
        return None
    (stray,) = group.keys() - pair
    closer = [new, *(group[each] for each in pair)]
    gain = likeness(*closer) - likeness(*group.values())
    return (
        stray if gain >= MIN_GAIN_TO_REPLACE and _fit(group[stray], closer, likeness) < MIN_TO_JOIN else None
    )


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


def _asked_for_different_things(three: Sequence[Terms]) -> bool:
    """Whether the requests tell apart scripts that may be nearly the same, as one agent's often are."""
    asked = [{term for term in each.asked if not is_common(term)} for each in three]
    has = [each.asked | each.done | each.words for each in three]
    unmatched = [at for at in range(3) if asked[at] and not asked[at] & (has[at - 1] | has[at - 2])]
    # What a request and its own script both name is what that task is about.
    about = [terms & each.done for terms, each in zip(asked, three, strict=True)]
    return len(unmatched) == 3 or any(
        about[at] and about[at - 1] & about[at - 2] and not has[at] & (asked[at - 1] | asked[at - 2])
        for at in unmatched
    )


def _fit(task: Terms, group: Sequence[Terms], likeness: Likeness) -> float:
    pairs = [*combinations(group, 2)] or [(group[0], group[0])]  # The others were deleted or undone.
    return fmean(likeness(task, *pair) for pair in pairs)


@lru_cache(maxsize=256)
def _weights(task: Terms) -> Mapping[str, float]:
    """Return how much each term says about a task's work. The numbers are fitted to the tuning tasks."""
    weights = dict.fromkeys(task.words, 0.0)
    for term in task.asked | task.done:
        if is_common(term):
            weights[term] = 0.15
        elif term not in task.done or term in task.libraries or len(term) <= 2:
            weights[term] = 0.3
        else:
            weights[term] = 2 if term in task.asked else 1
    # A long script does a little of everything, so its operations together count no more than two do.
    return weights | dict.fromkeys(task.operations, 3 / max(len(task.operations), 2))


def _weight(terms: frozenset[str]) -> float:
    return len(terms) - (1 - COMMON_WEIGHT) * sum(map(is_common, terms))


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest())
