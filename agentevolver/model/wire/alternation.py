"""Making the two sides of a Chat Completions history speak in turn.

Servers render a request with the model's chat template, and many templates refuse anything else. Some do not
count a round of calls as the assistant's turn, so they refuse a user's message after a result as well.
"""

from typing import Any, NamedTuple

from pydantic_core import from_json

from ..types import FILLER, Json
from .text import encode

AFTER_RESULTS = {"role": "assistant", "content": FILLER}
BETWEEN_REPLIES = {"role": "user", "content": "(Go on.)"}


class _Cached(NamedTuple):
    given: list[bytes]
    sent: list[bytes]


def alternating(runs: list[bytes], memo: dict[object, Any], after_results: Json) -> list[bytes]:
    """Return encoded rounds with the seams between them mended. `memo` spares those of the last request."""
    cached: _Cached | None = memo.get(_Cached)
    if cached is None or runs[: len(cached.given)] != cached.given:
        cached = _Cached(runs[:1], runs[:1])
    sent = cached.sent.copy()
    for run in runs[len(cached.given) :]:
        sent[-1:] = _joined(sent[-1], run, after_results)
    memo[_Cached] = _Cached(runs, sent)
    return sent


def _joined(before: bytes, after: bytes, after_results: Json) -> list[bytes]:
    *earlier, last = from_json(b"[%b]" % before)
    first = from_json(b"[%b]" % after)[0]
    match last["role"], first["role"]:
        case "user", "user":  # A user's round is that one entry.
            return [*map(encode, earlier), encode(last | {"content": _merged(last, first)})]
        case "tool", "user":
            return [before, encode(after_results), after]
        case "assistant", "assistant":
            return [before, encode(BETWEEN_REPLIES), after]
    return [before, after]


def _merged(*entries: Json) -> str | list[Json]:
    contents = [entry["content"] for entry in entries]
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(contents)
    return [
        block
        for content in contents
        for block in ([{"type": "text", "text": content}] if isinstance(content, str) else content)
    ]
