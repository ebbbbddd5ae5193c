"""The tool by which an agent finds its user's earlier work."""

from .searching import SearchSessionsTool

__all__ = ["SearchSessionsTool"]
