"""Slash commands. Each is a function whose docstring is its line in `/help`."""

import difflib
import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from agentevolver.capability import AgentEvolverError, InvalidRequest, NotFound

from .._ext.component import Component
from .._screen import Prose, columns, plain, plural, render_review, title_of
from .._sessions import find_session, listed, open_session
from ..output import printable
from .conversation import Conversation

MODES = {
    "plan": "Change nothing until a plan is accepted",
    "ask": "Ask before each change",
    "auto": "Ask only for what leaves the sandbox",
}
LISTED_SESSIONS = 20
KEYS = (
    "Enter sends · Alt-Enter or \\ Enter adds a line · ↑ and Ctrl-R recall · Ctrl-C cancels · Ctrl-D leaves"
)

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


def _command(argument: str = "", choices: Choices | None = None) -> Callable[[Action], Action]:
    def declare(action: Action) -> Action:
        COMMANDS[f"/{action.__name__.strip('_')}"] = Command(action, argument, choices)
        return action

    return declare


def is_command(entry: str) -> bool:
    """A message may start with a path, such as `/etc/hosts`."""
    return re.match(r"/[a-z]*(\s|$)", entry) is not None


async def run(chat: Conversation, entry: str) -> None:
    name, argument = [*entry.split(maxsplit=1), ""][:2]
    chat.canvas.print(plain(f"› {entry}", "dim"), gap=True)
    if not (command := COMMANDS.get(name)):
        close = difflib.get_close_matches(name, COMMANDS, n=1)
        raise NotFound(f"There is no {name}. {f'Did you mean {close[0]}?' if close else 'Try /help.'}")
    if (argument and not command.argument) or (not argument and command.argument[:1].isalpha()):
        raise InvalidRequest(f"Write it as: {name} {command.argument}")
    await command.action(chat, argument)


class SlashCompleter(Completer):
    def __init__(self, chat: Conversation) -> None:
        self._chat = chat

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        return ()  # The choices come from the gateway, so only the asynchronous form has any.

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        name, space, begun = document.text_before_cursor.partition(" ")
        choices: dict[str, str] = {}
        if name.startswith("/") and not space:
            choices, begun = {each: command.summary for each, command in COMMANDS.items()}, name
        elif name in COMMANDS and (source := COMMANDS[name].choices):
            with suppress(AgentEvolverError):
                choices = await source(self._chat)
        for choice, note in choices.items():
            if choice.startswith(begun):
                yield Completion(choice, -len(begun), display_meta=printable(" ".join(note.split())))


def _show(chat: Conversation, rows: Iterable[Iterable[object]], empty: str) -> None:
    table = [tuple(row) for row in rows]
    chat.canvas.print(columns(table) if table else plain(empty, "dim"))


async def _session_names(chat: Conversation) -> dict[str, str]:
    return {each["session_id"]: each["name"] for each in (await chat.client.call("session.list"))["sessions"]}


async def _model_names(chat: Conversation) -> dict[str, str]:
    providers = (await chat.client.call("model.providers"))["providers"]
    return {
        f"{each['name']}:{each['default_model'] or ''}": each["description"]
        for each in providers
        if each["configured"]
    }


def _capabilities(kind: str) -> Choices:
    async def names(chat: Conversation) -> dict[str, str]:
        found = listed(chat.client, "capability.list", "capabilities", kind=kind, session_id=chat.session_id)
        return {each["name"]: each["description"] async for each in found}

    return names


async def _mode_names(chat: Conversation) -> dict[str, str]:
    return MODES


async def _component_names(chat: Conversation) -> dict[str, str]:
    return {
        each["name"]: each["description"]
        async for each in listed(chat.client, "extension.list", "components")
    }


def _reviewed(chat: Conversation) -> tuple[str, dict[str, Any]]:
    if chat.reviewed is None:
        raise InvalidRequest("Look at a version first, with /review NAME.")
    return title_of(chat.reviewed), {key: chat.reviewed[key] for key in ("kind", "name", "digest")}


@_command()
async def _help(chat: Conversation, _: str) -> None:
    """List the commands and keys."""
    _show(chat, ((f"{name} {each.argument}", each.summary) for name, each in COMMANDS.items()), "")
    chat.canvas.print(plain(KEYS, "dim"), gap=True)


@_command()
async def _new(chat: Conversation, _: str) -> None:
    """Start another session, in the same mode."""
    await chat.enter(await open_session(chat.client, chat.folder, mode=chat.mode))


@_command("[WORDS]")
async def _sessions(chat: Conversation, words: str) -> None:
    """List the latest sessions, or search them."""
    if words:
        matches = (await chat.client.call("session.search", query=words, limit=LISTED_SESSIONS))["matches"]
        found = [(each["session"], each["excerpt"]) for each in matches]
    else:
        latest = (await chat.client.call("session.list", limit=LISTED_SESSIONS))["sessions"]
        found = [(each, each["name"]) for each in latest]
    rows = (
        (each["session_id"], _local_time(each["updated_at"]), each["status"], text) for each, text in found
    )
    _show(chat, rows, "No session matches.")


def _local_time(timestamp: str) -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime("%d %b %H:%M")


@_command("NAME")
async def _rename(chat: Conversation, name: str) -> None:
    """Give this session a name."""
    await chat.client.call("session.rename", session_id=chat.session_id, name=name)


