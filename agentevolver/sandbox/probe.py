"""Finding out what a level really blocks on this machine, by trying."""

import os
import socket
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from agentevolver.workspace import Unfinished

from .folders import remove
from .launch import LaunchSettings
from .process import Supervisor
from .types import Fault, Level, Policy, SandboxError
from .worker import Worker

_ATTEMPTS = {
    "read": "reading files outside the workspace",
    "write": "writing files outside the workspace",
    "write_read_only": "writing to a read-only workspace",
    "tcp": "using the network",
    "unix": "connecting to the machine's Unix sockets",
    "environment": "reading the server's environment from /proc",
    "truncate": "emptying files outside the workspace",
    "signal": "sending signals to the user's other processes",
    "chmod": "changing the permissions and times of files outside the workspace",
    "stat": "learning the size and existence of files outside the workspace",
    "processes": "reading other processes' command lines",
}
_MUST_BLOCK: dict[Level, set[str]] = {
    "bubblewrap": set(_ATTEMPTS),
    "landlock": {"read", "write", "write_read_only", "tcp", "unix", "environment"},
    "process": set(),
}
_GIT = "writing .git/hooks and .git/config, which your own git then obeys"


async def probe(settings: LaunchSettings) -> tuple[str, ...]:
    """Return what the level does not block. Raises `SandboxError` if it falls short of its promise."""
    with ExitStack() as stack:
        # Not under the home: a socket's path has to be short.
        folder = Path(tempfile.gettempdir(), f"agentevolver-{os.urandom(4).hex()}")
        stack.enter_context(Unfinished(settings.home).during("folder", folder))
        folder.mkdir(mode=0o700)
        stack.callback(remove, folder)
        (folder / "outside").write_text("outside")
        tcp, unix = (
            stack.enter_context(socket.socket(family)) for family in (socket.AF_INET, socket.AF_UNIX)
        )
        for listener, address in ((tcp, ("127.0.0.1", 0)), (unix, str(folder / "socket"))):
            with suppress(OSError):  # What the server itself cannot open, confined code cannot reach.
                listener.bind(address)
                listener.listen()
        targets = {"outside": folder / "outside", "unix": folder / "socket", "tcp": tcp.getsockname()[1]}
        request = {name: str(value) for name, value in targets.items()} | {"server": str(os.getpid())}
        worker = Worker(await Supervisor.start(settings, Policy(), "supervisor.attempts:attempt_all"))
        try:
            succeeded = set((await worker.call(request, files={"given": b"given"})).value)
        except Fault as fault:
            raise SandboxError(f"The probe failed: {fault.message}") from None
        finally:
            await worker.close()
    if broken := [
        text for name, text in _ATTEMPTS.items() if name in succeeded & _MUST_BLOCK[settings.level]
    ]:
        raise SandboxError(f"It did not block {broken[0]}.")
    if "work" not in succeeded:
        raise SandboxError("A confined process could not use its own folders.")
    gaps = tuple(text for name, text in _ATTEMPTS.items() if name in succeeded)
    return gaps if settings.level == "bubblewrap" else (*gaps, _GIT)
