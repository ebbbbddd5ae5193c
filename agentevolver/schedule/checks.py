"""Whether a definition makes sense, and its owner may do what it says."""

import asyncio
import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from agentevolver.agent import DEFAULT_AGENT, Agents
from agentevolver.broker import NetworkSettings, checked_hosts, is_allowed
from agentevolver.capability import AgentEvolverError, Contexts, Forbidden, InvalidRequest, TooLarge, User
from agentevolver.channel import Sender
from agentevolver.config import Config, count_masks
from agentevolver.model import ModelError, provider_of
from agentevolver.session import SCHEDULED, WORKSPACES, Sessions
from agentevolver.store import now_ms
from agentevolver.tool import Handle, Tools

from .times import local_time, next_time, parse_time, zone
from .types import MAX_CONTENT_CHARS, TIMING, Definition, Delivery, ScheduleSettings

MIN_USER_EVERY_S = 60
_WORK = ("tool", "arguments", "body_argument", "agent", "content", "webhook")
_PLACE = ("workspace", "workspace_name", "session_id")


@dataclass
class Checks:
    config: Config
    sessions: Sessions
    contexts: Contexts
    tools: Tools
    agents: Agents
    sender: Sender

    async def checked(
        self, definition: Definition, owner: User, before: Definition | None = None, *, own_chat: bool = False
    ) -> Definition:
        """Return a definition as it is to be stored. What is the same as `before` is not looked at again.

        `own_chat` vouches that it delivers to the chat in which its owner asked for it.
        """

        def differs(*names: str) -> bool:
            return before is None or any(getattr(definition, each) != getattr(before, each) for each in names)

        if definition.session_id and differs("session_id"):
            await self.contexts.check_access(owner, definition.session_id)
        _check_shape(definition)
        changes: dict[str, object] = {"allow_hosts": checked_hosts(definition.allow_hosts)}
        if differs(*TIMING, "timezone"):
            changes |= _checked_timing(definition, owner)
        if definition.model and differs("model"):
            _check_model(definition.model)
        if differs(*_PLACE):
            changes |= await self._checked_place(definition, owner)
        if differs(*_WORK):
            changes |= await self._checked_work(definition.model_copy(update=changes), owner)
        if definition.delivery and differs("delivery", *_PLACE):
            self._check_files(definition.delivery, definition.model_copy(update=changes), owner)
        if definition.delivery and not own_chat:
            earlier = before.delivery.target if before and before.delivery else None
            if definition.delivery.target != earlier:
                await self._check_delivery(definition.delivery, owner)
        return definition.model_copy(update=changes)

    def folder(self, definition: Definition, owner: User, own: str) -> Path:
        """Return where a schedule works, as its owner may today. `own` is its folder in the home."""
        named = self.sessions.usable(owner, definition.workspace, definition.workspace_name)
        return named or self.config.home / WORKSPACES / own

    def require_listed(self, delivery: Delivery, owner: User) -> None:
        allowed = self.config.section(ScheduleSettings).deliver_to.get(owner.name, ())
        if not (owner.is_operator or any(fnmatchcase(delivery.target, glob) for glob in allowed)):
            raise Forbidden(
                f"{owner.name} may not deliver to {delivery.target}. "
                "An operator can allow it under schedules.deliver_to."
            )

    def private_hosts(self, url: str, owner: User) -> tuple[str, ...]:
        """Return the private addresses that a delivery may go to. An operator may name any."""
        named = (urlsplit(url).hostname or "",) if owner.is_operator else ()
        return (*named, *self.config.section(NetworkSettings).allow_private)

    async def _checked_place(self, definition: Definition, owner: User) -> dict[str, object]:
        if definition.session_id is None:
            folder = await asyncio.to_thread(self.folder, definition, owner, "")
            return {"workspace": str(folder)} if definition.workspace else {}
        session = await self.sessions.get(definition.session_id, owner)
        if session.owns_workspace:
            return {}
        if session.borrowed:
            raise InvalidRequest("That session is itself a schedule's run, and has no folder of its own.")
        if owner.is_operator:
            return {"session_id": None, "workspace": str(session.workspace)}
        for name in self.sessions.offered(owner):
            with suppress(AgentEvolverError):
                if self.sessions.usable(owner, None, name) == session.workspace:
                    return {"session_id": None, "workspace_name": name}
        raise Forbidden(f"That session's folder is no longer offered to {owner.name}.")

    async def _checked_work(self, definition: Definition, owner: User) -> dict[str, object]:
        folder = self.folder(definition, owner, definition.session_id or "none")
        ctx = replace(await self.contexts.for_reading(owner), workspace=folder, source=SCHEDULED)
        if definition.tool is None:
            await self.agents.get(definition.agent or DEFAULT_AGENT, ctx)
            return {"content": self.config.redactor.redact(definition.content or "")}
        if count_masks(self.config.redactor.redact_data(definition.arguments)):
            raise InvalidRequest("The arguments hold one of the server's secrets, which no run is given.")
        return {"body_argument": _body_argument(definition, await self.tools.get(definition.tool, ctx))}

    def _check_files(self, delivery: Delivery, definition: Definition, owner: User) -> None:
        """Refuse a file that no run could send. One that does not exist yet may be the run's to write."""
        for path in delivery.files:
            folder = self.folder(definition, owner, definition.session_id or "none")
            if not Path(os.path.normpath(folder / path)).is_relative_to(folder):
                raise InvalidRequest(
                    f"{path} is outside the schedule's folder, so it cannot be delivered. "
                    "Give a path that is relative to that folder."
                )

    async def _check_delivery(self, delivery: Delivery, owner: User) -> None:
        if delivery.url is None:
            self.require_listed(delivery, owner)
            await self.sender.check(delivery.channel or "", delivery.chat or "")
            return
        host = None
        with suppress(ValueError):
            parts = urlsplit(delivery.url)
            host = parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
        if not host or "@" in parts.netloc or count_masks(delivery.url):
            raise InvalidRequest("delivery.url: give a whole http or https address, without a password.")
        with suppress(ValueError):  # A name is judged at each delivery, by its address then.
            if not is_allowed(host, host, self.private_hosts(delivery.url, owner)):
                raise Forbidden(private_address(host))


