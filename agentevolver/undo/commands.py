"""`task.changes` and `task.undo`."""

import posixpath
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field

from agentevolver.capability import InvalidRequest
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.session import Session, Sessions, Tasks

from .results import TaskChanges, Undone
from .server import Undo

MAX_PATHS = 10_000
RelativePath = Annotated[str, Field(min_length=1, max_length=4096), AfterValidator(posixpath.normpath)]


class ChangedFilesParams(Params):
    task_id: Id | None = None
    session_id: Id | None = None
    """Alone, it means that session's latest changes. With it, `task_id` may be the id of a `tool.call`."""
    paths: tuple[RelativePath, ...] | None = Field(None, min_length=1, max_length=MAX_PATHS)
    """Only these files or folders, relative to the workspace."""


class TaskChangesParams(ChangedFilesParams):
    diffs: bool = False
    undone: bool | None = None
    """With `session_id` alone: the latest task with a file that is undone, or with one that is not."""


class TaskUndoParams(ChangedFilesParams):
    force: bool = False
    """Also put back the files that are conflicts."""
    redo: bool = False
    """Take back the task's undo instead."""


@dataclass
class UndoCommands(Commands):
    sessions: Sessions
    tasks: Tasks
    undo: Undo

    @command(role="user")
    async def _command_task_changes(self, params: TaskChangesParams, call: Call) -> TaskChanges:
        """List the files that a task added, modified or deleted, with any tool."""
        session = await self._session(params, call)
        return await self.undo.changes(
            session, params.task_id, params.paths, diffs=params.diffs, undone=params.undone
        )

    @command(role="user", changes=True)
    async def _command_task_undo(self, params: TaskUndoParams, call: Call) -> Undone:
        """Put files back as they were before a task. One that has changed since is left alone."""
        session = await self._session(params, call)
        return await self.undo.undo(
            session, params.task_id, params.paths, force=params.force, redo=params.redo
        )

    async def _session(self, params: ChangedFilesParams, call: Call) -> Session:
        session_id = params.session_id
        if session_id is None:
            if params.task_id is None:
                raise InvalidRequest("Give a task_id or a session_id.")
            session_id = (await self.tasks.get(params.task_id, call.user)).session_id
        await self.sessions.workspace(session_id, call.user)  # The folder may no longer be on offer.
        return await self.sessions.get(session_id, call.user)
