"""Finding the folders in which something has changed, by `stat` alone. It is the whole cost of most saves."""

import os
import stat
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter

from .access import ABSENT, LIST, Tree, opened
from .archive import Archive
from .types import MB, Kept, NotSaved, UndoSettings

MAX_DEPTH = 100
CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox"})
_MARKS = frozenset({"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"})
_OF_A_VENV = frozenset(
    {"pyvenv.cfg", "bin", "lib", "lib64", "include", "share", "etc", "man", ".gitignore", ".lock"}
)
stamped = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino", "st_mode")
_size = attrgetter("st_size")


@dataclass(frozen=True, slots=True)
class Listing:
    stamp: int
    statuses: dict[str, os.stat_result]
    closed: dict[str, Kept]
    """The folders in it that were not entered, and why."""


class Lister:
    def __init__(self, tree: Tree, archive: Archive, settings: UndoSettings, stop: threading.Event) -> None:
        self.changed: dict[str, Listing] = {}
        self.count = 0
        self.size = 0
        """Of all the files that are small enough to be saved."""
        self._archive = archive
        self._known = archive.folder_stamps()
        self._settings = settings
        self._stop = stop
        self._left_out = CACHES.union(["node_modules", *settings.leave_out])
        self._hidden: dict[str, set[str]] = {}
        for path in tree.out_of_reach:
            folder, _, name = path.rpartition("/")
            self._hidden.setdefault(folder, set()).add(name)

    def knows(self, folder: str) -> bool:
        return folder in self._known

    def walk(self, folder: int, path: str = "", depth: int = 0) -> Kept:
        if self._stop.is_set():
            raise NotSaved("the call was stopped")
        names = os.listdir(folder)
        if path in self._hidden:
            names = [name for name in names if name not in self._hidden[path]]
        if path and not _MARKS.isdisjoint(names) and self._is_rebuilt(path, names):
            return Kept.LEFT_OUT
        if path not in self._known and self.count + len(names) > self._settings.max_files:
            if not self._known:
                raise NotSaved(f"it has over {self._settings.max_files:,} files (undo.max_files)")
            return Kept.UNSAVED
        names, statuses = _statuses(folder, names)
        self._measure(statuses)
        closed = {}
        for name, status in zip(names, statuses, strict=True):
            if stat.S_ISDIR(status.st_mode) and (kept := self._enter(folder, path, name, status, depth)):
                closed[name] = kept
        listed = zlib.crc32(os.fsencode("/".join(names) + str(closed or "")))
        stamp = hash((listed, *map(stamped, statuses)))  # Numbers hash alike in every process.
        if stamp != self._known.get(path):
            self.changed[path] = Listing(stamp, dict(zip(names, statuses, strict=True)), closed)
        return Kept.SAVED

    def _enter(self, parent: int, folder: str, name: str, status: os.stat_result, depth: int) -> Kept:
        path = f"{folder}/{name}" if folder else name
        if name in self._left_out and not _in_git(path):
            return Kept.LEFT_OUT
        if depth >= MAX_DEPTH:
            return Kept.UNSAVED
        try:
            with opened(parent, name, status, LIST) as descriptor:
                return self.walk(descriptor, path, depth + 1)
        except PermissionError:
            return Kept.UNSAVED
        except OSError as error:
            if error.errno not in ABSENT:
                raise
            self.changed[path] = Listing(0, {}, {})
            return Kept.SAVED

    def _is_rebuilt(self, path: str, names: list[str]) -> bool:
        marked = "CACHEDIR.TAG" in names or "conda-meta" in names or _OF_A_VENV.issuperset(names)
        # A mark that is put into a folder of saved files does not end their saving.
        return marked and not _in_git(path) and not (path in self._known and self._archive.seen_in(path))

    def _measure(self, statuses: list[os.stat_result]) -> None:
        size, largest = sum(map(_size, statuses)), self._settings.max_file_mb * MB
        if size > largest:
            size = sum(each for each in map(_size, statuses) if each <= largest)
        self.count += len(statuses)
        self.size += size


def _statuses(folder: int, names: list[str]) -> tuple[list[str], list[os.stat_result]]:
    lstat = os.lstat
    with suppress(FileNotFoundError):
        return names, [lstat(name, dir_fd=folder) for name in names]
    found = {}
    for name in names:
        with suppress(FileNotFoundError):
            found[name] = lstat(name, dir_fd=folder)
    return [*found], [*found.values()]


def _in_git(path: str) -> bool:
    return ".git" in path.split("/")  # A branch can have any name.
