"""Reclaiming what a crash left half done, and the calls that belong to no session."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NoReturn

from agentevolver.agent import DELTAS
from agentevolver.approval import Approvals
from agentevolver.capability import AgentEvolverError, NotFound
from agentevolver.config import Config, remove_unsaved
from agentevolver.event import Log, expire_events, last_kept_seq, read_whole, stream_exists
from agentevolver.sandbox import Sandbox, remove
from agentevolver.store import Transaction, now_ms
from agentevolver.tool import OUTCOME_UNKNOWN, ToolCompleted, ToolProgressed, ToolStarted
from agentevolver.workspace import Unfinished, exact_folder

from .endings import stop_direct_calls
from .types import SCRATCH, WORKSPACES, WorkspaceSettings

logger = logging.getLogger(__name__)

EVERY_S = 600
ABANDONED_S = 86_400
"""In a cluster, anything younger may be the work of another node, and still going."""
UPLOAD_PAUSE_S = 3600
"""An upload can go on after a restart, so it is given up only when no chunk has come for this long."""
_CALLS = (ToolStarted.type, ToolProgressed.type, ToolCompleted.type)


@dataclass
class Leftovers:
    log: Log
    config: Config
    sandbox: Sandbox
    approvals: Approvals
    _began_s: float = field(init=False)
    _expired_seq: dict[int, int] = field(default_factory=dict)
    """How far calls have expired, by the number after which that began."""

    def __post_init__(self) -> None:
        # Files get their times from a coarser clock than ours, so ask that clock.
        self.config.home.touch()
        self._began_s = self.config.home.stat().st_mtime

    async def close_calls(self) -> None:
        """Give a result to each call that a person made outside a task, and that a crash cut off."""
        before_s = self._abandoned_before_s()
        for note in await asyncio.to_thread(Unfinished(self.config.home).notes, "calls", before_s):
            stream, after_seq = note.text.split()
            with suppress(NotFound):
                await self.log.store.write(partial(self._close, stream, int(after_seq), before_s))
            note.drop()

    async def reclaim(self) -> None:
        before_s, home = self._abandoned_before_s(), self.config.home
        # These go first, since removing a draft from one would make it look new.
        for folder in await asyncio.to_thread(_temporary_folders, home, before_s):
            await self._remove(folder)
        await asyncio.to_thread(_remove_drafts, Unfinished(home), before_s)
        for folder in (home, home / "sandbox"):
            await asyncio.to_thread(remove_unsaved, folder, before_s)
        for note in await asyncio.to_thread(Unfinished(home).notes, "folder", before_s):
            with suppress(FileNotFoundError):
                if os.lstat(note.text).st_uid == os.getuid():  # Anyone can take a free name in /tmp.
                    await self._remove(Path(note.text))
            note.drop()
        # A folder without a row is removed only if it has a note: with another database, none has a row.
        for note in await asyncio.to_thread(Unfinished(home).notes, "session", before_s):
            if not await self.log.store.read(partial(stream_exists, stream=note.text)):
                await self._remove(home / WORKSPACES / note.text)
            note.drop()
        await self._expire_calls()

    async def keep_reclaiming(self) -> NoReturn:
        while True:
            try:
                await self.close_calls()
                await self.reclaim()
            except (AgentEvolverError, OSError) as error:
                logger.warning("Some leftovers were not reclaimed. %s", error)
            await asyncio.sleep(EVERY_S)

    def _abandoned_before_s(self) -> float:
        """Outside a cluster this process alone holds the home, so all that is older than it is abandoned."""
        return time.time() - ABANDONED_S if self.config.settings.temporal_address else self._began_s

    def _close(self, stream: str, after_seq: int, before_s: float, tx: Transaction) -> None:
        events = read_whole(tx, stream, after_seq, self.log.hold(tx, stream) + 1, DELTAS)
        own = [event for event in events if event.task_id is None]
        self.approvals.withdraw_for_calls(tx, [event for event in own if event.time_ms < before_s * 1000])
        for result, _, branch in stop_direct_calls(own, OUTCOME_UNKNOWN, before_s * 1000):
            self.log.record(tx, stream, result, branch=branch)

    async def _remove(self, folder: Path) -> None:
        try:
            await self.sandbox.forget(folder)
            await asyncio.to_thread(remove, folder)
        except OSError as error:
            logger.warning("%s was not removed: %s.", folder, error.strerror)

    async def _expire_calls(self) -> None:
        settings, store = self.config.section(WorkspaceSettings), self.log.store
        before_ms = now_ms() - round(settings.keep_calls_days * 86_400_000)
        # What 0.1.0 stored goes only if an operator has chosen a limit.
        kept_seq = 0 if "keep_calls_days" in settings.model_fields_set else await store.read(last_kept_seq)
        while reached := await store.write(
            lambda tx: expire_events(tx, _CALLS, self._expired_seq.get(kept_seq, kept_seq), before_ms)
        ):
            self._expired_seq[kept_seq] = reached


def _temporary_folders(home: Path, before_s: float) -> list[Path]:
    found = []
    for folder in (*(home / WORKSPACES).glob(f"{SCRATCH}_*"), *home.glob("packages/staging-*")):
        with suppress(FileNotFoundError):
            found += [folder] * (folder.lstat().st_mtime < before_s)
    return found


def _remove_drafts(unfinished: Unfinished, before_s: float) -> None:
    paused_s = time.time() - UPLOAD_PAUSE_S
    drafts = [(note, float("inf")) for note in unfinished.notes("draft", before_s)]
    for note, idle_since_s in (*drafts, *((each, paused_s) for each in unfinished.notes("upload", paused_s))):
        draft = Path(note.text)
        with suppress(OSError), exact_folder(draft.parent) as folder:
            if idle_since_s <= os.lstat(draft.name, dir_fd=folder).st_mtime <= time.time():
                continue
            os.unlink(draft.name, dir_fd=folder)
        note.drop()