@_command("ID", _session_names)
async def _resume(chat: Conversation, given: str) -> None:
    """Go on in another session."""
    await chat.enter(await find_session(chat.client, given))


@_command("[PROVIDER:MODEL]", _model_names)
async def _model(chat: Conversation, model: str) -> None:
    """Show or change the model."""
    if model:
        providers = {each["name"]: each for each in (await chat.client.call("model.providers"))["providers"]}
        provider, _, name = model.partition(":")
        if provider not in providers or not name:
            raise InvalidRequest(f"Write provider:model. The providers are {', '.join(providers)}.")
        if not providers[provider]["configured"]:
            raise InvalidRequest(f"{provider} is not set up. Run: agentevolver onboard --provider {provider}")
        chat.model = model
    chat.canvas.print(plain(f"The next task uses {chat.next_model}."))


@_command("[NAME]", _capabilities("agent"))
async def _agent(chat: Conversation, name: str) -> None:
    """List the agents, or talk to another."""
    agents = await _capabilities("agent")(chat)
    if not name:
        return _show(chat, agents.items(), "There are no agents.")
    if name not in agents:
        raise NotFound(f"There is no agent named {name}. Choose from: {', '.join(agents)}.")
    chat.agent = name
    return chat.canvas.print(plain(f"The next task goes to {name}."))


@_command("[plan|ask|auto]", _mode_names)
async def _mode(chat: Conversation, mode: str) -> None:
    """Show or change how much the agent must ask."""
    if not mode:
        return _show(
            chat, ((name + " (now)" * (name == chat.mode), note) for name, note in MODES.items()), ""
        )
    if mode not in MODES:
        raise InvalidRequest(f"The modes are {', '.join(MODES)}.")
    await chat.client.call("session.mode.set", session_id=chat.session_id, mode=mode)
    return None


@_command("[NAME]", _capabilities("skill"))
async def _skills(chat: Conversation, name: str) -> None:
    """List the skills, or read one."""
    if name:
        skill = await chat.client.call("skill.get", name=name, session_id=chat.session_id)
        return chat.canvas.print(Prose(skill["body"]))
    skills = listed(chat.client, "skill.list", "skills", session_id=chat.session_id)
    rows = [(each["name"], each["source"], each["description"]) async for each in skills]
    return _show(chat, rows, "There are no skills.")


@_command("[SERVER]")
async def _mcp(chat: Conversation, name: str) -> None:
    """List the MCP servers, or reconnect one."""
    if name:
        await chat.client.call("mcp.reconnect", name=name)
    found = await chat.client.call("mcp.list", wait=bool(name))
    rows = (
        (each["name"], each["state"], each["error"] or plural(len(each["tools"]), "tool"))
        for each in found["servers"]
    )
    _show(chat, rows, f"No MCP server is listed in {found['path']}.")
    if found["problem"]:
        chat.canvas.print(plain(found["problem"], "yellow"))


@_command("[NAME [VERSION]]", _component_names)
async def _review(chat: Conversation, argument: str) -> None:
    """List what waits for review, or show a version's evidence and diff."""
    if not argument:
        entries = (await chat.client.call("extension.inbox"))["entries"]
        rows = ((title_of(each), f"needs {each['needs']}", each["description"]) for each in entries)
        return _show(chat, rows, "Nothing waits for review.")
    name, _, number = argument.partition(" ")
    component = await Component.find(chat.client, name)
    version = await component.version(number.strip() or None)
    return await _show_review(chat, component.key | {"digest": version["digest"]})


async def _show_review(chat: Conversation, version: dict[str, Any]) -> None:
    review = await chat.client.call("extension.review", version)
    chat.reviewed = review["verification"]
    chat.canvas.print(render_review(review))
    if review["summary"]["state"] != "live":
        forward = "/verify or " if review["stale"] else "" if review["obstacle"] else "/promote or "
        chat.canvas.print(plain(f"{forward}/reject REASON", "dim"), gap=True)


@_command()
async def _verify(chat: Conversation, _: str) -> None:
    """Run the gate again on the version just reviewed."""
    _, version = _reviewed(chat)
    await chat.client.call("extension.verify", version)
    await _show_review(chat, version)


@_command()
async def _promote(chat: Conversation, _: str) -> None:
    """Make the version just reviewed live."""
    title, version = _reviewed(chat)
    await chat.client.call("extension.promote", version)
    chat.canvas.print(plain(f"Promoted {title}. /rollback {version['name']} takes it back.", "green"))


@_command("REASON")
async def _reject(chat: Conversation, reason: str) -> None:
    """Turn down the version just reviewed."""
    title, version = _reviewed(chat)
    await chat.client.call("extension.reject", version, reason=reason)
    chat.canvas.print(plain(f"Rejected {title}."))


@_command("NAME", _component_names)
async def _rollback(chat: Conversation, name: str) -> None:
    """Take a component's live version back."""
    component = await Component.find(chat.client, name)
    now = await component.ask("rollback", expected_live=component.detail["live"])
    chat.canvas.print(
        plain(f"{name} is now {'at v' + str(now['live_version']) if now['live'] else 'withdrawn'}.")
    )


@_command()
async def _quit(chat: Conversation, _: str) -> None:
    """Leave. A running task goes on."""
    raise Leave
