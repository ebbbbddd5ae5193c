"""Thinking signatures that hold only after the system prompt, tools and messages that they followed."""

import hashlib
import json
from collections.abc import Iterator

from ..types import Json
from .prompt import Prompt
from .turn import HttpError


def sign(prompt: Prompt) -> str:
    """Return the signature of thinking in the reply to this Messages request."""
    return [*_signatures(prompt.body)][-1]


def check_signatures(prompt: Prompt) -> HttpError | None:
    """Return the refusal of a Messages request that sends thinking back after something has changed."""
    signed = zip(prompt.body["messages"], _signatures(prompt.body), strict=False)
    for at, (message, signature) in enumerate(signed):
        for index, block in enumerate(message["content"]):
            if isinstance(block, dict) and block["type"] == "thinking" and block["signature"] != signature:
                reason = "Invalid `signature` in `thinking` block. The conversation before it has changed."
                return HttpError(400, f"messages.{at}.content.{index}: {reason}")
    return None


def _signatures(body: Json) -> Iterator[str]:
    """Yield one for each message, and one for the reply. They need no state, so they outlive the server."""
    digest = hashlib.sha256()
    for entry in ([body["model"], body.get("system"), body.get("tools")], *body["messages"]):
        digest.update(json.dumps(entry).encode())
        yield f"signed_{digest.hexdigest()[:32]}"
