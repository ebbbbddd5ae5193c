"""Contained paths: the folder a session works in."""

from .server import Workspace
from .types import Chunk, Entry

__all__ = ["Chunk", "Entry", "Workspace"]
