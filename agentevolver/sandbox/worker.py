"""Preloaded interpreters: one that forks afresh for each call, and one whose child lasts."""

import asyncio
import os
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from agentevolver.capability import InvalidRequest

from .exchange import encode, exchange
from .folders import empty
from .process import Child, Supervisor
from .route import Proxy
from .types import Fault, SandboxError, Serve, WorkerReply

DEFAULT_TIMEOUT_S = 30.0
EXIT_GRACE_S = 0.05
"""A child that has answered is already exiting, and waiting for that is quicker than stopping it."""


class Worker:
    """Runs a handler in a fresh process for each call. No call leaves anything that the next could find."""

    def __init__(self, supervisor: Supervisor, *, eager: bool = False) -> None:
        """An `eager` worker answers before its child is confirmed gone: for code that can harm nothing."""
        self._supervisor = supervisor
        self._eager = eager
        self._renewal: asyncio.Task[None] | None = None
        self._wanted = False
        self._turn = asyncio.Lock()
        # Whatever is there already is a mount point.
        self._folders = {folder: set(os.listdir(folder)) for folder in supervisor.launch.private_folders}
        self._next = supervisor.fork()

    @property
    def alive(self) -> bool:
        return not self._supervisor.closed

    @property
    def folder(self) -> Path:
        """Where a call runs, unless it is given a `writable` of its own."""
        policy = self._supervisor.policy
        return policy.workspace or self._supervisor.launch.scratch(writable=policy.writable)

    async def ready(self) -> bool:
        """Wait until the last call is cleared away, and return whether another can be made."""
        self._wanted = True
        if self._renewal:
            await asyncio.shield(self._renewal)
        return self.alive and not self._next.ended.is_set()

    async def call(
        self,
        request: Any,
        *,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        files: Mapping[str, bytes] | None = None,
        writable: bool | None = None,
        collect: Collection[str] = (),
        rehearsal: Any = None,
        proxy: Proxy | None = None,
        serve: Serve | None = None,
    ) -> WorkerReply:
        """Return the handler's answer to a JSON request. Calls take turns.

        With no workspace in the policy, the call runs in an empty one that holds `files`, is `writable` or
        not (by default, as the policy says), and from which the files named in `collect` are brought back.
        A `rehearsal` is a request of our own, with no effect, that the next child runs while it waits,
        without replying. The memory pages that such a call writes are then copied already, which saves time.
        Raises `Fault` if the code fails, after which the worker can still be used, and `SandboxError`.
        """
        policy = self._supervisor.policy
        if policy.workspace and (files or collect or writable not in (None, policy.writable)):
            raise ValueError("files, writable and collect need a policy without a workspace.")
        scratch = self._supervisor.launch.scratch(writable=policy.writable if writable is None else writable)
        message = encode(request, last=True, **({} if policy.workspace else {"cwd": str(scratch)}))
        wanted = {name: _inside(scratch, name) for name in collect}
        async with self._turn:
            if not await self.ready():
                raise SandboxError("The sandbox's worker has stopped.")
            try:
                if files:
                    await asyncio.to_thread(_write_files, scratch, files)
                with self._supervisor.proxying(proxy):
                    value = await exchange(
                        self._next, message, policy.limits, timeout_s, last=not self._eager, serve=serve
                    )
                found = (
                    await asyncio.to_thread(_collect, wanted, policy.limits.collected_bytes) if wanted else {}
                )
                reply = WorkerReply(value, self._next.output.text(), found)
            except (Fault, InvalidRequest):
                await self._renew()
                raise
            except BaseException:
                await self.close()
                raise
            self._wanted = False
            self._renewal = asyncio.create_task(self._renew(rehearsal))
            return reply

    async def close(self) -> None:
        await self._supervisor.close()
        await self.ready()

    async def _renew(self, rehearsal: Any = None) -> None:
        """Clear up, and fork the next child now, while the caller is busy with the answer."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(EXIT_GRACE_S):
                    await self._next.ended.wait()
            if (await self._next.stop()).survivors:
                raise SandboxError("A process outlasted its call.")
            if any(_was_used(folder, kept) for folder, kept in self._folders.items()):
                await asyncio.to_thread(self._wipe)
            self._next = self._supervisor.fork()
            if rehearsal is not None and not self._wanted:
                await self._next.tell(encode(rehearsal, rehearsal=True))
        except (OSError, SandboxError):
            await self._supervisor.close()  # The answer in hand is still good; the next call learns of this.
        except BaseException:
            await self._supervisor.close()
            raise

    def _wipe(self) -> None:
        for folder, kept in self._folders.items():
            empty(folder, kept)


class StatefulWorker:
    """One lasting child, which keeps its state from one request to the next."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._turn = asyncio.Lock()
        self._child: Child = supervisor.fork()

    @property
    def alive(self) -> bool:
        """False once its state is lost: after any fault but an `error`, a cancellation, or `close`."""
        return not self._supervisor.closed and not self._child.ended.is_set()

    async def ask(
        self,
        request: Any,
        *,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        serve: Serve | None = None,
        proxy: Proxy | None = None,
    ) -> WorkerReply:
        """Return the answer to a JSON request, with what was printed since the last. Requests take turns."""
        message = encode(request)
        async with self._turn:
            if self._supervisor.closed:
                raise SandboxError("The sandboxed process has been closed.")
            try:
                limits = self._supervisor.policy.limits
                with self._supervisor.proxying(proxy):
                    value = await exchange(self._child, message, limits, timeout_s, last=False, serve=serve)
            except BaseException as error:
                if not (isinstance(error, Fault) and error.kind == "error"):
                    await self.close()
                raise
            finally:
                self._supervisor.restore_repository()
            return WorkerReply(value, self._child.output.take())

    async def close(self) -> None:
        await self._supervisor.close()


def _inside(scratch: Path, name: str) -> Path:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in name:
        raise InvalidRequest(f"{name!r} must be a relative path that stays inside the workspace.")
    return scratch / path


def _write_files(scratch: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        path = _inside(scratch, name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        except (FileExistsError, NotADirectoryError, IsADirectoryError, UnicodeError):
            raise InvalidRequest(f"{name!r} cannot be a file beside the others given.") from None
        except OSError as error:
            raise SandboxError(f"The file {name[:200]!r} could not be written: {error.strerror}.") from None


def _collect(wanted: Mapping[str, Path], max_bytes: int) -> dict[str, bytes]:
    # The child and all its descendants are gone, so nothing can change between the check and the read.
    found, room = {}, max_bytes
    for name, path in wanted.items():
        with suppress(OSError):
            status = path.lstat()
            if stat.S_ISREG(status.st_mode) and os.path.realpath(path) == str(path):
                room -= status.st_size
                if room < 0:
                    raise Fault("flood", f"The files it wrote are larger than {max_bytes:,} bytes.")
                found[name] = path.read_bytes()
    return found


def _was_used(folder: Path, kept: set[str]) -> bool:
    return stat.S_IMODE(folder.stat().st_mode) != 0o700 or set(os.listdir(folder)) != kept
