"""One workspace's saved files and their changes, in a SQLite file of their own. Everything here blocks."""

import hashlib
import os
import sqlite3
import struct
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

from .types import ROOT, SAVED, Change, Entry, Kept, Step

FORMAT = 1
LOCK_WAIT_S = 300
DIGEST_BYTES = 32
_ENTRY = struct.Struct("<IBQqII")
_SCHEMA = """
CREATE TABLE location (root BLOB NOT NULL, outer_git BLOB);
CREATE TABLE savers (session_id TEXT PRIMARY KEY, used_ns INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE chunks (digest BLOB PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE listed (path BLOB PRIMARY KEY, stamp INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE seen (folder BLOB, name BLOB, stamp INTEGER, entry BLOB, PRIMARY KEY (folder, name))
    WITHOUT ROWID;
CREATE TABLE steps (id TEXT PRIMARY KEY, session_id TEXT, task_id TEXT, kind TEXT, began_ns INTEGER,
    state TEXT, uncovered TEXT);
CREATE INDEX steps_by_task ON steps (task_id);
CREATE INDEX steps_by_state ON steps (state);
CREATE TABLE changes (number INTEGER PRIMARY KEY, step TEXT REFERENCES steps (id) ON DELETE CASCADE,
    path BLOB, before BLOB, after BLOB, time_ns INTEGER, unsure INTEGER);
CREATE INDEX changes_by_step ON changes (step)
"""


def archive_path(home: Path, root: Path) -> Path:
    return home / SAVED / f"{hashlib.sha256(_location(home, root)).hexdigest()[:32]}.db"


def archives_in(home: Path) -> list[Path]:
    return [*(home / SAVED).glob("*.db")]


def root_of(path: Path) -> Path:
    """Return the workspace that an archive belongs to."""
    with closing(_connect(path)) as database:
        (location,) = database.execute("SELECT root FROM location").fetchone()
    return path.parents[1] / os.fsdecode(location)


def back_up_saved_files(home: Path, target_home: Path, *, outside_too: bool) -> list[Path]:
    """Copy each archive as it stands at one moment, and return those that could not be read.

    That of a folder outside the home holds all of that folder, its keys included, so it needs `outside_too`.
    """
    unreadable = []
    for path in archives_in(home):
        (target_home / SAVED).mkdir(mode=0o700, exist_ok=True)
        copy = target_home / SAVED / path.name
        try:
            if outside_too or root_of(path).is_relative_to(home):
                with closing(_connect(path)) as database:
                    database.execute("VACUUM INTO ?", (str(copy),))
        except sqlite3.Error:
            copy.unlink(missing_ok=True)
            unreadable.append(path)
    return unreadable


@contextmanager
def opened(home: Path, root: Path) -> Iterator["Archive"]:
    """Yield a workspace's archive, with every other process kept out. An error keeps nothing uncommitted."""
    path = archive_path(home, root)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with closing(_connect(path, "rwc")) as database:
        # The default journal stays, since a write-ahead log does not work on a cluster's shared volume.
        database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        if not path.stat().st_size:
            database.execute("PRAGMA auto_vacuum = FULL")
        database.execute("BEGIN IMMEDIATE")
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise sqlite3.NotSupportedError("it was written by a newer AgentEvolver")
        if not found:
            for statement in (*_SCHEMA.split(";"), f"PRAGMA user_version = {FORMAT}"):
                database.execute(statement)
            database.execute("INSERT INTO location VALUES (?, NULL)", (_location(home, root),))
        yield Archive(path, database)
        database.commit()


