"""`agentevolver serve` on one home, in a process that is killed and started again."""

import asyncio
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Mapping
from multiprocessing.connection import Connection
from pathlib import Path

from agentevolver.client import Address
from agentevolver.client.socket import SocketLink
from tests.support.gateway import TOKEN, clean_environment

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([f"{__package__}.preloaded"])


class Server:
    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self.home, self.temporary, self.log = folder / "home", folder / "tmp", folder / "log"
        self.temporary.mkdir(parents=True)
        self.kills = 0
        self._environment = clean_environment(self.home, TMPDIR=str(self.temporary), **variables)
        self._up = asyncio.Event()
        self._url = ""

    def launch(self) -> None:
        self._output, theirs = _FORKS.Pipe(duplex=False)
        self._process = _FORKS.Process(target=_serve, args=(self._environment, theirs, self.log))
        with theirs:
            self._process.start()

    async def listening(self) -> None:
        await _readable(self._output.fileno())
        assert os.read(self._output.fileno(), 4096), f"The server did not start:\n{self.log.read_text()}"
        self._url = Address.find(self.home).url
        self._up.set()

    async def dial(self) -> SocketLink:
        """Hold a client until the server is back, which spares the run its back-off."""
        await self._up.wait()
        return await SocketLink.open(self._url, TOKEN, None)

    async def stop(self, *, kill: bool = True) -> int:
        """Return its exit status."""
        self._up.clear()
        self.kills += kill
        if self._process.exitcode is None:
            self._process.kill() if kill else self._process.terminate()
            await _readable(self._process.sentinel)
        self._process.join()
        self._output.close()
        return self._process.exitcode


def _serve(environment: Mapping[str, str], output: Connection, log: Path) -> None:
    from agentevolver.cli import main

    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    os.dup2(output.fileno(), sys.stdout.fileno())
    output.close()
    with log.open("ab") as errors:
        os.dup2(errors.fileno(), sys.stderr.fileno())
    sys.stdout, sys.stderr = (open(each, "w", buffering=1, closefd=False) for each in (1, 2))  # noqa: SIM115
    sys.argv = ["agentevolver", "serve", "--port", "0"]
    main()


async def _readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)
