"""Built-in agents."""

from .general import DefaultAgent, ToolsmithAgent

__all__ = ["DefaultAgent", "ToolsmithAgent"]
