"""One private loopback for all of a session's commands, so that one can reach a server that another runs."""

import asyncio
import logging
import os
import subprocess
import weakref
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

from agentevolver.workspace import WritableFolders

_TIMEOUT_S = 20

logger = logging.getLogger(__name__)


class Loopback:
    """A network namespace and the user namespace that owns it. Two descriptors keep them, and no process."""

    def __init__(self, nsenter: str, descriptors: list[int]) -> None:
        self.descriptors = descriptors
        user, network = (f"/proc/self/fd/{each}" for each in descriptors)
        self.prefix = [nsenter, "--preserve-credentials", f"--user={user}", f"--net={network}", "--"]
        """Runs a program in it, which must inherit `descriptors`."""
        for descriptor in descriptors:
            weakref.finalize(self, os.close, descriptor)


class Loopbacks:
    """Where they cannot be made, each command has a loopback of its own."""

    def __init__(self, home: Path) -> None:
        self._programs = WritableFolders(home)
        self._made: dict[str, asyncio.Task[Loopback | None]] = {}
        self._in_use: weakref.WeakValueDictionary[str, Loopback] = weakref.WeakValueDictionary()
        self._works: bool | None = None

    async def of(self, session_id: str) -> Loopback | None:
        if session_id not in self._made:
            if loopback := self._in_use.get(session_id):
                return loopback
            self._made[session_id] = asyncio.create_task(asyncio.to_thread(self._make))
        if loopback := await asyncio.shield(self._made[session_id]):
            self._in_use[session_id] = loopback
        return loopback

    def let_go(self, session_ids: Collection[str] | None = None) -> None:
        """Keep these, or all, only for as long as a launch still refers to them."""
        for session_id, making in list(self._made.items()):
            if making.done() and (session_ids is None or session_id in session_ids):
                del self._made[session_id]

    def _make(self) -> Loopback | None:
        if self._works is False:
            return None
        bwrap, nsenter = map(self._programs.which, ("bwrap", "nsenter"))
        try:
            if not (bwrap and nsenter):
                raise OSError("nsenter, from util-linux, is not installed")
            confined = [bwrap, "--unshare-user", "--ro-bind", "/", "/"]
            loopback = Loopback(nsenter, _namespaces([*confined, "--unshare-net"]))
            if self._works is None:
                trial = [*loopback.prefix, *confined, "/bin/sh", "-c", ":"]
                subprocess.run(
                    trial,
                    pass_fds=loopback.descriptors,
                    env={},
                    capture_output=True,
                    check=True,
                    timeout=_TIMEOUT_S,
                )
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            logger.warning("A session's commands cannot reach each other's servers: %s", error)
            self._works = self._works or False
            return None
        self._works = True
        return loopback


def _namespaces(bwrap: list[str]) -> list[int]:
    """Have bwrap make them, since a system may allow that to no other program."""
    argv = [*bwrap, "/bin/sh", "-c", "echo $$; read _"]
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env={}) as process,
        ExitStack() as on_failure,
    ):
        assert process.stdout
        pid = int(process.stdout.readline())
        descriptors = []
        for kind in ("user", "net"):
            descriptors.append(os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY))
            on_failure.callback(os.close, descriptors[-1])
        on_failure.pop_all()
    return descriptors
