"""Bringing an archive up to date with its workspace, and reading only what has changed."""

import os
import shutil
import stat
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property

from agentevolver.capability import with_pauses
from agentevolver.workspace import Workspace, has_settled, repository_of

from .access import ABSENT, READ, Tree, opened
from .archive import Archive
from .listing import Lister, Listing, stamped
from .types import MB, OUTER, ROOT, Change, Entry, Kept, NotSaved, UndoSettings, is_folder, is_saved, same

CHUNK_BYTES = MB
FREE_BYTES = 256 * MB
"""Saving never leaves less than this on the disk."""
_LATEST_NS = 2**63 - 1


class Scanner:
    def __init__(self, tree: Tree, archive: Archive, settings: UndoSettings, stop: threading.Event) -> None:
        self.unsaved: dict[str, str] = {}
        """Why each path that it met was not saved."""
        self._found: list[Change] = []
        self._tree = tree
        self._archive = archive
        self._settings = settings
        self._stop = stop
        self._room: int | None = None

    def take_found(self) -> list[Change]:
        """Return how the files differed from what was last seen of them."""
        found, self._found = self._found, []
        return found

    def scan(self, make_room: Callable[[int], None]) -> None:
        """Save the whole workspace. A first save that would pass a bound raises `NotSaved` at once."""
        settings, first = self._settings, not self._archive.is_whole
        tops = ["", OUTER] if self._has_outer_git() else [""]
        lister = Lister(self._tree, self._archive, settings, self._stop)
        # What is in a folder that was not looked into before is no change.
        unknown = {top for top in tops if not lister.knows(top)}
        for top in tops:
            try:
                with self._tree.folder(top) as folder:
                    if lister.walk(folder, top):
                        self.unsaved[top] = "past undo.max_files"
            except FileNotFoundError:
                lister.changed[top] = Listing(0, {}, {})
        if lister.size <= settings.max_mb * MB:
            make_room(sum(self._unread_bytes(*each) for each in lister.changed.items()))
        elif first:
            raise NotSaved(f"it holds over {settings.max_mb:,} MB (undo.max_mb)")
        for path in sorted(lister.changed):
            self._update_folder(path, lister.changed[path], unknown)
        for top in tops:
            self.look(top or ROOT, quiet=top in unknown)

    def look(self, path: str, *, quiet: bool = False) -> Entry | None:
        """Save one path, and return what is there."""
        known_stamp, known = self._archive.seen(path)
        stamp, entry, changed_ns = 0, None, time.time_ns()
        try:
            with self._tree.parent(path) as (parent, name):
                status = os.lstat(name, dir_fd=parent)
                if known_stamp == hash(stamped(status)):
                    return known
                kept = known.kept if known and is_folder(known) else Kept.SAVED
                stamp, entry = self._read(parent, name, path, status, kept)
                changed_ns = status.st_ctime_ns
        except OSError as error:
            if error.errno not in ABSENT:
                raise
        folder = "" if path == OUTER else path.rpartition("/")[0]
        above = self._archive.seen(folder)[1]
        if (is_folder(above) and is_saved(above)) if folder else self._archive.is_whole:
            self._note(Change(path, known, entry, changed_ns), stamp, quiet=quiet)
        return entry

    def size_of(self, path: str) -> int:
        """Return the most that saving one file could add."""
        with suppress(OSError), self._tree.parent(path) as (parent, name):
            size = os.lstat(name, dir_fd=parent).st_size
            return size if size <= min(self._settings.max_file_mb, self._settings.max_mb) * MB else 0
        return 0

    def _has_outer_git(self) -> bool:
        tree = self._tree
        found = None if tree.confined else repository_of(tree.root, tree.home)
        if found and not found.common.is_relative_to(tree.root) and found.common != tree.outer_git:
            tree.outer_git = found.common
            self._archive.move_outer_git(found.common)
        return tree.outer_git is not None

    def _unread_bytes(self, folder: str, listing: Listing) -> int:
        known, largest = self._archive.seen_in(folder), self._settings.max_file_mb * MB
        return sum(
            status.st_size
            for name, status in listing.statuses.items()
            if status.st_size <= largest and (name not in known or known[name][0] != hash(stamped(status)))
        )

    def _update_folder(self, folder: str, listing: Listing, unknown: set[str]) -> None:
        known, prefix, quiet = self._archive.seen_in(folder), folder and f"{folder}/", folder in unknown
        statuses, trusted = listing.statuses, True
        with ExitStack() as stack:
            try:
                parent = stack.enter_context(self._tree.folder(folder))
            except OSError as error:
                if error.errno not in ABSENT:
                    raise
                statuses, trusted = {}, False
            for name, status in with_pauses(statuses.items()):
                known_stamp, old = known.pop(name, (0, None))
                if known_stamp == hash(stamped(status)):
                    continue
                path, kept = prefix + name, listing.closed.get(name, Kept.SAVED)
                stamp, entry = self._read(parent, name, path, status, kept)
                trusted &= bool(stamp) or (is_folder(entry) and kept is not Kept.UNSAVED)
                if is_folder(entry) and (quiet or (is_folder(old) and not is_saved(old))):
                    unknown.add(path)
                self._note(Change(path, old, entry, status.st_ctime_ns), stamp, quiet=quiet)
        for name, (_, old) in known.items():
            self._note(Change(prefix + name, old, None, time.time_ns()), 0)
        self._archive.stamp_folder(folder, listing.stamp if trusted else 0)

    def _note(self, change: Change, stamp: int, *, quiet: bool = False) -> None:
        path, old, new = change[:3]
        if stamp or old != new:
            self._archive.see(path, stamp, new)
        if is_folder(old) and is_saved(old) and not (is_folder(new) and is_saved(new)):
            below = self._archive.take_below(path)
            if not is_folder(new):
                self._found += (Change(each, entry, None, change.time_ns) for each, entry in below.items())
        if not (quiet or same(old, new)):
            self._found.append(change)

    def _read(
        self, parent: int | None, name: str, path: str, status: os.stat_result, kept: Kept
    ) -> tuple[int, Entry | None]:
        """Return a stamp and an entry. `kept` is for a folder. Sockets and devices count as nothing."""
        if self._stop.is_set():
            raise NotSaved("the call was stopped")
        stamp, content = hash(stamped(status)) if has_settled(status) else 0, b""
        try:
            match stat.S_IFMT(status.st_mode):
                case stat.S_IFDIR:
                    if kept is Kept.UNSAVED:
                        self.unsaved[path] = "unreadable, too deep, or past undo.max_files"
                    return 0, _entry(status, kept)
                case stat.S_IFLNK:
                    content, _ = self._archive.add_chunk(os.fsencode(os.readlink(name, dir_fd=parent)))
                case stat.S_IFREG:
                    content = self._content(parent, name, status)
                case kind if kind != stat.S_IFIFO:
                    return stamp, None
        except (_Refused, OSError) as error:
            if isinstance(error, OSError) and error.errno in ABSENT:
                return 0, None
            self.unsaved[path] = getattr(error, "strerror", None) or str(error)
            return 0, _entry(status, Kept.UNSAVED)
        return stamp, _entry(status, Kept.SAVED, content)

    def _content(self, parent: int | None, name: str, status: os.stat_result) -> bytes:
        settings = self._settings
        if status.st_size > settings.max_file_mb * MB:
            raise _Refused(f"over undo.max_file_mb, {settings.max_file_mb:,}")
        # Closing a descriptor of the home's database would drop SQLite's locks on it.
        if status.st_nlink > 1 and (status.st_dev, status.st_ino) in self._home_files:
            raise _Refused("a link to a file in AgentEvolver's own home")
        if self._room is None:
            free = shutil.disk_usage(self._archive.path.parent).free - FREE_BYTES
            self._room = min(free, settings.max_mb * MB - self._archive.size)
        if status.st_size > max(self._room, 0):
            raise _Refused(f"no room on the disk or within undo.max_mb, {settings.max_mb:,}")
        digests = []
        with opened(parent, name, status, READ) as descriptor, open(descriptor, "rb", closefd=False) as file:
            for start in range(0, status.st_size, CHUNK_BYTES):
                data = file.read(min(CHUNK_BYTES, status.st_size - start)) or b""
                digest, is_new = self._archive.add_chunk(data)
                digests.append(digest)
                self._room -= len(data) * is_new
        return b"".join(digests)

    @cached_property
    def _home_files(self) -> set[tuple[int, int]]:
        return Workspace(self._tree.root, self._tree.home).home_files()


class _Refused(Exception):
    """One file is not saved, for the reason given."""


def _entry(status: os.stat_result, kept: Kept, content: bytes = b"") -> Entry:
    if stat.S_ISDIR(status.st_mode):
        return Entry(status.st_mode, kept, 0, 0, status.st_uid, status.st_gid)
    modified_ns = max(-_LATEST_NS, min(status.st_mtime_ns, _LATEST_NS))
    return Entry(status.st_mode, kept, status.st_size, modified_ns, status.st_uid, status.st_gid, content)
