"""Cases that no version could pass together: they have the same input, and expect different things."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from agentevolver.component import Case, Json, StoredFile, fingerprint, hash_of, inline_content

from .comparing import DEFAULT_TOLERANCE, difference
from .default.tool.cases import expected_value

_MAX_COMPARED = 20
"""Of the cases with one input. They agree with each other, so the first few stand for the rest."""


def find_contradictions(new: Sequence[Case], known: Sequence[Case]) -> Iterator[tuple[Case, Case]]:
    """Yield each new case that contradicts a known one or an earlier new one, with that other."""
    said: dict[str, list[tuple[Case, Json]]] = {}
    for number, case in enumerate((*known, *new)):
        for given, expected in _claims(case.body):
            alike = said.setdefault(given, [])
            if number >= len(known):
                yield from ((case, other) for other, theirs in alike if _exclude(expected, theirs))
            if len(alike) < _MAX_COMPARED:
                alike.append((case, expected))


def _claims(body: Json) -> Iterator[tuple[str, Json]]:
    """Yield each input of a case with what it expects. An environment's case has one for every step."""
    start = {
        key: value for key, value in body.items() if not key.startswith(("expect", "tolerance", "steps"))
    }
    start["files"] = {name: _identity(each) for name, each in body.get("files", {}).items()}
    given = fingerprint(start)
    for step in body.get("steps", ()):
        given = fingerprint([given, step["action"], step["arguments"]])
        yield given, step | {"tolerance": body.get("tolerance", DEFAULT_TOLERANCE)}
    yield fingerprint([given, "the end"]), body


def _exclude(ours: Json, theirs: Json) -> bool:
    if ("expect_failure" in ours) != ("expect_failure" in theirs):
        other = theirs if "expect_failure" in ours else ours
        return any(key.startswith("expect") for key in other) or "action" in other
    tolerance = sum(each.get("tolerance", DEFAULT_TOLERANCE) for each in (ours, theirs))
    if "expect" in ours and "expect" in theirs:
        values = [
            expected_value(each, None) if "task" not in each else _stripped(each["expect"])
            for each in (ours, theirs)
        ]
        if difference(values[0], values[1], tolerance):
            return True
    if (
        "expect_state" in ours
        and "expect_state" in theirs
        and difference(ours["expect_state"], theirs["expect_state"], tolerance)
    ):
        return True
    written = [each.get("expect_files", {}) for each in (ours, theirs)]
    return any(
        _identity(written[0][name]) != _identity(written[1][name]) for name in written[0].keys() & written[1]
    )


def _stripped(answer: object) -> object:
    """A model answers a task in text, so `"51"` and `51` ask for the same."""
    with suppress(ValueError, RecursionError):
        return json.loads(answer, parse_constant=str) if isinstance(answer, str) else answer
    return str(answer).strip()


def _identity(file: StoredFile) -> str:
    return hash_of(file) or hashlib.sha256(inline_content(file)).hexdigest()
