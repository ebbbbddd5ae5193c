"""What a workspace reports about its files."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["file", "directory", "symlink", "other"]

MAX_PATH_CHARS = 4096


@dataclass(frozen=True, slots=True)
class DirectoryEntry:
    """One name in a folder. A link is described as itself, never as its target."""

    path: str
    """Relative to the workspace, with forward slashes."""
    kind: Kind
    size: int
    modified: float
    """Seconds since the epoch."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True, slots=True)
class Chunk:
    """A range of a file's bytes."""

    data: bytes
    offset: int
    size: int
    """Of the whole file."""

    @property
    def eof(self) -> bool:
        return self.offset + len(self.data) >= self.size


def is_git_hook_or_config(parts: tuple[str, ...]) -> bool:
    """Whether writing there could make the user's own `git` run a program."""
    folded = [part.lower() for part in parts]  # macOS volumes ignore case
    if ".git" not in folded:
        return False
    inside = folded[folded.index(".git") + 1 :]
    # A plain file named `.git`, like `commondir`, sends git to another folder for its settings.
    return not inside or "hooks" in inside or inside[-1] in ("config", "config.worktree", "commondir")


def is_draft(name: str) -> bool:
    """Whether a file is one that the server writes, and renames once it is whole."""
    return name.startswith(".agentevolver-") and name.endswith((".tmp", ".part"))