class Archive:
    """It holds content in chunks, the files as they were last seen, and the changes that led there."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self._database = database
        self._run = database.execute

    def commit(self) -> None:
        """Put all that was written on disk, and go on. Another process may take a turn in between."""
        self._database.commit()
        self._run("BEGIN IMMEDIATE")

    @property
    def size(self) -> int:
        pages, free, page_bytes = (
            self._run(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * page_bytes)

    @property
    def outer_git(self) -> Path | None:
        """What `OUTER` stands for. It is recorded, since a repository that was wiped cannot be found."""
        (path,) = self._run("SELECT outer_git FROM location").fetchone()
        return Path(os.fsdecode(path)) if path else None

    def move_outer_git(self, path: Path) -> None:
        """Forget the former one, whose files must never be put into another repository."""
        self._run("UPDATE location SET outer_git = ?", (os.fsencode(path),))
        self._run("DELETE FROM changes WHERE path >= ? AND path < ?", (b"../", b"..0"))
        self.take_below("..")

    # Content.

    def add_chunk(self, data: bytes) -> tuple[bytes, bool]:
        """Return its digest, and whether it is new."""
        digest = hashlib.sha256(data).digest()
        if self._run("SELECT 1 FROM chunks WHERE digest = ?", (digest,)).fetchone():
            return digest, False
        self._run("INSERT INTO chunks VALUES (?, ?)", (digest, data))
        return digest, True

    def chunks(self, entry: Entry) -> Iterator[bytes]:
        for digest in _digests(entry.content):
            row = self._run("SELECT data FROM chunks WHERE digest = ?", (digest,)).fetchone()
            if row is None or hashlib.sha256(row[0]).digest() != digest:
                raise OSError(0, "its saved copy is damaged")
            yield row[0]

    def read(self, entry: Entry | None) -> bytes:
        return b"".join(self.chunks(entry)) if entry else b""

    def drop_unused_chunks(self) -> None:
        entries = self._run(
            "SELECT entry FROM seen UNION ALL SELECT before FROM changes UNION ALL SELECT after FROM changes"
        )
        used = {digest for (packed,) in entries if packed for digest in _digests(packed[_ENTRY.size :])}
        unused = [row for row in self._run("SELECT digest FROM chunks") if row[0] not in used]
        self._database.executemany("DELETE FROM chunks WHERE digest = ?", unused)

    # The files as they were last seen. A stamp differs after any change, and 0 is never trusted.

    @property
    def is_whole(self) -> bool:
        """Whether the whole workspace was ever saved, and not only single files."""
        return self._run("SELECT 1 FROM listed LIMIT 1").fetchone() is not None

    def folder_stamps(self) -> dict[str, int]:
        return {os.fsdecode(path): stamp for path, stamp in self._run("SELECT * FROM listed")}

    def stamp_folder(self, path: str, stamp: int) -> None:
        self._run("INSERT OR REPLACE INTO listed VALUES (?, ?)", (os.fsencode(path), stamp))

    def seen_in(self, folder: str) -> dict[str, tuple[int, Entry]]:
        rows = self._run("SELECT name, stamp, entry FROM seen WHERE folder = ?", (os.fsencode(folder),))
        return {os.fsdecode(name): (stamp, _unpacked(packed)) for name, stamp, packed in rows}

    def seen(self, path: str) -> tuple[int, Entry | None]:
        row = self._run("SELECT stamp, entry FROM seen WHERE folder = ? AND name = ?", _key(path)).fetchone()
        return (row[0], _unpacked(row[1])) if row else (0, None)

    def see(self, path: str, stamp: int, entry: Entry | None) -> None:
        if entry is None:
            self._run("DELETE FROM seen WHERE folder = ? AND name = ?", _key(path))
        else:
            self._run("INSERT OR REPLACE INTO seen VALUES (?, ?, ?, ?)", (*_key(path), stamp, _packed(entry)))

    def take_below(self, folder: str) -> dict[str, Entry]:
        """Forget all that was seen inside a folder, and return it."""
        top = os.fsencode(folder)
        below = (top, top + b"/", top + b"0")  # "0" follows "/".
        self._run("DELETE FROM listed WHERE path = ? OR (path >= ? AND path < ?)", below)
        rows = self._run(
            "DELETE FROM seen WHERE folder = ? OR (folder >= ? AND folder < ?) RETURNING folder, name, entry",
            below,
        )
        return {os.fsdecode(parent + b"/" + name): _unpacked(packed) for parent, name, packed in rows}

    def forget_seen(self) -> None:
        self._run("DELETE FROM seen")
        self._run("DELETE FROM listed")

    # Steps and their changes.

    def add_step(self, step: Step) -> None:
        self._run("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(step))

    def steps(self, **equal: str) -> list[Step]:
        """Return, oldest first, those whose fields have these values."""
        where = " AND ".join(f"{name} = ?" for name in equal) or "1"
        rows = self._run(f"SELECT * FROM steps WHERE {where} ORDER BY rowid", [*equal.values()])
        return [Step(*row) for row in rows]

    def set_state(self, step: Step, state: str) -> None:
        self._run("UPDATE steps SET state = ? WHERE id = ?", (state, step.id))

    def drop_step(self, step: Step) -> None:
        self._run("DELETE FROM steps WHERE id = ?", (step.id,))

    def add_changes(self, step: Step, changes: Iterable[Change]) -> None:
        self._database.executemany(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (
                (step.id, os.fsencode(path), old and _packed(old), new and _packed(new), time_ns, unsure)
                for path, old, new, time_ns, unsure, _ in changes
            ),
        )

    def drop_changes(self, step: Step) -> None:
        self._run("DELETE FROM changes WHERE step = ?", (step.id,))

    def has_changes(self, step: Step) -> bool:
        return self._run("SELECT 1 FROM changes WHERE step = ? LIMIT 1", (step.id,)).fetchone() is not None

    def make_sure(self, step: Step) -> None:
        self._run("UPDATE changes SET unsure = 0 WHERE step = ?", (step.id,))

    def changes_of(self, steps: Sequence[Step]) -> list[Change]:
        found = (change for step in steps for change in self._changes("step = ?", step.id))
        return sorted(found, key=lambda change: change.number)

    def changes_since(self, time_ns: int) -> list[Change]:
        return self._changes("time_ns > ?", time_ns)

    def changes_by_others(self, task_id: str, after_number: int) -> list[Change]:
        own = "SELECT id FROM steps WHERE task_id = ?"
        return self._changes(f"number > ? AND step NOT IN ({own})", after_number, task_id)

    def _changes(self, where: str, *values: object) -> list[Change]:
        columns = "path, before, after, time_ns, unsure, number"
        rows = self._run(f"SELECT {columns} FROM changes WHERE {where} ORDER BY number", values)
        return [
            Change(
                os.fsdecode(path), old and _unpacked(old), new and _unpacked(new), ns, bool(unsure), number
            )
            for path, old, new, ns, unsure, number in rows
        ]

    # The sessions that it serves.

    def note_use(self, session_id: str) -> None:
        self._run("INSERT OR REPLACE INTO savers VALUES (?, ?)", (session_id, time.time_ns()))

    def last_uses(self) -> dict[str, int]:
        return dict(self._run("SELECT * FROM savers"))

    def drop_session(self, session_id: str) -> None:
        self._run("DELETE FROM savers WHERE session_id = ?", (session_id,))
        self._run("DELETE FROM steps WHERE session_id = ?", (session_id,))


def _connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode={mode}"
    return sqlite3.connect(address, timeout=LOCK_WAIT_S, isolation_level=None, uri=True)


def _location(home: Path, root: Path) -> bytes:
    """A workspace in the home is named from there, so that a home can move."""
    return os.fsencode(root.relative_to(home) if root.is_relative_to(home) else root)


def _key(path: str) -> tuple[bytes, bytes]:
    folder, _, name = os.fsencode(path).rpartition(b"/")
    return b"/" if path == ROOT else folder, name


def _packed(entry: Entry) -> bytes:
    return _ENTRY.pack(*entry[:-1]) + entry.content


def _unpacked(packed: bytes) -> Entry:
    mode, kept, size, modified_ns, uid, gid = _ENTRY.unpack_from(packed)
    return Entry(mode, Kept(kept), size, modified_ns, uid, gid, packed[_ENTRY.size :])


def _digests(content: bytes) -> Iterator[bytes]:
    return (content[start : start + DIGEST_BYTES] for start in range(0, len(content), DIGEST_BYTES))
