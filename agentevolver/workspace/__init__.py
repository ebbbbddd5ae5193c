"""Contained paths: the folder a session works in."""

from .search import GREP_HANDLER, Found, glob
from .server import Workspace
from .text import TextFile, encoding_of, is_binary
from .types import Chunk, Entry

__all__ = [
    "GREP_HANDLER",
    "Chunk",
    "Entry",
    "Found",
    "TextFile",
    "Workspace",
    "encoding_of",
    "glob",
    "is_binary",
]
