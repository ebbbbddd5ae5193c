"""The interactive terminal."""

from .loop import converse

__all__ = ["converse"]
