"""`agentevolver diff` and `agentevolver undo`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agentevolver.terminal import AsJson, ask, asynchronous, connect, print_json, say, target

if TYPE_CHECKING:
    from agentevolver.client import Client
    from agentevolver.protocol import Envelope
    from agentevolver.session import SessionInfo

app = typer.Typer()

Paths = Annotated[list[str] | None, typer.Argument(help="Only these files or folders.", show_default=False)]
TaskId = Annotated[str | None, typer.Option("--task", help="A task's id. Default: the latest with changes.")]
SessionId = Annotated[
    str | None, typer.Option("--session", help="A session's id. Default: the latest in this folder.")
]


@app.command()
@asynchronous
async def diff(
    paths: Paths = None,
    task: TaskId = None,
    session: SessionId = None,
    names: Annotated[bool, typer.Option("--names", help="List the files without their diffs.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what a task changed in its workspace, with any tool."""
    from rich.console import Console

    from .display import show_changes
    from .results import TaskChanges

    async with connect() as client:
        which = await _which(client, task, session, paths, "show")
        changes = await ask(client, TaskChanges, "task.changes", diffs=not names, **which)
        if as_json:
            return print_json(changes)
        console = Console(soft_wrap=True)
        async for text in show_changes(client, which["session_id"], changes):
            console.print(text)
    return None


@app.command()
@asynchronous
async def undo(
    paths: Paths = None,
    task: TaskId = None,
    session: SessionId = None,
    force: Annotated[bool, typer.Option("--force", help="Also overwrite what has changed since.")] = False,
    redo: Annotated[bool, typer.Option("--redo", help="Take back an undo.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put files back as they were before a task. It exits with 1 if any was left alone."""
    from .display import describe_undo
    from .results import Undone

    async with connect() as client:
        which = await _which(client, task, session, paths, "redo" if redo else "undo")
        undone = await ask(client, Undone, "task.undo", force=force, redo=redo, **which)
    if as_json:
        print_json(undone)
    else:
        say("\n".join(describe_undo(undone, "--force")))
    if undone.conflicts:
        raise typer.Exit(1)


async def _which(
    client: "Client", task_id: str | None, session_id: str | None, paths: list[str] | None, purpose: str
) -> dict[str, Any]:
    """Return the parameters that name the changes. Inside the workspace, paths start from this folder."""
    from agentevolver.session import TaskInfo, find_session

    from .types import as_text

    if task_id and not session_id:
        session_id = (await ask(client, TaskInfo, "task.get", task_id=task_id)).session_id
    session = await (find_session(client, session_id) if session_id else _latest(client, purpose))
    if paths and not target.url and Path.cwd().is_relative_to(session.workspace):
        paths = [_within(session.workspace, path) if path else path for path in paths]
    return {
        "session_id": session.session_id,
        "task_id": task_id,
        "paths": [*map(as_text, paths or ())] or None,
    }


def _within(workspace: str, given: str) -> str:
    """Return a path relative to the workspace. Links are followed on the way to it, but not inside it."""
    path = Path(os.path.abspath(given))
    for above in (*reversed(path.parents), path):
        if (real := Path(os.path.realpath(above))).is_relative_to(workspace):
            return os.path.relpath(real / path.relative_to(above), workspace)
    return os.path.relpath(path, workspace)


async def _latest(client: "Client", purpose: str) -> "SessionInfo":
    """Each `run` has a session of its own, so undoing twice goes back through two of them.

    The session that was used last need not be the one that last changed a file, or was last undone.
    """
    from agentevolver.capability import InvalidRequest, NotFound
    from agentevolver.session import SCHEDULED, all_sessions

    from .results import TaskChanges

    if target.url:
        raise InvalidRequest("With --url, give --session or --task.")
    undone = {"show": None, "undo": False, "redo": True}[purpose]
    found, latest_at = None, ""
    async for session in all_sessions(client):
        # Only tasks move `updated_at`. An undo does not, nor does a call by `ext call` or an MCP host.
        has_tasks = session.usage.input_tokens or session.source == SCHEDULED
        is_older = has_tasks and not undone and session.updated_at <= latest_at
        if is_older or not Path.cwd().is_relative_to(session.workspace):
            continue
        changes = await ask(client, TaskChanges, "task.changes", session_id=session.session_id, undone=undone)
        if changes.task_id:
            at = await (_undone_at if undone else _changed_at)(client, session, changes.task_id)
            if found is None or at > latest_at:
                found, latest_at = session, at
    if found is None:
        raise NotFound(f"There is nothing to {purpose} in {Path.cwd()}.")
    return found


async def _changed_at(client: "Client", session: "SessionInfo", task_id: str) -> str:
    from agentevolver.capability import NotFound
    from agentevolver.session import TaskInfo

    try:
        task = await ask(client, TaskInfo, "task.get", task_id=task_id)
    except NotFound:  # It was a call outside any task.
        called_at = await _last_time(client, session, lambda event: event.payload.get("call_id") == task_id)
        return called_at or session.updated_at
    return min(task.finished_at or session.updated_at, session.updated_at)


async def _undone_at(client: "Client", session: "SessionInfo", task_id: str) -> str:
    """Return when a task was last undone, or nothing if that undo had no file to put back."""
    from .types import TaskUndone

    def is_its_undo(event: "Envelope") -> bool:
        said = event.payload
        return event.type == TaskUndone.type and said.get("task_id") == task_id and not said.get("redo")

    return await _last_time(client, session, is_its_undo)


async def _last_time(client: "Client", session: "SessionInfo", fits: Callable[["Envelope"], bool]) -> str:
    from agentevolver.session import EventPage

    which, before = {"session_id": session.session_id, "deltas": False}, session.last_seq + 1
    while True:
        page = await ask(client, EventPage, "session.events", before_seq=before, **which)
        if event := next(filter(fits, reversed(page.events)), None):
            return event.timestamp
        if not (page.has_more and page.events):
            return ""
        before = page.events[0].seq_no
