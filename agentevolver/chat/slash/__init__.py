"""Slash commands."""

from . import chatting, reviewing, undoing  # noqa: F401  Importing them declares their commands.
from .completion import SlashCompleter
from .registry import Leave, is_command, run

__all__ = ["Leave", "SlashCompleter", "is_command", "run"]
