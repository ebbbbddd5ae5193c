"""`CaseFiles`: the large files of cases and recorded calls, stored by their content."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from agentevolver.capability import InvalidRequest, User
from agentevolver.store import Store, Transaction

from .files import MAX_INLINE_BYTES, LargeFile, StoredFile, hash_of, inline_content, stored
from .tables.files import append_chunk, begin_file, find_file, finish_file, read_chunks, reuse_file

T = TypeVar("T")

CHUNK_BYTES = 512 * 1024


class CaseFiles:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def read(self, files: Mapping[str, StoredFile]) -> dict[str, bytes]:
        """Return the contents of a case's `files` or `expect_files`."""
        return {
            name: await self.content(sha256) if (sha256 := hash_of(each)) else inline_content(each)
            for name, each in files.items()
        }

    async def content(self, sha256: str, user: User | None = None) -> bytes:
        return await self._store.read(lambda tx: b"".join(read_chunks(tx, find_file(tx, sha256, user)["id"])))

    async def put(self, data: bytes, owner: str, stream: str | None = None) -> StoredFile:
        """Return a file as a case holds it, storing it first if it is large.

        Unless a case is saved with it, it lasts a day, or with a `stream` as long as its calls name it.
        """
        if len(data) <= MAX_INLINE_BYTES:
            return stored(data)
        sha256 = (await asyncio.to_thread(hashlib.sha256, data)).hexdigest()
        if not await self._write(lambda tx: reuse_file(tx, sha256, owner, stream)):
            file = await self._write(lambda tx: begin_file(tx, owner, stream))
            # A transaction for each chunk, so that no other write waits for the whole file.
            for start in range(0, len(data), CHUNK_BYTES):
                chunk = data[start : start + CHUNK_BYTES]
                await self._write(partial(append_chunk, file=file, owner=owner, start=start, data=chunk))
            await self._write(lambda tx: finish_file(tx, file, sha256))
        return LargeFile(sha256=sha256, size_bytes=len(data))

    async def append(self, upload: str | None, owner: str, start: int, data: bytes) -> str:
        """Add a chunk to an upload, or begin one. Return its id."""

        def write(tx: Transaction) -> str:
            file = upload or begin_file(tx, owner, None)
            append_chunk(tx, file, owner, start, data)
            return file

        return await self._write(write)

    async def finish(self, upload: str) -> LargeFile:
        data = await self._store.read(lambda tx: b"".join(read_chunks(tx, upload)))
        sha256 = (await asyncio.to_thread(hashlib.sha256, data)).hexdigest()
        await self._write(lambda tx: finish_file(tx, upload, sha256))
        return LargeFile(sha256=sha256, size_bytes=len(data))

    async def chunk(self, sha256: str, start: int) -> tuple[bytes, int]:
        """Return the chunk that begins at `start`, and the size of the whole file."""

        def read(tx: Transaction) -> tuple[bytes, int]:
            row = find_file(tx, sha256)
            data = next(read_chunks(tx, row["id"], start), b"")
            if not data and start != row["size_bytes"]:
                raise InvalidRequest("offset: give 0, or the last answer's next_offset.")
            return data, row["size_bytes"]

        return await self._store.read(read)

    async def _write(self, work: Callable[[Transaction], T]) -> T:
        def locked(tx: Transaction) -> T:
            tx.lock("components")
            return work(tx)

        return await self._store.write(locked)
