"""Putting saved files in place. Each step can be taken again after a crash."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from agentevolver.capability import with_pauses
from agentevolver.workspace import NO_SURPRISES

from .access import Tree, set_mode
from .archive import Archive
from .repositories import is_git_config
from .types import Change, Entry, Kept, is_folder

DRAFT = ".agentevolver-undo.tmp"
MAX_SYNCED_FILES = 200
"""Past this many, one sync of the whole disk is quicker."""


def restore(tree: Tree, archive: Archive, changes: Sequence[Change]) -> dict[str, str]:
    """Give each path its `after`, and return why for those where that failed."""
    failures: dict[str, str] = {}
    one_by_one = len(changes) <= MAX_SYNCED_FILES

    def each(chosen: Callable[[Change], object], *, deepest_first: bool) -> Iterator[Change]:
        ordered = sorted(filter(chosen, changes), key=lambda change: change.path, reverse=deepest_first)
        return (change for change in with_pauses(ordered) if change.path not in failures)

    @contextmanager
    def attempt(path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            failures[path] = error.strerror or str(error)

    failures |= {change.path: "it is out of reach" for change in changes if not tree.reaches(change.path)}
    for change in each(_is_in_the_way, deepest_first=True):
        with attempt(change.path), suppress(FileNotFoundError, NotADirectoryError):
            _remove(tree, change)
    for path, before, after, *_ in each(lambda change: change.after, deepest_first=False):
        assert after is not None
        with attempt(path), tree.parent(path, writing=True, create=True) as (parent, name):
            if is_folder(after):
                _make_folder(parent, name, after)
            elif not (is_git_config(path) and _overwrite(archive, parent, name, after)):
                _write(archive, parent, name, after, was_absent=before is None, sync=one_by_one)
    for path, _, after, *_ in each(lambda change: is_folder(change.after), deepest_first=True):
        assert after is not None
        with attempt(path), tree.parent(path) as (parent, name):
            set_mode(parent, name, after.mode)
    if not one_by_one:
        os.sync()
    return failures


def _is_in_the_way(change: Change) -> bool:
    return change.after is None or is_folder(change.before) != is_folder(change.after)


def _remove(tree: Tree, change: Change) -> None:
    with tree.parent(change.path, writing=True) as (parent, name):
        if not stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
            os.unlink(name, dir_fd=parent)
        elif is_folder(change.after):
            return
        elif change.before and is_folder(change.before) and change.before.kept is not Kept.SAVED:
            if any(each.startswith(f"{change.path}/") for each in tree.out_of_reach):
                raise OSError(errno.EACCES, "part of it is out of reach")
            shutil.rmtree(name, dir_fd=parent)
        else:
            os.rmdir(name, dir_fd=parent)


def _make_folder(parent: int | None, name: str, entry: Entry) -> None:
    with suppress(FileExistsError):
        os.mkdir(name, stat.S_IRWXU, dir_fd=parent)
        _set_owner(parent, name, entry)


def _write(
    archive: Archive, parent: int | None, name: str, entry: Entry, *, was_absent: bool, sync: bool
) -> None:
    with suppress(FileNotFoundError):
        os.unlink(DRAFT, dir_fd=parent)
    try:
        if stat.S_ISLNK(entry.mode):
            os.symlink(archive.read(entry), DRAFT, dir_fd=parent)
        elif stat.S_ISFIFO(entry.mode):
            os.mkfifo(DRAFT, dir_fd=parent)
        else:
            with open(
                os.open(DRAFT, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=parent), "wb"
            ) as file:
                file.writelines(archive.chunks(entry))
                file.flush()
                if sync:
                    os.fsync(file.fileno())
        _set_owner(parent, DRAFT, entry)
        if not stat.S_ISLNK(entry.mode):
            set_mode(parent, DRAFT, entry.mode)
        if was_absent:  # One that replaces another is dated now, or a build would not notice it.
            os.utime(DRAFT, ns=(entry.modified_ns,) * 2, dir_fd=parent, follow_symlinks=False)
        os.replace(DRAFT, name, src_dir_fd=parent, dst_dir_fd=parent)
    except OSError:
        with suppress(OSError):
            os.unlink(DRAFT, dir_fd=parent)
        raise


def _overwrite(archive: Archive, parent: int | None, name: str, entry: Entry) -> bool:
    """Write in place if that can be done, since a rename takes a running sandbox's read-only mount off it."""
    with suppress(OSError), open(os.open(name, os.O_WRONLY | NO_SURPRISES, dir_fd=parent), "wb") as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(entry.mode) and (status.st_mode, status.st_nlink) == (entry.mode, 1):
            file.write(archive.read(entry))
            file.truncate()
            os.fsync(file.fileno())
            return True
    return False


def _set_owner(parent: int | None, name: str, entry: Entry) -> None:
    with suppress(OSError):  # Only root may give a file away.
        os.chown(name, entry.uid, entry.gid, dir_fd=parent, follow_symlinks=False)
