"""Contained paths: the folder a session works in."""

from .dotfiles import hidden_in, holds_user_home, user_home
from .env_files import EnvSecrets
from .installation import Protection, protect, protect_package, protection, route, source_folders
from .search import GREP_HANDLER, Found, glob
from .server import Workspace
from .text import TextFile, encoding_of, is_binary
from .types import Entry
from .writable import WRITABLE, WritableFolders

__all__ = [
    "GREP_HANDLER",
    "WRITABLE",
    "Entry",
    "EnvSecrets",
    "Found",
    "Protection",
    "TextFile",
    "Workspace",
    "WritableFolders",
    "encoding_of",
    "glob",
    "hidden_in",
    "holds_user_home",
    "is_binary",
    "protect",
    "protect_package",
    "protection",
    "route",
    "source_folders",
    "user_home",
]
