"""What a slash command is, and running one. Each is a function whose docstring is its line in `/help`."""

import difflib
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from agentevolver.capability import InvalidRequest, NotFound
from agentevolver.terminal import columns, plain

from ..conversation import Conversation
from ..types import Request

MARKS = "!command runs in the sandbox, with no model · @file sends that file along"
MISTYPED = 0.8
"""How like a command a word must be. `/reveiw` is, and `/tmp` and `/root` are not."""
Action = Callable[[Conversation, str], Awaitable[None]]
Choices = Callable[[Conversation], Awaitable[dict[str, str]]]


class Leave(Exception):
    """The person has asked to leave."""


@dataclass(frozen=True, slots=True)
class Command:
    action: Action
    argument: str
    """As `/help` shows it. One in brackets may be left out."""
    choices: Choices | None
    """Gives the argument's completions, each with a note."""

    @property
    def summary(self) -> str:
        return self.action.__doc__ or ""


COMMANDS: dict[str, Command] = {}


def command(argument: str = "", choices: Choices | None = None) -> Callable[[Action], Action]:
    def declare(action: Action) -> Action:
        COMMANDS[f"/{action.__name__.strip('_')}"] = Command(action, argument, choices)
        return action

    return declare


def is_command(entry: str, request: Request | None) -> bool:
    """Say whether a line is a command, perhaps mistyped, when `request` is what it would otherwise answer.

    A message may start with a path, such as `/etc/hosts`, and a question may be answered with `/tmp`.
    """
    if not re.match(r"/[a-z]*(\s|$)", entry):
        return False
    name, *rest = entry.split()
    if name in COMMANDS:
        return True
    if request and request.kind == "question":
        return False
    # A bare word is never a message, and would refuse a waiting call. `/tmp is full` is no mistyped command.
    return not rest or bool(difflib.get_close_matches(name, COMMANDS, n=1, cutoff=MISTYPED))


async def run(chat: Conversation, entry: str) -> None:
    name, argument = [*entry.split(maxsplit=1), ""][:2]
    chat.canvas.print(plain(f"› {entry}", "dim"), gap=True)
    if not (found := COMMANDS.get(name)):
        close = difflib.get_close_matches(name, COMMANDS, n=1)
        raise NotFound(f"There is no {name}. {f'Did you mean {close[0]}?' if close else 'Try /help.'}")
    if (argument and not found.argument) or (not argument and found.argument[:1].isalpha()):
        raise InvalidRequest(f"Write it as: {name} {found.argument}")
    await found.action(chat, argument)


def show_rows(chat: Conversation, rows: Iterable[Iterable[object]], empty: str) -> None:
    table = [tuple(row) for row in rows]
    chat.canvas.print(columns(table) if table else plain(empty, "dim"))


@command()
async def _help(chat: Conversation, _: str) -> None:
    """List the commands and keys."""
    show_rows(chat, ((f"{name} {each.argument}", each.summary) for name, each in COMMANDS.items()), "")
    chat.canvas.print(plain(f"{MARKS}\n{chat.keys}", "dim"), gap=True)


@command()
async def _quit(chat: Conversation, _: str) -> None:
    """Leave. A running task goes on."""
    raise Leave
