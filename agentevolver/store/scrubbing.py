"""Getting deleted rows out of SQLite's files, without rebuilding them.

`secure_delete` zeroes a row where it lies. It leaves the older pages in the write-ahead log, and the stale
copies that stay in a page's unallocated space when rows move between pages. So the log is emptied, and that
space is zeroed in the file. No reader looks at it, so a write that is cut short harms nothing.
The layout is that of https://www.sqlite.org/fileformat2.html, sections 1.6 and 4.1.
A full-text index only notes that a row has gone, and keeps its words until the index is merged.
"""

import os
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CHECKPOINT_BYTES = 4 * 1024 * 1024
READER_WAIT_MS = 50
"""Every write is held up meanwhile."""
FULL_TEXT_INDEXES = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"
_MERGED_PAGES = 32
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By the first byte of a b-tree page. Any other page begins with a page's number."""
_MAX_PAGES = 2 << 24
"""From here on, the first byte of a page's number could be taken for one of those."""
_CELLS = struct.Struct(">3xHH")
_WAL_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_PAGES_READ_AT_ONCE = 1024


class Scrubber:
    """A scrub is `begin`, `search` and `finish`. Then comes `end`, whatever happened.

    Only `search` reads the whole file, and writes go on beside it. The rest is for the writing thread.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._wal = Path(f"{path.resolve()}-wal")
        self._descriptor: int | None = None
        self._page_bytes = 0
        self._suspects: set[int] = set()
        self._begun = False

    def begin(self, connection: sqlite3.Connection) -> bool:
        """Return `False` if the file is so large that only `tidy` can do it."""
        self._page_bytes = _pragma(connection, "page_size")
        if self._descriptor is None:
            self._descriptor = os.open(self._path, os.O_RDWR)
        # Pages that change from now on stay in the write-ahead log, so `finish` can check them too.
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        self._begun = True
        return _pragma(connection, "page_count") < _MAX_PAGES

    def search(self) -> None:
        first = 1
        while pages := self._read(first, _PAGES_READ_AT_ONCE):
            self._suspects.update([first + at // self._page_bytes for at, _ in self._stale_spans(pages)])
            first += _PAGES_READ_AT_ONCE

    def finish(self, connection: sqlite3.Connection) -> bool:
        """Return `False` if a reader, such as a backup, still needs the log. It can be tried again."""
        if not self.empty_wal(connection) or _pragma(connection, "page_count") >= _MAX_PAGES:
            return False
        connection.execute("BEGIN IMMEDIATE")
        try:
            if self._wal.stat().st_size:  # Another process has written since.
                return False
            self._zero_suspects()
        finally:
            connection.rollback()
            connection.execute("PRAGMA shrink_memory")  # A cached page would bring its stale bytes back.
        connection.execute("PRAGMA user_version = 0")
        return True

    def end(self, connection: sqlite3.Connection) -> None:
        """Go back to normal. A scrub that was not finished stays owed."""
        self._begun, self._suspects = False, set()
        pages = CHECKPOINT_BYTES // _pragma(connection, "page_size")
        connection.execute(f"PRAGMA wal_autocheckpoint = {pages}")

    def tidy(self, connection: sqlite3.Connection) -> None:
        """At a quiet moment, rebuild the file if a scrub is owed or much of the file is unused."""
        owed = _pragma(connection, "user_version")
        unused = _pragma(connection, "freelist_count") > _pragma(connection, "page_count") / 4
        if (owed or unused) and not self._begun:
            rebuild(connection)
            if self.empty_wal(connection):
                connection.execute("PRAGMA user_version = 0")

    def empty_wal(self, connection: sqlite3.Connection) -> bool:
        """Move the write-ahead log into the database, unless a reader still needs it."""
        if self._begun:
            self._suspects.update(self._pages_in_wal())
        usual_ms = _pragma(connection, "busy_timeout")
        connection.execute(f"PRAGMA busy_timeout = {READER_WAIT_MS}")
        try:
            return not _pragma(connection, "wal_checkpoint(TRUNCATE)")
        finally:
            connection.execute(f"PRAGMA busy_timeout = {usual_ms}")

    def close(self) -> None:
        """Call it after the last connection has closed: closing a file drops the process's locks on it."""
        if self._descriptor is not None:
            os.close(self._descriptor)

    def _pages_in_wal(self) -> list[int]:
        frames = b""
        with suppress(FileNotFoundError):
            frames = self._wal.read_bytes()
        starts = range(_WAL_HEADER_BYTES, len(frames), _FRAME_HEADER_BYTES + self._page_bytes)
        return [int.from_bytes(frames[at : at + 4]) for at in starts]

    def _zero_suspects(self) -> None:
        assert self._descriptor is not None
        for number in sorted(self._suspects - {0}):
            for at, size in self._stale_spans(self._read(number, 1)):
                os.pwrite(self._descriptor, bytes(size), (number - 1) * self._page_bytes + at)
        os.fsync(self._descriptor)

    def _read(self, first: int, count: int) -> bytes:
        assert self._descriptor is not None
        return os.pread(self._descriptor, count * self._page_bytes, (first - 1) * self._page_bytes)

    def _stale_spans(self, pages: bytes) -> Iterator[tuple[int, int]]:
        """Yield the place and size of each page's unallocated space, if it is not all zeroes."""
        for page in range(0, len(pages) - self._page_bytes + 1, self._page_bytes):
            if header_bytes := _HEADER_BYTES.get(pages[page]):
                cells, content = _CELLS.unpack_from(pages, page)
                start, end = header_bytes + 2 * cells, content or 65536
                if start < end <= self._page_bytes and not pages.startswith(bytes(end - start), page + start):
                    yield page + start, end - start


def owe_scrub(connection: sqlite3.Connection) -> bool:
    """Note in the file that a scrub is due, so that a restart keeps it. Return whether one was already."""
    owed = _pragma(connection, "user_version")
    connection.execute("PRAGMA user_version = 1")
    return bool(owed)


def merge_some(connection: sqlite3.Connection, *, first: bool) -> bool:
    """Take one short step towards full-text indexes with no deleted word. Return whether any was left."""
    worked = False
    for (index,) in connection.execute(FULL_TEXT_INDEXES).fetchall():
        before, pages = connection.total_changes, -_MERGED_PAGES if first else _MERGED_PAGES
        connection.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', ?)", (pages,))
        worked |= connection.total_changes - before > 1
    return worked


def rebuild(connection: sqlite3.Connection) -> None:
    for (index,) in connection.execute(FULL_TEXT_INDEXES).fetchall():
        connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
    connection.execute("VACUUM")


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchall()[0][0])
