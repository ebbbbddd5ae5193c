"""The built-in store, and the tool that adds to every store."""

from .database import DatabaseMemory
from .remember import RememberTool

__all__ = ["DatabaseMemory", "RememberTool"]
