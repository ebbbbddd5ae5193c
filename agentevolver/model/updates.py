"""The message by which the runtime, and not a person, tells a model what has changed."""

import re

from .types import Message

_OPEN, _CLOSE = "<system-update>", "</system-update>"
UPDATE = re.compile(rf"(?:\n\n)?{_OPEN}\n(.*?)\n{_CLOSE}(?:\n\n)?", re.DOTALL)
"""Finds one in a user's turn, where Chat Completions joins it to its neighbours."""


def update_message(text: str) -> Message:
    """Return it in the user's role, the only one that every API and chat template takes in mid-history."""
    return Message.user(f"{_OPEN}\n{text.replace(_CLOSE, '</ system-update>')}\n{_CLOSE}")
