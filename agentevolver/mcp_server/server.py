"""All that an MCP host can do, in the gateway's commands.

The client here is usually an operator's, and the host is only an author. So the host never picks a
command or its parameters: it names a tool, and that name must be on the list.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import get_args
from urllib.parse import quote, urlsplit

from agentevolver.approval import WaitingApprovals
from agentevolver.capability import Forbidden, InvalidRequest, Kind, NotFound, RateLimited
from agentevolver.client import Address, Client
from agentevolver.config import find_home
from agentevolver.extension import EvolvedToolEntry, EvolvedToolPage, VersionSource
from agentevolver.session import SessionInfo, recent_cursor
from agentevolver.terminal import ask, pages, target
from agentevolver.tool import ToolAnswer, ToolAnswers, ToolInfo

from .bulk import MAP_TOOL, batch_answer
from .types import MAP, PROPOSE, READ, Answer, Json

APPROVAL_CHECK_S = 1
POLL_S = 5
"""A `user` token cannot follow the runtime's stream, so for one the list is read this often."""
MAX_OPEN_CALLS = 64

# The gate cannot read a host's conversation as it reads an agent's task, so the host passes the request.
_REQUEST = {
    "type": "string",
    "description": "What the user asked for, in their words, with every rule and example that they gave. "
    "Independent checks are written from this, without your code.",
}
_READ_TOOL = ToolInfo(
    name=READ,
    description="Read the source of a live component, or of your own draft, before you revise it.",
    parameters={
        "type": "object",
        "properties": {"name": {"type": "string"}, "kind": {"enum": get_args(Kind), "default": "tool"}},
        "required": ["name"],
    },
    mutates=False,
    source="builtin",
    version=None,
    digest=None,
)


class Library:
    """The evolved tools as one host sees them. Its session, and so its drafts, last as long as it does."""

    def __init__(self, client: Client, folder: str | None) -> None:
        self._client = client
        self._folder = folder
        self._session_id: str | None = None
        self._opening = asyncio.Lock()
        self._calls: dict[str, asyncio.Task[Json]] = {}

    async def tools(self) -> list[ToolInfo | EvolvedToolEntry]:
        """Return the two tools of an author and the bulk call, then the evolved ones."""
        proposer = await ask(self._client, ToolInfo, "tool.get", name=PROPOSE)
        properties = proposer.parameters["properties"] | {"request": _REQUEST}
        proposer = proposer.model_copy(
            update={"parameters": proposer.parameters | {"properties": properties}}
        )
        return [proposer, _READ_TOOL, MAP_TOOL, *(await self.evolved()).values()]

    async def evolved(self) -> dict[str, EvolvedToolEntry]:
        await self._forget_a_deleted_session()
        found = pages(self._client, EvolvedToolPage, "extension.tools", session_id=self._session_id)
        return {
            tool.name: tool async for page in found for tool in page.tools if tool.name not in (READ, MAP)
        }

    async def changes(self) -> AsyncIterator[None]:
        """Yield at the start, and then whenever someone else may have changed the list."""
        try:
            cursor = await recent_cursor(self._client, None)
        except Forbidden:
            while True:
                yield
                await asyncio.sleep(POLL_S)
        yield
        async with self._client.subscribe(None, cursor) as events:
            async for event in events:
                if event.type.startswith("extension."):
                    yield

    async def call(self, name: str, arguments: Json) -> Answer:
        if name == READ:
            return await self._read(arguments.get("kind", "tool"), arguments.get("name"))
        if name == MAP:
            return await self._map(arguments.get("name"), arguments.get("calls"))
        if name not in {PROPOSE, *await self.evolved()}:
            raise NotFound(f"There is no tool named {name!r}. It may have been rolled back: list them again.")
        if name == PROPOSE and "request" in arguments:
            arguments = dict(arguments)
            arguments["reason"] = arguments.pop("request") or arguments.get("reason")
        result = ToolAnswer.model_validate(await self._run("tool.call", name, arguments=arguments))
        data = result.data
        text = result.message or json.dumps(data, ensure_ascii=False)
        if name == PROPOSE and isinstance(data, dict) and "digest" in data:
            link = _link("review", data["kind"], data["name"], data["digest"])
            text, data = f"{text}\nAn operator reviews it at {link}", data | {"review_url": link}
        if result.truncated:
            text += "\nThe result was too large, and was cut. Ask for less."
        return Answer(result.success, text, data)

    async def close(self) -> None:
        for call in self._calls.values():
            call.cancel()
        await asyncio.gather(*self._calls.values(), return_exceptions=True)

    async def _read(self, kind: object, name: object) -> Answer:
        if not isinstance(name, str):
            raise InvalidRequest("Give the component's `name`.")
        tool = (await self.evolved()).get(name) if kind == "tool" else None
        digest = tool.digest if tool else None
        source = await ask(
            self._client, VersionSource, "extension.source", kind=kind, name=name, digest=digest
        )
        files = (f"--- {path} (version {source.version})\n{text}" for path, text in source.files.items())
        return Answer(True, "\n".join(files), dict(source))

    async def _map(self, name: object, calls: object) -> Answer:
        if not isinstance(name, str) or name not in await self.evolved():
            raise NotFound("`name` must be one of this server's evolved tools. List them again.")
        return batch_answer(ToolAnswers.model_validate(await self._run("tool.map", name, calls=calls)))

    async def _run(self, method: str, name: str, **given: object) -> Json:
        """Call a tool. If that needs an approval, say so at once and keep the call for the host's retry."""
        session_id = await self._session()
        key = json.dumps([name, given], sort_keys=True)
        if (call := self._calls.pop(key, None)) is None:
            if len(self._calls) >= MAX_OPEN_CALLS:
                raise RateLimited(f"{MAX_OPEN_CALLS} calls that needed approval have not been collected.")
            call = asyncio.create_task(self._client.call(method, given, name=name, session_id=session_id))
        try:
            while not (await asyncio.wait([call], timeout=APPROVAL_CHECK_S))[0]:
                waiting = await ask(self._client, WaitingApprovals, "approval.list", session_id=session_id)
                if any(
                    (each.request.kind, each.request.name) == ("tool", name) for each in waiting.approvals
                ):
                    self._calls[key] = call
                    raise Forbidden(
                        f"This call waits for a person's approval at {_link('chat', session_id)}. It runs "
                        "once they give it. Repeat it with the same arguments then, to collect its result."
                    )
            return call.result()
        finally:
            if self._calls.get(key) is not call:
                call.cancel()

    async def _forget_a_deleted_session(self) -> None:
        """If someone has deleted the host's session, the next call opens another. Its drafts are lost."""
        async with self._opening:
            try:
                if self._session_id is not None:
                    await self._client.call("session.get", session_id=self._session_id)
            except NotFound:
                self._session_id = None

    async def _session(self) -> str:
        # On first use, since hosts start their servers far more often than they call them.
        async with self._opening:
            if self._session_id is None:
                params = {"name": "MCP host", "source": "mcp", "workspace": self._folder}
                session = await ask(self._client, SessionInfo, "session.create", **params)
                self._session_id = session.session_id
            return self._session_id


def _link(*path: str) -> str:
    """Return a page of the dashboard. It never holds a token, which would make the host an operator."""
    address = None if target.url else Address.find(find_home(target.home))
    parts = urlsplit(address.url if address else target.url or "")
    scheme = {"ws": "http", "wss": "https"}.get(parts.scheme, parts.scheme)
    root = parts.netloc.rpartition("@")[2] + parts.path.rstrip("/").removesuffix("/ws")
    return "/".join([f"{scheme}://{root}", *map(quote, path)])
