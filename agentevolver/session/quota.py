"""The bound on how much of the disk one user's workspaces may take."""

import asyncio
import os
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path

from agentevolver.capability import Context, Response, TooLarge, User
from agentevolver.config import Config
from agentevolver.sandbox import MIB, Job, Sandbox
from agentevolver.store import Store
from agentevolver.tool import Ready

from .types import WORKSPACES, WorkspaceSettings

WATCH_S = 1.0
RECOUNT_S = 60
"""How soon what other nodes, chat apps and people at the machine wrote is counted."""
REST_FACTOR = 20
"""The pause after a measurement is this many times as long as it took, unless the user is being refused."""
_MIN_ENTRY_BYTES = 512
_SLACK_BYTES = 256 * 1024
"""Even `rm` needs a little room, for its log and its private folders."""
_MAX_NAMED = 3
_ONLY_REMOVES = re.compile(r"\s*(rm|rmdir) [^;&|<>$`()\n]+")


@dataclass(slots=True)
class _DiskUse:
    sizes: dict[Path, int] = field(default_factory=dict)
    total: int = 0
    changed: set[Path] = field(default_factory=set)
    measure_at: float = 0
    recount_at: float = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Quota:
    """It counts the folders that the home keeps for a user. Operators, and their own folders, have none."""

    def __init__(self, store: Store, config: Config, sandbox: Sandbox) -> None:
        self._store = store
        self._config = config
        self._sandbox = sandbox
        self._accounts: defaultdict[str, _DiskUse] = defaultdict(_DiskUse)
        self._watchers: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        for watcher in self._watchers:
            watcher.cancel()
        await asyncio.gather(*self._watchers, return_exceptions=True)

    async def admit(self, owner: User, folder: Path, size_bytes: int) -> None:
        """Count what the server is about to put in a folder, or raise `TooLarge`."""
        if self._applies(owner, folder):
            await self._require_room(owner, size_bytes)
            account = self._accounts[owner.name]
            account.sizes[folder] = account.sizes.get(folder, 0) + size_bytes
            account.total += size_bytes
            account.changed.add(folder)

    async def around(
        self, ready: Ready, ctx: Context, invoke: Callable[[Context], Awaitable[Response]]
    ) -> Response:
        """Refuse a call that could write while there is no room, and stop one that uses the room up."""
        owner, folder = ctx.user, ctx.workspace
        writes = ready.tool.writes_workspace and ready.tool.name != "job"  # Its job is watched already.
        if not (writes and self._applies(owner, folder)):
            return await invoke(ctx)
        if ready.tool.name == "shell" and _ONLY_REMOVES.fullmatch(str(ready.arguments.get("command"))):
            await self._measured(owner)
        else:
            await self._require_room(owner, 0)
        account, earlier = self._accounts[owner.name], set(self._sandbox.jobs.of(ctx.session_id).values())
        size_bytes = account.sizes.get(folder, 0)

        async def stop_call() -> None:
            await self._outgrown(owner, folder, size_bytes, lambda: True)
            limit.reschedule(0)

        try:
            async with asyncio.timeout(None) as limit:
                watcher = asyncio.create_task(stop_call())
                try:
                    return await invoke(ctx)
                finally:
                    watcher.cancel()
        except TimeoutError:
            if not limit.expired():
                raise
            raise TooLarge(f"{ready.tool.name} was stopped partway. {self._refusal(owner)}") from None
        finally:
            account.changed.add(folder)
            if jobs := set(self._sandbox.jobs.of(ctx.session_id).values()) - earlier:
                self._watchers.add(task := asyncio.create_task(self._watch(jobs, owner, folder, size_bytes)))
                task.add_done_callback(self._watchers.discard)

    @property
    def _max_bytes(self) -> int:
        return self._config.section(WorkspaceSettings).max_user_mb * MIB

    def _applies(self, owner: User, folder: Path) -> bool:
        return not owner.is_operator and folder.parent == self._config.home / WORKSPACES

    async def _require_room(self, owner: User, size_bytes: int) -> None:
        room = self._max_bytes - size_bytes
        if await self._measured(owner) > room and await self._measured(owner, afresh=True) > room:
            raise TooLarge(self._refusal(owner, size_bytes), max_bytes=self._max_bytes)

    async def _watch(self, jobs: set[Job], owner: User, folder: Path, size_bytes: int) -> None:
        if await self._outgrown(owner, folder, size_bytes, lambda: any(job.alive for job in jobs)):
            await asyncio.gather(*(job.close() for job in jobs))

    async def _outgrown(
        self, owner: User, folder: Path, size_bytes: int, goes_on: Callable[[], bool]
    ) -> bool:
        """Wait until the folder grows while its owner is past the quota, or until the work has ended."""
        account = self._accounts[owner.name]
        while goes_on():
            await asyncio.sleep(WATCH_S)
            account.changed.add(folder)
            over = await self._measured(owner) > self._max_bytes
            if not over:
                size_bytes = account.sizes.get(folder, 0)
            grew = account.sizes.get(folder, 0) > size_bytes + _SLACK_BYTES
            if grew and await self._measured(owner, afresh=True) > self._max_bytes:
                return True
        return False

    async def _measured(self, owner: User, *, afresh: bool = False) -> int:
        account = self._accounts[owner.name]
        async with account.turn:
            began, changed = time.monotonic(), set(account.changed)
            recounts = afresh or began >= account.recount_at
            if not (recounts or (changed and began >= account.measure_at)):
                return account.total
            folders = {*changed, *account.sizes, *await self._folders_of(owner)} if recounts else changed
            account.changed -= changed
            try:
                sizes, cost_s = await asyncio.to_thread(self._measure, folders)
            except asyncio.CancelledError:
                account.changed |= changed
                raise
            for folder, size_bytes in sizes.items():
                account.total += size_bytes - account.sizes.pop(folder, 0)
                if size_bytes:
                    account.sizes[folder] = size_bytes
            if recounts:
                account.recount_at = began + max(RECOUNT_S, cost_s * REST_FACTOR)
            else:
                account.measure_at = began + cost_s * REST_FACTOR
            return account.total

    async def _folders_of(self, owner: User) -> list[Path]:
        rows = await self._store.all(
            "SELECT DISTINCT COALESCE(workspace, id) AS name FROM sessions WHERE owner = ?", (owner.name,)
        )
        return [
            self._config.home / WORKSPACES / row["name"] for row in rows if not os.path.isabs(row["name"])
        ]

    def _measure(self, folders: set[Path]) -> tuple[dict[Path, int], float]:
        """Return each folder's size, and the CPU time that this took beyond what nobody would notice."""
        began = time.thread_time()
        sizes = {each: _disk_bytes(each, self._sandbox.private_folder(each)) for each in folders}
        return sizes, max(0, time.thread_time() - began - 0.002)

    def _refusal(self, owner: User, size_bytes: int = 0) -> str:
        account = self._accounts[owner.name]
        largest = nlargest(_MAX_NAMED, account.sizes.items(), key=lambda item: item[1])
        named = ", ".join(f"{folder.name} ({size / MIB:,.1f} MB)" for folder, size in largest)
        return (
            f"The workspaces of {owner.name} take {account.total / MIB:,.1f} MB, and may take "
            f"{self._max_bytes // MIB:,} (workspaces.max_user_mb). "
            + f"This needs {size_bytes / MIB:,.1f} more. " * bool(size_bytes)
            + f"The largest: {named}. " * bool(named)
            + "Delete a session, or remove files with a shell command that is only `rm`."
        )


def _disk_bytes(*roots: Path) -> int:
    """Count blocks, so a hole is free and a file with two names counts once. No link is followed."""
    total, waiting, linked = 0, [*map(str, roots)], set[int]()
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as listing:
            for item in listing:
                with suppress(FileNotFoundError):
                    status = item.stat(follow_symlinks=False)
                    if item.is_dir(follow_symlinks=False):
                        waiting.append(item.path)
                    elif status.st_ino in linked:
                        continue
                    elif status.st_nlink > 1:
                        linked.add(status.st_ino)
                    total += max(status.st_blocks * 512, _MIN_ENTRY_BYTES)
    return total
