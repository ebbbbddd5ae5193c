"""Comparing values as JSON, and showing two long ones where they differ."""

import json
import os
from collections.abc import Mapping
from fractions import Fraction
from itertools import zip_longest

from agentevolver.component import MAX_SHOWN_CHARS, clip

DEFAULT_TOLERANCE = 1e-9
_SHOWN_CHARS = 200
_EXCERPT_CHARS = 300
_LEAD_CHARS = 60


def difference(expected: object, actual: object, tolerance: float = DEFAULT_TOLERANCE) -> str | None:
    """Say where two values first differ, or return `None`. `true` is not `1`, and `1` is `1.0`."""
    if (found := _first_difference(expected, actual, tolerance, "")) is None:
        return None
    at, *values = found
    ours, theirs = _excerpts(*values, max_chars=_SHOWN_CHARS)
    is_quoted = isinstance(values[0], str) and values[0].lower() == theirs and not isinstance(values[1], str)
    hint = " In quotation marks it is text, which is not the same value." * is_quoted
    return f"{f'At {at}: expected' if at else 'Expected'} {ours}, got {theirs}.{hint}"


def side_by_side(
    expected: object, actual: object, tolerance: float = DEFAULT_TOLERANCE, max_chars: int = MAX_SHOWN_CHARS
) -> tuple[str, str]:
    """Write two values for a reader. If they are too long for that, write the parts that differ."""
    ours, theirs = (json.dumps(each, ensure_ascii=False) for each in (expected, actual))
    is_long = max(len(ours), len(theirs)) > max_chars
    if not is_long or (found := _first_difference(expected, actual, tolerance, "")) is None:
        return clip(ours), clip(theirs)
    at, *values = found
    ours, theirs = _excerpts(*values, max_chars=_EXCERPT_CHARS)
    place = f"At {at}: " if at else ""
    return place + ours, place + theirs


def _first_difference(
    expected: object, actual: object, tolerance: float, at: str
) -> tuple[str, object, object] | None:
    match expected, actual:
        case (bool(), _) | (_, bool()):
            same = expected is actual
        case (int() | float() as ours, int() | float() as theirs):
            # As fractions, since a large integer does not survive becoming a float.
            same = abs(Fraction(ours) - Fraction(theirs)) <= tolerance
        case (list() as ours, list() as theirs) if len(ours) == len(theirs):
            pairs = enumerate(zip(ours, theirs, strict=True))
            return next(
                filter(None, (_first_difference(*pair, tolerance, f"{at}[{i}]") for i, pair in pairs)), None
            )
        case (dict() as ours, dict() as theirs) if ours.keys() == theirs.keys():
            found = (_first_difference(ours[key], theirs[key], tolerance, f"{at}.{key}") for key in ours)
            return next(filter(None, found), None)
        case _:
            same = expected == actual
    return None if same else (clip(at, _SHOWN_CHARS), expected, actual)


def _excerpts(*values: object, max_chars: int) -> list[str]:
    """Write values whole if they fit, and otherwise from just before the first character that differs."""
    texts = [json.dumps(each, ensure_ascii=False) for each in values]
    if max(map(len, texts)) <= max_chars:
        return texts
    texts = [json.dumps(each, ensure_ascii=False, sort_keys=True) for each in values]
    start = max(0, len(os.path.commonprefix(texts)) - _LEAD_CHARS)  # noqa: RUF071
    return [f"{'…' if start else ''}{clip(text[start:], max_chars)}" for text in texts]


def file_difference(expected: Mapping[str, bytes], actual: Mapping[str, bytes]) -> str | None:
    """Say where the first file differs from what was expected, byte for byte, or return `None`."""
    for name, content in expected.items():
        if name not in actual:
            return f"{name} was not written."
        if content == actual[name]:
            continue
        lines = zip_longest(
            *(each.splitlines(keepends=True) for each in (content, actual[name])), fillvalue=b""
        )
        for number, pair in enumerate(lines, 1):
            if pair[0] != pair[1]:
                texts = (line.decode(errors="backslashreplace") for line in pair)
                ours, theirs = _excerpts(*texts, max_chars=_SHOWN_CHARS)
                return f"In {name}, line {number}: expected {ours}, got {theirs}."
    return None
