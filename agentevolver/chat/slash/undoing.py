"""Commands that show and take back what the agent did to files."""

import shlex

from agentevolver.capability import InvalidRequest
from agentevolver.terminal import ask, plain
from agentevolver.undo import TaskChanges, Undone, describe_undo, show_changes

from ..conversation import Conversation
from .registry import command


@command("[FILE]")
async def _diff(chat: Conversation, argument: str) -> None:
    """Show the files that were changed last."""
    which = {"session_id": chat.session_id, "paths": _words(argument) or None}
    changes = await ask(chat.client, TaskChanges, "task.changes", diffs=True, **which)
    async for text in show_changes(chat.client, chat.session_id, changes):
        chat.canvas.print(text)


@command("[FILE] [--force]")
async def _undo(chat: Conversation, argument: str) -> None:
    """Put back the files that were changed last."""
    await _put_back(chat, argument, redo=False)


@command("[FILE] [--force]")
async def _redo(chat: Conversation, argument: str) -> None:
    """Take back the last undo."""
    await _put_back(chat, argument, redo=True)


async def _put_back(chat: Conversation, argument: str, *, redo: bool) -> None:
    words = _words(argument)
    paths = [word for word in words if word != "--force"] or None
    undone = await ask(
        chat.client,
        Undone,
        "task.undo",
        session_id=chat.session_id,
        paths=paths,
        force="--force" in words,
        redo=redo,
    )
    for line in describe_undo(undone, "--force"):
        chat.canvas.print(plain(line))


def _words(argument: str) -> list[str]:
    try:
        return shlex.split(argument)
    except ValueError as error:
        raise InvalidRequest(f"{error}. Quote a name that has a space or a quotation mark.") from None
