"""Small changes to a case's arguments. Each keeps the types, signs and letters of the original.

Inputs are not drawn from the schema, since implementations differ harmlessly on those that nobody would give.
"""

import random
from collections.abc import Iterator
from typing import Any, TypeVar

from agentevolver.component import Json, canonical

T = TypeVar("T")

MAX_ATTEMPTS = 16


def variations(arguments: Json) -> Iterator[Json]:
    """Yield changed copies, perhaps with repeats. They depend on nothing but the arguments."""
    draw = random.Random(canonical(arguments))
    for _ in range(MAX_ATTEMPTS):
        yield _varied(arguments, draw)


def _varied(value: Any, draw: random.Random) -> Any:
    match value:
        case bool():
            return not value
        case int() if value:
            size = abs(value)
            near = draw.choice([size - 1, size + 1, size + 2, size // 2, draw.randint(1, size)])
            return max(near, 1) * (value // size)
        case float():
            return round(value * draw.choice([0.1, 0.5, 0.9, 1.1]), 3) or value
        case str() if " " in value:
            return " ".join(_rearranged(value.split(" "), draw))
        case str() if value:
            return "".join(_rearranged(list(value), draw))
        case list() if value and (len(value) == 1 or draw.random() < 0.4):
            place = draw.randrange(len(value))
            return [*value[:place], _varied(value[place], draw), *value[place + 1 :]]
        case list() if value:
            return _rearranged(value, draw)
        case dict() if value:
            key = draw.choice(sorted(value))
            return value | {key: _varied(value[key], draw)}
    return value


def _rearranged(items: list[T], draw: random.Random) -> list[T]:
    """Drop, repeat, swap or replace some of the items, and leave at least one."""
    first, second = draw.randrange(len(items)), draw.randrange(len(items))
    swapped = list(items)
    swapped[first], swapped[second] = items[second], items[first]
    choices = [
        items[:first] + items[first + 1 :],
        items[: first + 1],
        items[first:],
        [*items[:first], items[second], *items[first:]],
        [*items[:first], items[second], *items[first + 1 :]],
        swapped,
    ]
    return draw.choice(choices) or items