def private_address(host: str) -> str:
    return f"{host} is a private address. An operator can list it under network.allow_private."


def _check_shape(definition: Definition) -> None:
    def given(*names: str) -> int:
        return sum(bool(getattr(definition, name)) for name in names)

    if given(*TIMING) != 1:
        raise InvalidRequest("Say when it runs with exactly one of `cron`, `every_s`, `at` and `webhook`.")
    if given("content", "tool") != 1:
        raise InvalidRequest("Say what it does with either `content`, for an agent, or `tool`.")
    if given(*_PLACE) > 1:
        raise InvalidRequest("Give only one of `workspace`, `workspace_name` and `session_id`.")
    if definition.content and given("arguments", "repair", "body_argument"):
        raise InvalidRequest("`arguments`, `repair` and `body_argument` go with `tool`.")
    if definition.tool and definition.agent:
        raise InvalidRequest("`agent` goes with `content`.")
    if definition.body_argument and not definition.webhook:
        raise InvalidRequest("`body_argument` goes with `webhook`.")
    if len(json.dumps(definition.arguments, ensure_ascii=False)) > MAX_CONTENT_CHARS:
        raise TooLarge(f"The arguments may have {MAX_CONTENT_CHARS:,} characters. Put the rest in a file.")


def _check_model(model: str) -> None:
    try:
        provider_of(model)
    except ModelError as error:
        raise InvalidRequest(error.message) from None


def _checked_timing(definition: Definition, owner: User) -> dict[str, object]:
    zone(definition.timezone)
    if definition.every_s and definition.every_s < MIN_USER_EVERY_S and not owner.is_operator:
        raise InvalidRequest(
            f"`every_s` must be at least {MIN_USER_EVERY_S} seconds, except for an operator."
        )
    if not definition.webhook and next_time(definition, now_ms(), now_ms()) is None:
        raise InvalidRequest("That time has passed." if definition.at else "That cron is never due.")
    if definition.at:
        moment = local_time(parse_time(definition.at, definition.timezone), definition.timezone)
        return {"at": moment.isoformat()}
    return {}


def _body_argument(definition: Definition, tool: Handle) -> str | None:
    """Return the argument that gets a webhook's body, once the names of them all fit the tool."""
    known, body = tool.parameters.get("properties", {}), definition.body_argument
    if definition.webhook and body is None and "body" in known.keys() - definition.arguments.keys():
        body = "body"
    names = {*definition.arguments, *([body] if body else [])}
    takes = f"{tool.name} takes {', '.join(known) or 'no arguments'}."
    if missing := [name for name in tool.parameters.get("required", ()) if name not in names]:
        raise InvalidRequest(f"The arguments lack {', '.join(missing)}. {takes}")
    if not tool.parameters.get("additionalProperties") and (unknown := names - known.keys()):
        raise InvalidRequest(f"There is no argument {', '.join(sorted(unknown))[:200]}. {takes}")
    return body
