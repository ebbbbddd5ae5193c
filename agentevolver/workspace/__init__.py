"""Contained paths: the folder a session works in."""

from .search import GREP_HANDLER, Found, glob
from .server import Workspace
from .text import TextFile, encoding_of, is_binary
from .types import Entry

__all__ = [
    "GREP_HANDLER",
    "Entry",
    "Found",
    "TextFile",
    "Workspace",
    "encoding_of",
    "glob",
    "is_binary",
]
