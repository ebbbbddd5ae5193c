"""Turning a payload into what is stored: valid JSON, free of secrets, and small enough to send."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from agentevolver.config import Redactor

from .types import Payload

MAX_PAYLOAD_BYTES = 128_000
# Longest string and longest collection that a preview keeps, tried in turn until it fits.
_PREVIEWS = ((16_000, 200), (2_000, 40), (200, 12))
_FIELDS_ONLY = (200, 0)


@dataclass(frozen=True, slots=True)
class PreparedEvent:
    """An event that has no number yet."""

    type: str
    task_id: str | None
    branch: str | None
    whole: str
    preview: str | None
    packed: str | bytes
    """The preview, or else the whole, as the database keeps it."""


def encode(payload: Payload, redactor: Redactor) -> str:
    """Return the payload as valid JSON, with its secrets masked. If it had any, it is marked `masked`."""
    text = plain_json(payload)
    if not redactor.may_match(text):
        return text
    shown = redactor.redact_data(payload)
    return text if plain_json(shown) == text else plain_json(shown.model_copy(update={"masked": True}))


def plain_json(payload: Payload) -> str:
    try:
        return payload.model_dump_json()
    except PydanticSerializationError:
        return to_json(_encodable(payload.model_dump()), inf_nan_mode="null", fallback=repr).decode()


def _encodable(value: Any) -> Any:
    match value:
        case str():
            # Lone surrogates come from undecodable file names and from JSON escapes.
            return value.encode("utf-8", "replace").decode()
        case bytes():
            return value.decode("utf-8", "replace")
        case dict():
            return {_encodable(key): _encodable(item) for key, item in value.items()}
        case list() | tuple() | set() | frozenset():
            return [_encodable(item) for item in value]
    return value


def preview_of(whole: str) -> str | None:
    """Return what is sent in place of a payload that is too large, or `None` if it fits."""
    if _fits(whole):
        return None
    fields = json.loads(whole)
    for max_chars, max_items in (*_PREVIEWS, _FIELDS_ONLY):
        preview = to_json({name: _clipped(value, max_chars, max_items) for name, value in fields.items()})
        if len(preview) <= MAX_PAYLOAD_BYTES:
            break
    return preview.decode()


def _fits(text: str) -> bool:
    return len(text) * 4 <= MAX_PAYLOAD_BYTES or len(text.encode()) <= MAX_PAYLOAD_BYTES


def _clipped(value: Any, max_chars: int, max_items: int) -> Any:
    match value:
        case str() if len(value) > max_chars:
            return value[:max_chars] + "…"
        case dict():
            kept = list(value.items())[:max_items]
            return {key[:max_chars]: _clipped(item, max_chars, max_items) for key, item in kept}
        case list():
            return [_clipped(item, max_chars, max_items) for item in value[:max_items]]
    return value
