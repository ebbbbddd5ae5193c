"""Large files, stored in chunks in the database, so that a backup or a move of it includes them."""

import base64
from collections.abc import Iterator

from agentevolver.capability import Conflict, NotFound, TooLarge, User
from agentevolver.event import stream_exists
from agentevolver.store import Row, Transaction, new_id, now_ms

from ..files import MAX_CASE_FILE_BYTES, large_files
from ..types import Json

MAX_WAITING_BYTES = 1_000_000_000
UPLOAD_WAIT_MS = 86_400_000
RECORDING_WAIT_MS = 60_000
"""A call's files are written before the call is, and must not be taken for unwanted meanwhile."""


def find_file(tx: Transaction, sha256: str, user: User | None = None) -> Row:
    """Return a file's row. Knowing a hash gives a `user` no more than the files that they handed in."""
    rows = tx.all("SELECT * FROM case_files WHERE sha256 = ? ORDER BY kept DESC, used_ms DESC", (sha256,))
    for row in rows:
        if user is None or user.is_operator or row["owner"] == user.name:
            return row
    raise NotFound(f"No file with the hash {sha256[:12]} is stored. Upload it, or give it again with `from`.")


def reuse_file(tx: Transaction, sha256: str, owner: str, stream: str | None) -> bool:
    """Whether the file is there already, in a copy that will last as long as a new one would."""
    return bool(
        tx.execute(
            "UPDATE case_files SET used_ms = ? WHERE sha256 = ? AND owner = ? "
            "AND (kept = 1 OR COALESCE(stream, '') = ?)",
            (now_ms(), sha256, owner, stream or ""),
        )
    )


def begin_file(tx: Transaction, owner: str, stream: str | None) -> str:
    if stream and not stream_exists(tx, stream):
        raise NotFound("The session was deleted.")
    drop_unwanted_files(tx)
    (waiting,) = tx.all(
        "SELECT SUM(size_bytes) AS size FROM case_files WHERE owner = ? AND kept = 0 "
        "AND COALESCE(stream, '') = ?",
        (owner, stream or ""),
    )
    if (waiting["size"] or 0) > MAX_WAITING_BYTES:
        raise TooLarge(f"You have over {MAX_WAITING_BYTES:,} bytes of files in no case. They go after a day.")
    file = new_id("f")
    tx.execute(
        "INSERT INTO case_files (id, owner, stream, used_ms) VALUES (?, ?, ?, ?)",
        (file, owner, stream, now_ms()),
    )
    return file


def append_chunk(tx: Transaction, file: str, owner: str, start: int, data: bytes) -> None:
    row = tx.one("SELECT * FROM case_files WHERE id = ? AND owner = ? AND sha256 IS NULL", (file, owner))
    if row is None:
        raise NotFound("No such upload is under way.")
    if start != (size := row["size_bytes"]):
        raise Conflict(f"The next chunk starts at {size}.", expected_offset=size)
    if size + len(data) > MAX_CASE_FILE_BYTES:
        raise TooLarge(f"A case's file may have at most {MAX_CASE_FILE_BYTES:,} bytes.")
    if data:
        tx.execute(
            "INSERT INTO case_file_chunks VALUES (?, ?, ?)", (file, start, base64.b64encode(data).decode())
        )
    tx.execute(
        "UPDATE case_files SET size_bytes = ?, used_ms = ? WHERE id = ?", (size + len(data), now_ms(), file)
    )


def finish_file(tx: Transaction, file: str, sha256: str) -> None:
    tx.execute("UPDATE case_files SET sha256 = ? WHERE id = ?", (sha256, file))


def read_chunks(tx: Transaction, file: str, start: int = 0) -> Iterator[bytes]:
    """Yield a file's chunks, from the one that begins at `start`."""
    while row := tx.one("SELECT data FROM case_file_chunks WHERE file = ? AND start = ?", (file, start)):
        yield (data := base64.b64decode(row["data"]))
        start += len(data)


def keep_files(tx: Transaction, body: Json) -> None:
    """Keep for good the files that a case names."""
    for each in large_files(body):
        file = find_file(tx, each["sha256"])["id"]
        tx.execute("UPDATE case_files SET kept = 1, stream = NULL WHERE id = ?", (file,))


def note_recorded_files(tx: Transaction, recorded_call: str, body: Json) -> None:
    for each in large_files(body):
        tx.execute(
            "INSERT INTO recorded_files VALUES (?, ?) ON CONFLICT DO NOTHING", (recorded_call, each["sha256"])
        )


def drop_unwanted_files(tx: Transaction) -> None:
    tx.execute(
        "DELETE FROM case_files WHERE kept = 0 AND (stream IS NULL AND used_ms < ? OR stream IS NOT NULL "
        "AND used_ms < ? AND NOT EXISTS (SELECT 1 FROM recorded_files WHERE sha256 = case_files.sha256))",
        (now_ms() - UPLOAD_WAIT_MS, now_ms() - RECORDING_WAIT_MS),
    )
