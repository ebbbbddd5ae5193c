"""Hashing values, writing them for a reader, and cutting them to a size."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import TypeVar

from pydantic_core import to_json

from agentevolver.capability import InvalidRequest

T = TypeVar("T")

MAX_SHOWN_CHARS = 1500
PAGE_BYTES = 700_000


def canonical(value: object) -> str:
    """Return the one JSON text of a value. Raises `InvalidRequest` if it has none."""
    try:
        text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
        text.encode()
    except UnicodeEncodeError:
        raise InvalidRequest("The text holds a lone surrogate, which is not a character.") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"That cannot be written as JSON: {error}.") from None
    return text


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprint(value: object) -> str:
    return sha256(canonical(value))


def clip(text: str, max_chars: int = MAX_SHOWN_CHARS) -> str:
    return text if len(text) <= max_chars else f"{text[:max_chars]}…"


def show(value: object, max_chars: int = MAX_SHOWN_CHARS) -> str:
    """Write a value for a reader."""
    return clip(json.dumps(value, ensure_ascii=False), max_chars)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def fitting(items: Iterable[T], max_bytes: int = PAGE_BYTES) -> list[T]:
    """Return as many of the first items as fit in `max_bytes` of JSON."""
    kept = []
    for item in items:
        max_bytes -= len(to_json(item)) + 1
        if max_bytes < 0:
            break
        kept.append(item)
    return kept
