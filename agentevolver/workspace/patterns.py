"""Glob patterns for paths. None can take long to match, whoever wrote it."""

import re
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase

from agentevolver.capability import InvalidRequest

MAX_PATTERN_CHARS = 1000
_MAX_ALTERNATIVES = 64
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ESCAPE_OR_CLASS = re.compile(r"\\(.)|\[\^")


def composed(text: str) -> str:
    """Return the one Unicode form in which names are compared."""
    return unicodedata.normalize("NFC", text)


def alternatives(pattern: str) -> list[str]:
    """Return the pattern as it stands, since a name may hold braces, and then with its braces expanded."""
    if not 0 < len(pattern) <= MAX_PATTERN_CHARS:
        raise InvalidRequest(f"A pattern has 1 to {MAX_PATTERN_CHARS} characters.")
    done, waiting = [], [pattern]
    while waiting:
        if braces := _BRACES.search(text := waiting.pop()):
            waiting += [text[: braces.start()] + each + text[braces.end() :] for each in braces[1].split(",")]
        else:
            done.append(text)
        if len(done) + len(waiting) > _MAX_ALTERNATIVES:
            raise InvalidRequest(f"A pattern may have at most {_MAX_ALTERNATIVES} alternatives in braces.")
    return list(dict.fromkeys([pattern, *done]))


def for_fnmatch(segment: str) -> str:
    """Rewrite the two things that git and the shell spell otherwise: `\\*` and `[^a]`."""

    def rewritten(found: re.Match[str]) -> str:
        return "[!" if found[1] is None else f"[{found[1]}]" if found[1] in "*?[" else found[1]

    return _ESCAPE_OR_CLASS.sub(rewritten, segment)


def readings(segment: str) -> tuple[str, ...]:
    """Return what one part of a caller's pattern can mean: `[id].*` also finds `[id].tsx`."""
    return tuple(dict.fromkeys((for_fnmatch(segment), segment.replace("[", "[[]"))))


def matches(segments: Sequence[Sequence[str]], parts: Sequence[str]) -> bool:
    """Each segment is a choice of `fnmatch` patterns for one part of the path, and `**` spans folders."""
    # Every way of matching advances together, so many `**` cost no more than their number.
    reached = {0}
    for choices in segments:
        if "**" in choices:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {
                at + 1
                for at in reached
                if at < len(parts) and any(fnmatchcase(parts[at], each) for each in choices)
            }
        if not reached:
            return False
    return len(parts) in reached
