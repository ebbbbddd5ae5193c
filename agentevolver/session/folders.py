"""The folders that sessions work in: which may be chosen, and copying one for a fork."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from agentevolver.capability import InvalidRequest, TooLarge, Unavailable
from agentevolver.store import DATABASE_FILE
from agentevolver.workspace import WRITABLE, DirectoryEntry, Workspace, WritableFolders, copy_entries

from .types import WORKSPACES

MAX_COPIED_ENTRIES = 100_000
_MB = 1024 * 1024
_LEAVE_OUT = "Fork with copy_files set to false to start from an empty workspace."


def usable_folder(given: Path, home: Path) -> Path:
    """Record a folder that an operator chose and return its real path, or say why it is no workspace."""
    folder = Path(os.path.realpath(os.path.expanduser(given)))
    if not os.path.isdir(folder):
        raise InvalidRequest(f"The workspace {given} is not an existing folder.")
    # Merely opening and closing the database as a plain file would drop the server's locks on it.
    # What is saved in `components` goes live as the operator's own work, and `packages` were granted as is.
    names = ("sandbox", "components", "packages", "undo", WRITABLE)
    private = ((home / DATABASE_FILE).parent, *(home / name for name in names))
    if folder in (home, home / WORKSPACES) or any(folder.is_relative_to(each) for each in private):
        raise InvalidRequest(f"{given} holds AgentEvolver's own state, so it cannot be a workspace.")
    WritableFolders(home).add(folder)
    return folder


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"The workspace {folder} cannot be made: {error.strerror}.") from None


def entries_for_fork(source: Workspace, max_mb: int) -> list[DirectoryEntry]:
    entries = list(islice(source.tree(), MAX_COPIED_ENTRIES + 1))
    if len(entries) > MAX_COPIED_ENTRIES or sum(each.size for each in entries) > max_mb * _MB:
        raise TooLarge(f"A fork copies at most {max_mb:,} MB in {MAX_COPIED_ENTRIES:,} files. {_LEAVE_OUT}")
    return entries


def copy_for_fork(source: Workspace, entries: Sequence[DirectoryEntry], target: Path) -> None:
    try:
        copy_entries(source, entries, target)
    except OSError as error:
        raise Unavailable(f"The workspace could not be copied: {error.strerror}. {_LEAVE_OUT}") from None
