"""Running work on a workspace's archive in a thread. One piece of work, called a turn, runs at a time."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from agentevolver.capability import SharedThreads, Unavailable
from agentevolver.config import Config
from agentevolver.sandbox import Sandbox, ShellSettings

from .access import Tree
from .archive import archive_path, opened
from .recording import Recorder
from .scanning import Scanner
from .types import Step, UndoSettings

THREADS = 8
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
T = TypeVar("T")


class Turns:
    def __init__(self, config: Config, sandbox: Sandbox, *, in_cluster: bool) -> None:
        self.home = sandbox.home
        self.running: set[str] = set()
        """The steps that are open in this process."""
        self._config = config
        self._sandbox = sandbox
        self._in_cluster = in_cluster
        self._locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()
        # Its own, so that a first save of a large folder holds up no file tool elsewhere.
        self._threads = SharedThreads(THREADS, "undo", each=THREADS // 2)

    def has_archive(self, workspace: Path) -> bool:
        return archive_path(self.home, workspace.resolve()).exists()

    def close(self) -> None:
        self._threads.shutdown()

    async def take(
        self,
        workspace: Path,
        session_id: str,
        work: Callable[[Recorder], T],
        *,
        is_over: Callable[[Step], bool] = lambda _: False,
        abandon: bool = False,
        recover: bool = True,
    ) -> T:
        """Run `work` in a thread. If this is cancelled, it finishes first, unless it may be abandoned.

        In a cluster, another node's open step is taken to be running unless it `is_over`.
        """
        root, stop = workspace.resolve(), threading.Event()
        settings, guarded = self._config.section(UndoSettings), self._sandbox.level == "bubblewrap"
        confined = not self._config.section(ShellSettings).outer_repository

        def was_cut_off(step: Step) -> bool:
            return step.id not in self.running and (not self._in_cluster or is_over(step))

        def run() -> T:
            with opened(self.home, root) as archive:
                tree = Tree(root, self.home, archive.outer_git, confined=confined)
                scanner = Scanner(tree, archive, settings, stop)
                recorder = Recorder(tree, archive, scanner, settings, session_id, was_cut_off, guarded)
                if recover:
                    recorder.recover()
                result = work(recorder)
                if stop.is_set():
                    raise InterruptedError  # Nothing of it is kept.
                return result

        async def in_turn() -> T:
            async with self._locks.setdefault(root, asyncio.Lock()):
                return await asyncio.get_running_loop().run_in_executor(self._threads, run)

        turn = asyncio.create_task(in_turn())
        try:
            return await asyncio.shield(turn)
        except asyncio.CancelledError:
            if abandon:
                stop.set()
            await asyncio.gather(asyncio.shield(turn), return_exceptions=True)
            raise
        except sqlite3.Error as error:
            damaged = getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED
            path = archive_path(self.home, root)
            raise Unavailable(f"{path} cannot be used: {error}.", damaged=damaged) from None
        except OSError as error:
            raise Unavailable(f"Files cannot be saved or put back: {error.strerror or error}.") from None
