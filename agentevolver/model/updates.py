"""The message by which the runtime, and not a person, tells a model what has changed."""

import re

from .types import Message, Text, ToolSchema

_OPEN, _CLOSE = "<system-update>", "</system-update>"
UPDATE = re.compile(rf"(?:\n\n)?{_OPEN}\n(.*?)\n{_CLOSE}(?:\n\n)?", re.DOTALL)
"""Finds one in a user's turn, where Chat Completions joins it to its neighbours."""


def update_message(text: str, added_tools: tuple[ToolSchema, ...] = ()) -> Message:
    """Return it in the user's role, the only one that every API and chat template takes in mid-history."""
    said = Text(text=f"{_OPEN}\n{text.replace(_CLOSE, '</ system-update>')}\n{_CLOSE}")
    return Message(role="user", parts=(said,), added_tools=added_tools)


def with_direct_calls(update: Message) -> Message:
    """Return an update as it reads where the API itself adds its tools."""
    names = ", ".join(tool.name for tool in update.added_tools)
    said = update.text.removeprefix(f"{_OPEN}\n").removesuffix(f"\n{_CLOSE}")
    note = f"Better still, call these directly, as they are now among your tools: {names}."
    return update_message(f"{said}\n\n{note}", update.added_tools)
