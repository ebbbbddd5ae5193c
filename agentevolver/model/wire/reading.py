"""What every API's stream reader shares."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import from_json

from ..types import DeltaPart, Json, Message, Part, Reply, Stop, ToolCall, Usage
from .text import fix_surrogates

MAX_RAW_ARGUMENT_CHARS = 16_000

_PROSE_KEYS = ("text", "summary")


class StreamReader(ABC):
    """Turns the events of one stream into a reply."""

    def __init__(self) -> None:
        self.deltas: list[tuple[DeltaPart, str]] = []
        """What there is to show. The caller empties it."""
        self.accepted = False
        """Whether the provider has begun to answer, and has reported no failure. The caller sets it."""
        self.complete = False
        """Whether the provider has said why the reply ended."""
        self.usage: Json = {}
        self.argument_chars = 0
        """How much has been written as the arguments of calls, which no delta shows."""

    @abstractmethod
    def used(self) -> Usage:
        """Return the tokens that the provider has reported so far."""

    @abstractmethod
    def feed(self, event: Json) -> None:
        """Take the next event. Raises `ModelError` if it reports a failure."""

    @abstractmethod
    def finish(self, issuer: str) -> Reply:
        """Return the reply of a complete stream."""

    def show(self, part: DeltaPart, text: str) -> None:
        if text:
            self.deltas.append((part, fix_surrogates(text)))


def read_call(call_id: object, name: object, arguments: object, issued: Json) -> ToolCall:
    """Return a call, marked with an error if its arguments are not a JSON object."""
    call = ToolCall(
        id=fix_surrogates(str(call_id or "")),
        name=fix_surrogates(str(name or "")),
        arguments={},
        issued=issued or None,
    )
    value = arguments
    try:
        if isinstance(value, str):
            value = from_json(fix_surrogates(value).strip() or "{}", allow_inf_nan=False)
        if isinstance(value, str):  # Some servers encode the arguments twice.
            value = from_json(value, allow_inf_nan=False)
    except ValueError as error:
        problem = f"The arguments are not valid JSON: {error}."
    else:
        if value is None or isinstance(value, dict):
            return call.model_copy(update={"arguments": value or {}})
        problem = "The arguments must be a JSON object."
    return call.model_copy(
        update={"error": problem, "raw": fix_surrogates(str(arguments))[:MAX_RAW_ARGUMENT_CHARS]}
    )


def make_reply(
    issuer: str, parts: Sequence[Part], stop: Stop | None, usage: Usage, detail: str | None = None
) -> Reply:
    """Give every call an id of its own, and settle the stop reason. None is a reason unknown to us."""
    ids: set[str] = set()
    kept: list[Part] = []
    for part in parts:
        if isinstance(part, ToolCall):
            if not part.id or part.id in ids:
                part = part.model_copy(update={"id": f"call_{secrets.token_hex(12)}"})
            ids.add(part.id)
        kept.append(part)
    if stop is None:
        # Nothing says that the calls are whole, so they must not run.
        stop = Stop.MAX_TOKENS if ids else Stop.END
    elif stop in (Stop.END, Stop.TOOL_USE):
        # Compatible servers report a plain stop after calls, and the reverse.
        stop = Stop.TOOL_USE if ids else Stop.END
    return Reply(Message(role="assistant", parts=tuple(kept), issuer=issuer), stop, usage, detail)


def count(usage: Mapping[str, Any] | None, name: str) -> int:
    """Return a token count, or 0 if the server left it out or made no sense."""
    value = usage.get(name) if isinstance(usage, dict) else None
    return value if isinstance(value, int) and 0 < value < 2**31 else 0


def openai_usage(usage: Json, given: str, produced: str) -> Usage:
    """Read the usage of either OpenAI API, which differ only in what they call the two sides."""
    details = usage.get(f"{given}_details")
    cost = usage.get("cost")
    input_tokens = count(usage, given)
    # Gemini bills thinking as output, and counts it only in the total.
    rest = count(usage, "total_tokens") - input_tokens if input_tokens else 0
    return Usage(
        input_tokens=input_tokens,
        output_tokens=max(count(usage, produced), rest),
        cache_read_tokens=count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens"),
        cache_write_tokens=count(details, "cache_write_tokens"),
        cost_usd=cost if isinstance(cost, int | float) else None,
    )


def other_fields(fields: Json, *known: str) -> Json:
    """Return the fields that we have no word for, and so keep as they were issued."""
    return {name: value for name, value in fields.items() if name not in known and value is not None}


def text_to_spans(entries: Sequence[Json], text: str) -> list[Json]:
    """Replace the entries' prose by its place in `text`, so that it is stored once."""
    copies = [dict(entry) for entry in entries]
    for entry in copies:
        for key in _PROSE_KEYS:
            if isinstance(prose := entry.get(key), str) and (start := text.find(prose)) >= 0:
                entry[key] = {"span": [start, start + len(prose)]}
    return copies


def spans_to_text(entries: Sequence[Json], text: str) -> list[Json]:
    """Undo `text_to_spans`."""
    filled = [dict(entry) for entry in entries]
    for entry in filled:
        for key in _PROSE_KEYS:
            match entry.get(key):
                case {"span": [start, end]}:
                    entry[key] = text[start:end]
    return filled
