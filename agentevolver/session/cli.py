"""`agentevolver session`."""

import os
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, TypeVar

import typer

from agentevolver.terminal import (
    AsJson,
    ask,
    asynchronous,
    connect,
    pages,
    print_json,
    print_table,
    printable,
    remark,
    request,
    say,
)

if TYPE_CHECKING:
    from agentevolver.model import Usage

app = typer.Typer(name="session", help="Find, fork, export and delete sessions.", no_args_is_help=True)

MAX_PAGE = 100

T = TypeVar("T")
SessionId = Annotated[str, typer.Argument(metavar="SESSION", help="An id from `session list`.")]
Limit = Annotated[int, typer.Option(min=1, help="How many to show at most.")]


@app.command("list")
@asynchronous
async def list_(
    limit: Limit = 50,
    pinned: Annotated[bool, typer.Option("--pinned", help="Only those that you have pinned.")] = False,
    as_json: AsJson = False,
) -> None:
    """List sessions, last used first."""
    from .results import SessionPage

    async with connect() as client:
        found = pages(client, SessionPage, "session.list", pinned=pinned, limit=min(limit, MAX_PAGE))
        sessions = await _first(limit, (each async for page in found for each in page.sessions))
    if as_json:
        print_json({"sessions": sessions})
    else:
        rows = [
            [each.session_id, each.status, each.owner, each.updated_at, *_spent(each.usage), each.name]
            for each in sessions
        ]
        headings = ["session", "status", "owner", "updated", "tokens", "cost", "name"]
        print_table(headings, rows, "There are no sessions yet.")


@app.command()
@asynchronous
async def search(
    words: Annotated[list[str], typer.Argument(help="What one message or script must hold.")],
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """Find sessions by what was said in them."""
    from .results import SessionMatches

    async with connect() as client:
        query = " ".join(words)
        found = pages(client, SessionMatches, "session.search", query=query, limit=min(limit, MAX_PAGE))
        matches = await _first(limit, (each async for page in found for each in page.matches))
    if as_json:
        print_json({"matches": matches})
    else:
        rows = [[each.session.session_id, each.seq_no, each.session.name, each.excerpt] for each in matches]
        print_table(["session", "event", "name", "excerpt"], rows, "Nothing matches.")


@app.command()
@asynchronous
async def show(session_id: SessionId, as_json: AsJson = False) -> None:
    """Describe a session and its latest tasks."""
    from .results import ContextUse, SessionInfo, TaskPage

    async with connect() as client:
        session = await ask(client, SessionInfo, "session.get", session_id=session_id)
        tasks = (await ask(client, TaskPage, "task.list", session_id=session_id)).tasks
        context = await ask(client, ContextUse, "session.context", session_id=session_id)
    if as_json:
        print_json(dict(session) | {"tasks": tasks, "context": context})
        return
    tokens, cost = _spent(session.usage)
    facts = {
        "name": session.name,
        "owner": session.owner,
        "workspace": session.workspace,
        "mode": session.mode,
        "status": session.status,
        "tokens": tokens,
        "cost": cost,
    }
    if context.used_tokens and context.window_tokens:
        facts["context"] = f"{context.used_tokens:,} of {context.window_tokens:,} tokens"
    for key, value in facts.items():
        say(f"{key:<10} {value}")
    say()
    rows = [[task.task_id, task.seq_no, task.status, *_spent(task.usage), task.title] for task in tasks]
    print_table(["task", "event", "status", "tokens", "cost", "request"], rows[::-1], "It has no tasks yet.")


@app.command()
def rename(session_id: SessionId, name: Annotated[str, typer.Argument(help="The new name.")]) -> None:
    """Give a session a new name."""
    from .results import SessionInfo

    request(SessionInfo, "session.rename", session_id=session_id, name=name)


@app.command()
def pin(session_id: SessionId, off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False) -> None:
    """Keep a session at the top of the dashboard's list."""
    from agentevolver.protocol import Result

    request(Result, "session.pin", session_id=session_id, pinned=not off)


@app.command()
def fork(
    session_id: SessionId,
    at: Annotated[
        int | None, typer.Option(min=1, metavar="EVENT", help="The last event to keep. Default: all.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Default: the original's.")] = None,
    files: Annotated[bool, typer.Option(help="Copy the session's own workspace, as it was then.")] = True,
    as_json: AsJson = False,
) -> None:
    """Start a session with another's history, and print its id."""
    from .results import SessionInfo

    result = request(
        SessionInfo, "session.fork", session_id=session_id, seq_no=at, name=name, copy_files=files
    )
    if as_json:
        print_json(result)
    else:
        say(result.session_id)


@app.command()
@asynchronous
async def export(
    session_id: SessionId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Default: standard output.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Only the conversation, to read.")] = False,
) -> None:
    """Write a session's events as JSON Lines, or its conversation as Markdown."""
    from agentevolver.capability import Unavailable

    from .results import ExportPiece

    async with connect() as client:
        pieces = pages(
            client,
            ExportPiece,
            "session.export",
            session_id=session_id,
            format="markdown" if markdown else "jsonl",
        )
        if output is None:
            async for piece in pieces:
                _print_piece(piece.text)
            return
        try:
            with _writing(output) as file:
                async for piece in pieces:
                    file.write(piece.text.encode())
        except OSError as error:
            raise Unavailable(f"Cannot write {output}: {error.strerror}.") from None


@app.command()
def delete(
    session_id: SessionId, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False
) -> None:
    """Erase a session for good, with its workspace unless that is a folder which you named."""
    from agentevolver.protocol import Result

    from .results import SessionInfo

    if not yes:
        session = request(SessionInfo, "session.get", session_id=session_id)
        fate = "goes with it" if session.owns_workspace else "stays"
        remark(f"{session.name or session_id}: its workspace, {session.workspace}, {fate}.")
        typer.confirm("Delete it for good?", abort=True, err=True)
    request(Result, "session.delete", session_id=session_id)
    say(f"Deleted {session_id}.")


async def _first(limit: int, entries: AsyncIterator[T]) -> list[T]:
    found = []
    async for entry in entries:
        found.append(entry)
        if len(found) == limit:
            break
    return found


def _spent(usage: "Usage") -> tuple[str, str]:
    cost = "-" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    return f"{usage.input_tokens + usage.output_tokens:,}", cost


@contextmanager
def _writing(path: Path) -> Iterator[BinaryIO]:
    """Replace a file only once all is written, and keep its mode. A pipe or a device is only opened."""
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _print_piece(text: str) -> None:
    if sys.stdout.isatty():
        sys.stdout.write(printable(text))
    else:
        sys.stdout.buffer.write(text.encode())
