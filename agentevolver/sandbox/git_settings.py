"""The server's side of `supervisor/git_renames.py`: saving the harmless settings that git asks for."""

import asyncio
import os
import socket
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from agentevolver.capability import Forbidden
from agentevolver.workspace import commit_git_config

from .supervisor import orders


class GitSettings:
    """Serves one supervisor, and changes only the files that were named at its start."""

    def __init__(self, configs: Collection[Path], home: Path) -> None:
        self._configs = {os.fsencode(each): each for each in configs}
        self._home = home
        self._ours, self.theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._ours.setblocking(False)
        self._serving = asyncio.create_task(self._serve())

    def hang_up(self) -> None:
        """A change that is being saved is still finished."""
        self.theirs.close()
        with suppress(OSError):
            self._ours.shutdown(socket.SHUT_RDWR)

    async def close(self) -> None:
        self.hang_up()
        await self._serving

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        with self._ours, suppress(OSError):
            while config := self._configs.get(await loop.sock_recv(self._ours, orders.MAX_GIT_MESSAGE_BYTES)):
                reply = await asyncio.to_thread(self._save, config)
                await loop.sock_sendall(self._ours, reply[: orders.MAX_GIT_MESSAGE_BYTES])

    def _save(self, config: Path) -> bytes:
        try:
            commit_git_config(config, self._home)
        except Forbidden as error:
            return os.fsencode(error.message)
        except OSError as error:
            return f"The repository's settings could not be saved: {error.strerror}.".encode()
        return orders.GIT_CONFIG_SAVED
