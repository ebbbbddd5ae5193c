"""`Undo`: what each task changed, taking that back, and letting go of what is old."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from agentevolver.agent import HistoryNoted, TaskSubmitted
from agentevolver.capability import AgentEvolverError, Conflict, Context, NotFound, Unavailable
from agentevolver.config import Config
from agentevolver.event import Log, find_events
from agentevolver.session import Session, Sessions, next_task
from agentevolver.store import Transaction
from agentevolver.workspace import EnvSecrets

from .access import Tree
from .archive import archive_path, archives_in, root_of
from .expiry import expire, forget_session
from .planning import add_up, worth_showing
from .recording import Recorder
from .results import TaskChanges, Undone
from .reviewing import Review, rewind
from .turns import Turns
from .types import MB, FilesAround, Step, TaskUndone, UndoSettings

logger = logging.getLogger(__name__)

TIDY_EVERY_S = 3600
MAX_TOLD_PATHS = 30
_DAY_NS = 86_400 * 10**9
_MS_NS = 10**6


class Undo:
    """Where a method takes no `task_id`, it means the session's latest task to which it applies."""

    def __init__(
        self, turns: Turns, log: Log, config: Config, sessions: Sessions, secrets: EnvSecrets
    ) -> None:
        self.observers: list[Callable[[Transaction, TaskUndone], object]] = []
        """Each is called in the transaction that logs an undo or a redo."""
        self._turns = turns
        self._log = log
        self._config = config
        self._sessions = sessions
        self._secrets = secrets
        self._settings_changed = asyncio.Event()
        config.on_change(self._settings_changed.set)

    async def changes(
        self,
        session: Session,
        task_id: str | None,
        paths: Collection[str] | None = None,
        *,
        diffs: bool = False,
        undone: bool | None = None,
    ) -> TaskChanges:
        nothing = TaskChanges(task_id=task_id, files=[], count=0, uncovered=[])
        if not self._turns.has_archive(session.workspace):
            return nothing
        redactor = await self._secrets.redactor(session.workspace) if diffs else None

        def read(recorder: Recorder) -> TaskChanges:
            review = Review(recorder, task_id) if task_id else Review.latest(recorder, undone=undone)
            return review.changes(paths, redactor) if review else nothing

        return await self._turns.take(session.workspace, session.id, read)

    async def undo(
        self,
        session: Session,
        task_id: str | None,
        paths: Collection[str] | None = None,
        *,
        force: bool = False,
        redo: bool = False,
    ) -> Undone:
        """Put files back as they were before a task or, with `redo`, before its undo."""
        running = await self._log.store.read(partial(next_task, session_id=session.id))
        submitted = await self._log.store.read(
            lambda tx: find_events(tx, session.id, [TaskSubmitted.type], task_id=task_id, limit=1)
        )

        def write(recorder: Recorder) -> Undone:
            review = Review(recorder, task_id) if task_id else Review.latest(recorder, undone=redo)
            if review is None:
                raise NotFound(f"There is nothing to {'redo' if redo else 'undo'} in this session.")
            if running and running["id"] == review.task_id:
                raise Conflict("The task is still running. Stop it first.")
            if review.is_empty and not submitted:
                raise NotFound(f"No task {review.task_id} has changed a file in this session.")
            recorder.archive.note_use(session.id)
            return review.undo(paths, force=force, redo=redo)

        try:
            return await self._turns.take(session.workspace, session.id, write)
        finally:
            await self._tell(session.workspace)

    async def copy_files(
        self, session: Session, task_id: str, when: Literal["before", "after"], target: Path
    ) -> None:
        """Fill a new folder with the workspace as it was around a task, within the bounds of a fork.

        Raises `NotFound` if the task changed no file, and `Conflict` if its files are no longer kept.
        """
        span_ns = None
        if self._turns.has_archive(session.workspace):
            span_ns = await self._turns.take(
                session.workspace, session.id, lambda each: Review(each, task_id).span_ns
            )
        if not span_ns:
            raise NotFound("The task changed no file.")
        await self._sessions.copy_files(session, target)
        await self._rewind(session, target, span_ns[when == "after"])

    async def files_around(
        self, session: Session, task_id: str, ended_ms: int, patterns: Collection[str], max_bytes: int
    ) -> FilesAround:
        """Read what a task changed, and the files that these paths, folders or globs named before it.

        Raises `Conflict` if its files are no longer kept, and `TooLarge`.
        """
        if not self._turns.has_archive(session.workspace):
            return FilesAround({}, {})
        ended_ns = (ended_ms + 1) * _MS_NS - 1
        return await self._turns.take(
            session.workspace,
            session.id,
            lambda each: Review(each, task_id).files_around(patterns, ended_ns, max_bytes),
        )

    async def rewind(self, origin: Session, copy: Path, time_ms: int) -> None:
        """Take out of a fork's copy what happened after that millisecond."""
        if self._turns.has_archive(origin.workspace):
            await self._rewind(origin, copy, (time_ms + 1) * _MS_NS - 1)

    async def forget(self, session: Session) -> None:
        """Delete what was saved for a session. What other sessions in its folder need stays."""
        if not self._turns.has_archive(session.workspace):
            return
        try:
            await self._turns.take(
                session.workspace,
                session.id,
                lambda recorder: forget_session(recorder.archive, session.id),
                recover=False,
            )
        except Unavailable as error:
            if not error.details.get("damaged"):
                raise
            archive_path(self._turns.home, session.workspace.resolve()).unlink(missing_ok=True)

    async def close_calls(self, ctx: Context, _: object) -> None:
        """Close what a task that has ended left open on a node that died."""
        if ctx.session_id and self._turns.has_archive(ctx.workspace):
            await self._turns.take(
                ctx.workspace,
                ctx.session_id,
                lambda _: None,
                is_over=lambda step: step.task_id == ctx.task_id,
            )

    async def tidy_regularly(self) -> None:
        """Finish what a crash interrupted, and apply the bounds: now, every hour, and as settings change."""
        while True:
            self._settings_changed.clear()
            settings = self._config.section(UndoSettings)
            room = settings.max_total_mb * MB
            for path in await asyncio.to_thread(_newest_first, self._turns.home):
                try:
                    keep_ns = int(settings.keep_days * _DAY_NS) if room > 0 else 0
                    room -= await self._tidy(await asyncio.to_thread(root_of, path), keep_ns)
                except (AgentEvolverError, sqlite3.Error) as error:
                    logger.warning("%s was not tidied. %s", path, error)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settings_changed.wait(), TIDY_EVERY_S)

    async def _tidy(self, root: Path, keep_ns: int) -> int:
        def tidy(recorder: Recorder) -> tuple[int, bool]:
            expire(recorder.archive, time.time_ns() - keep_ns)
            return recorder.archive.size, bool(recorder.archive.steps(state="untold"))

        if not self._turns.has_archive(root):
            return 0
        size, untold = await self._turns.take(root, "", tidy)
        if untold:
            await self._tell(root)
        return size

    async def _rewind(self, origin: Session, copy: Path, time_ns: int) -> None:
        work = partial(rewind, copy=Tree(copy.resolve(), self._turns.home), time_ns=time_ns)
        await self._turns.take(origin.workspace, origin.id, work)

    async def _tell(self, workspace: Path) -> None:
        """Put each undo whose files are in place in its session's log, once."""

        def untold(recorder: Recorder) -> dict[Step, list[str]]:
            steps, changes_of = recorder.archive.steps(state="untold"), recorder.archive.changes_of
            return {step: [*worth_showing(add_up(changes_of([step])))] for step in steps}

        def record(tx: Transaction, step: Step, paths: list[str]) -> None:
            self._log.hold(tx, step.session_id)
            earlier = find_events(tx, step.session_id, [TaskUndone.type], newest_first=True, limit=100)
            if paths and not any(event.payload["undo_id"] == step.id for event in earlier):
                undone = TaskUndone(
                    undo_id=step.id,
                    task_id=step.task_id,
                    redo=step.kind == "redo",
                    count=len(paths),
                    paths=tuple(paths[:MAX_TOLD_PATHS]),
                )
                self._log.record(tx, step.session_id, undone, HistoryNoted(text=_for_the_model(undone)))
                for observe in self.observers:
                    observe(tx, undone)

        def mark(recorder: Recorder) -> None:
            for step in steps:
                recorder.archive.set_state(step, "done")

        if steps := await self._turns.take(workspace, "", untold):
            for step, paths in steps.items():
                with suppress(NotFound):  # Its session is gone.
                    await self._log.store.write(partial(record, step=step, paths=paths))
            await self._turns.take(workspace, "", mark)


def _for_the_model(undone: TaskUndone) -> str:
    more = undone.count - len(undone.paths)
    names = ", ".join(map(repr, undone.paths)) + f" and {more:,} more" * bool(more)
    if undone.redo:
        return f"[The user took back an undo, so these files have your changes again: {names}.]"
    return (
        f"[The user undid your changes to these files, which are now as they were before that task: {names}. "
        "Read them again before you rely on them, and do not repeat the changes unless you are asked to.]"
    )


def _newest_first(home: Path) -> list[Path]:
    times = {}
    for path in archives_in(home):
        with suppress(OSError):
            times[path] = path.stat().st_mtime
    return sorted(times, key=times.__getitem__, reverse=True)
