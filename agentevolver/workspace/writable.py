"""Where agents can write, or once could. Nothing is started from there outside the sandbox."""

import hashlib
import os
import shutil
from pathlib import Path

from agentevolver.capability import Unavailable

from .dotfiles import hidden_in, holds_user_home
from .installation import SYSTEM, break_hard_links, close_startup_hooks, is_protected, route

WRITABLE = "writable"
_HANDED_OUT = ("workspaces", "sandbox", "packages")
"""The folders of the home in which confined code writes."""


class WritableFolders:
    """A home's record, with a file for each folder. It outlasts sessions, as what they wrote does."""

    def __init__(self, home: Path) -> None:
        self._home = Path(os.path.realpath(home))

    def add(self, folder: Path) -> None:
        """Call this before an agent can write to `folder`."""
        folder = Path(os.path.realpath(folder))
        close_startup_hooks(folder)
        try:
            break_hard_links(folder)
            if not self._is_known(folder):
                (self._home / WRITABLE).mkdir(mode=0o700, parents=True, exist_ok=True)
                self._entry(folder).write_bytes(os.fsencode(folder) + b"\n")
        except OSError as error:
            raise Unavailable(f"{folder} cannot be made ready for agents: {error}") from None

    def holding(self, path: Path, *, except_own: bool = False) -> Path | None:
        """Return a folder in which an agent could have changed `path`, or a link on the way to it.

        The server's own files count unless `except_own`: one may have been added before they were protected.
        """
        for step in route(path):
            for folder in (step, *step.parents):
                if (
                    self._is_known(folder)
                    and self._reaches(folder, step)
                    and not (except_own and is_protected(step))
                ):
                    return folder
        return None

    def search_path(self, folders: str) -> str:
        """Return a value like that of `PATH`, without its relative folders and those that agents write."""
        listed = folders.split(os.pathsep)
        return os.pathsep.join(
            each for each in listed if os.path.isabs(each) and not self.holding(Path(each))
        )

    def which(self, name: str, folders: str | None = None) -> str | None:
        """Return the first program of this name that no agent wrote."""
        for folder in self.search_path(_own_path() if folders is None else folders).split(os.pathsep):
            if (found := shutil.which(name, path=folder)) and not self.holding(Path(found)):
                return found
        return None

    def _is_known(self, folder: Path) -> bool:
        handed_out = folder.parent == self._home and folder.name in _HANDED_OUT
        return handed_out or os.path.exists(self._entry(folder))

    def _reaches(self, folder: Path, path: Path) -> bool:
        shut = (*SYSTEM, *hidden_in(folder), *([self._home] if self._home.is_relative_to(folder) else []))
        return not any(path.is_relative_to(each) for each in shut)

    def _entry(self, folder: Path) -> Path:
        return self._home / WRITABLE / hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]


def _own_path() -> str:
    """Return `PATH` without what is in the current folder, which may be a workspace of another home."""
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    try:
        here = Path.cwd()
    except FileNotFoundError:
        return os.pathsep.join(folders)
    if not holds_user_home(here):
        folders = [
            each
            for each in folders
            if Path(each) in SYSTEM or not any(step.is_relative_to(here) for step in route(Path(each)))
        ]
    return os.pathsep.join(folders)
