"""Comparing values as JSON."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import zip_longest

from agentevolver.component import show

DEFAULT_TOLERANCE = 1e-9
_SHOWN_CHARS = 200


def difference(
    expected: object, actual: object, tolerance: float = DEFAULT_TOLERANCE, at: str = ""
) -> str | None:
    """Say where two values first differ, or return `None`. `true` is not `1`, and `1` is `1.0`."""
    place = f"At {at}: expected" if at else "Expected"
    match expected, actual:
        case (bool(), _) | (_, bool()):
            same = expected is actual
        case (int() | float() as ours, int() | float() as theirs):
            # As fractions, since a large integer does not survive becoming a float.
            same = abs(Fraction(ours) - Fraction(theirs)) <= tolerance
        case (list() as ours, list() as theirs) if len(ours) == len(theirs):
            pairs = enumerate(zip(ours, theirs, strict=True))
            return next(filter(None, (difference(*pair, tolerance, f"{at}[{i}]") for i, pair in pairs)), None)
        case (dict() as ours, dict() as theirs) if ours.keys() == theirs.keys():
            found = (difference(ours[key], theirs[key], tolerance, f"{at}.{key}") for key in ours)
            return next(filter(None, found), None)
        case _:
            same = expected == actual
    return None if same else f"{place} {show(expected, _SHOWN_CHARS)}, got {show(actual, _SHOWN_CHARS)}."


def file_difference(expected: Mapping[str, bytes], actual: Mapping[str, bytes]) -> str | None:
    """Say where the first file differs from what was expected, byte for byte, or return `None`."""
    for name, content in expected.items():
        if name not in actual:
            return f"{name} was not written."
        lines = zip_longest(
            *(each.splitlines(keepends=True) for each in (content, actual[name])), fillvalue=b""
        )
        for number, pair in enumerate(lines, 1):
            if pair[0] != pair[1]:
                ours, theirs = (show(line.decode(errors="replace"), _SHOWN_CHARS) for line in pair)
                return f"In {name}, line {number}: expected {ours}, got {theirs}."
    return None
