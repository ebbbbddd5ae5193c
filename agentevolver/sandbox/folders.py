"""The sandbox's own folders under the home: temporary ones for processes, persistent ones for workspaces."""

import fcntl
import hashlib
import os
import tempfile
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_OLD_AFTER_S = 60


class TemporaryFolders(NamedTuple):
    """A process's private temporary folders. Only bubblewrap can put the last two in their usual places."""

    tmpdir: Path
    slash_tmp: Path
    shm: Path


class Folders:
    """Several processes may share a home. Each locks its temporary folder, so a crashed one's is known."""

    def __init__(self, home: Path) -> None:
        self.root = home / "sandbox"
        for folder in (self.root, self.root / "running", self.root / "workspaces"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._mine = Path(tempfile.mkdtemp(dir=self.root / "running", prefix=""))
        self._lock = _open_lock(self._mine)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        os.ftruncate(self._lock, 1)  # From now on, a free lock means that this process has died.

    def temporary(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._mine, prefix=""))

    def persistent(self, workspace: Path) -> Path:
        """Return where a workspace's private things are kept. It need not exist yet."""
        return persistent_folder(self.root.parent, workspace)

    def claim(self, workspace: Path) -> Path:
        folder = self.persistent(workspace)
        folder.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            (folder / "workspace").symlink_to(workspace.resolve())
        return folder

    def prune(self) -> None:
        """Remove what crashed processes left, and what was kept for workspaces that are gone."""
        for folder in (self.root / "running").iterdir():
            with suppress(OSError):
                if folder != self._mine and (_is_old(folder) or _was_locked(folder)) and _unlocked(folder):
                    empty(folder, keep=["lock"])
                    remove(folder)
        for folder in (self.root / "workspaces").iterdir():
            with suppress(OSError):
                if _is_old(folder) and not (folder / "workspace").exists():
                    remove(folder)

    def close(self) -> None:
        os.close(self._lock)  # First, since NFS cannot remove a file that is open.
        remove(self._mine)


def persistent_folder(home: Path, workspace: Path) -> Path:
    return home / "sandbox" / "workspaces" / hashlib.sha256(os.fsencode(workspace.resolve())).hexdigest()[:16]


def remove(folder: Path) -> None:
    """Delete a folder that confined code has used, whatever permissions and depth it gave the contents."""
    with suppress(FileNotFoundError):
        empty(folder)
        folder.rmdir()


def empty(folder: Path, keep: Collection[str] = ()) -> None:
    """Delete a folder's contents. No process may still be using it."""
    folder.chmod(0o700)
    waiting = [item for item in folder.iterdir() if item.name not in keep]
    while waiting:
        item = waiting.pop()
        if item.is_symlink() or not item.is_dir():
            item.unlink()
            continue
        item.chmod(0o700)
        for child in list(os.scandir(item)):
            if child.is_dir(follow_symlinks=False):
                # Lifted to the top, so that no depth can exhaust the stack or the length of a path.
                os.chmod(child, 0o700)
                waiting.append(Path(child).rename(folder / os.urandom(8).hex()))
            else:
                os.unlink(child)
        item.rmdir()


def _is_old(folder: Path) -> bool:
    # A folder is made first, and locked or linked a moment later.
    return time.time() - folder.stat().st_mtime > _OLD_AFTER_S


def _was_locked(folder: Path) -> bool:
    return (folder / "lock").stat().st_size > 0


def _open_lock(folder: Path) -> int:
    # A file that is open for writing, since NFS shows other machines no lock on a folder.
    return os.open(folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)


def _unlocked(folder: Path) -> bool:
    descriptor = _open_lock(folder)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    finally:
        os.close(descriptor)
    return True
