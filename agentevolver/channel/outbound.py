"""Sending what a task asks, sends and answers from the log to its chat."""

import asyncio
import base64
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

from agentevolver.agent import CUT_SHORT_NOTICE
from agentevolver.capability import Forbidden, InvalidRequest, NotFound
from agentevolver.client import Client
from agentevolver.gateway import Gateway
from agentevolver.protocol import Envelope
from agentevolver.workspace import EnvSecrets

from .adapter import Channel, is_refusal
from .splitting import split
from .tables import ChannelTables, PendingReply
from .types import MB, SEND_FILE, is_group
from .waiting import Backoff, describe, stop
from .wording import request_text

logger = logging.getLogger(__name__)

Part = Callable[[], Awaitable[None]]
"""Sends one message or file."""

MAX_PARTS = 10
"""A longer text goes as a file, where the channel takes files."""
MAX_NOTICES = 100
SEND_TIMEOUT_S = 180
GIVE_UP_S = 24 * 60 * 60
_ENDINGS = {"task.completed": "{text}", "task.failed": "That failed. {error}", "task.cancelled": "Stopped."}


class Outbound:
    """Each chat gets its replies in order, and none waits for another's."""

    def __init__(self, channel: Channel, gateway: Gateway, tables: ChannelTables) -> None:
        self._channel = channel
        self._gateway = gateway
        self._tables = tables
        self._redact = gateway.runtime.config.redactor.redact
        self._deliveries: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()
        self._notices: set[asyncio.Task[None]] = set()

    def wake(self, chat: str) -> None:
        """Deliver this chat's pending replies."""
        self._woken.add(chat)
        if chat not in self._deliveries:
            self._deliveries[chat] = asyncio.create_task(self._serve(chat))

    def send_notice(self, to: str, text: str) -> None:
        """Send a line of our own, ahead of the pending replies. A restart may lose it."""
        if len(self._notices) < MAX_NOTICES:
            notice = asyncio.create_task(
                self._send_with_retries(to, partial(self._channel.send, to, self._one_message(text)))
            )
            self._notices.add(notice)
            notice.add_done_callback(self._notices.discard)

    async def close(self) -> None:
        await stop(*self._deliveries.values(), *self._notices)

    async def _serve(self, chat: str) -> None:
        backoff = Backoff(f"A reply on {self._channel.name}", self._redact)
        while chat in self._woken:
            self._woken.remove(chat)
            try:
                for reply in await self._tables.pending_replies(chat):
                    with suppress(NotFound):  # Its session was deleted.
                        await self._follow(reply)
                    await self._tables.remove_reply(reply.task_id)
            except Exception as error:
                self._woken.add(chat)
                await backoff.after(error)
        del self._deliveries[chat]

    async def _follow(self, reply: PendingReply) -> None:
        asked: set[str] = set()
        typing = asyncio.create_task(self._show_typing(reply.reply_to, asked))
        try:
            async with (
                self._gateway.client(reply.owner) as client,
                client.subscribe(reply.session_id, max(reply.submitted_seq, reply.seq_no - 1)) as events,
            ):
                async for event in events:
                    if event.task_id != reply.task_id:
                        continue
                    if event.type in _ENDINGS and event.branch is None:
                        typing.cancel()
                        text = _ENDINGS[event.type].format_map(ending := await client.payload(event))
                        if ending.get("cut_short"):  # First, since a long answer goes on in a file.
                            text = f"({CUT_SHORT_NOTICE})\n\n{text}"
                        return await self._deliver(
                            reply, event, text_parts(self._channel, reply.reply_to, text)
                        )
                    if event.type == "approval.requested":
                        asked.add(event.payload["approval_id"])
                        await self._deliver(reply, event, await self._request(client, reply, event))
                    elif event.type == "approval.resolved":
                        asked.discard(event.payload["approval_id"])
                    elif _sends_a_file(event):
                        await self._deliver(reply, event, await self._file(client, reply, event))
        finally:
            await stop(typing)

    async def _deliver(self, reply: PendingReply, event: Envelope, parts: list[Part]) -> None:
        for index in range(reply.parts if event.seq_no == reply.seq_no else 0, len(parts)):
            if index == 0:
                await self._tables.record_progress(reply.task_id, event.seq_no, 0)
            await self._send_with_retries(reply.reply_to, parts[index])
            await self._tables.record_progress(reply.task_id, event.seq_no, index + 1)

    async def _request(self, client: Client, reply: PendingReply, event: Envelope) -> list[Part]:
        waiting = (await client.call("approval.list", session_id=reply.session_id))["approvals"]
        if not any(each["seq_no"] == event.seq_no for each in waiting):
            return []
        text = request_text(await client.payload(event), self._channel.command_prefix)
        if is_group(reply.owner) and not event.payload["operator_only"]:
            text += "\n\nMention me when you answer."
        pieces = split(text, self._channel.max_length, self._channel.measure)
        return [partial(self._channel.send, reply.reply_to, piece) for piece in pieces]

    async def _file(self, client: Client, reply: PendingReply, event: Envelope) -> list[Part]:
        path, limit = event.payload["data"]["path"], self._channel.max_file_bytes
        name, data, offset = PurePosixPath(path).name, bytearray(), 0
        try:
            while offset is not None:
                chunk = await client.call(
                    "workspace.download", session_id=reply.session_id, path=path, offset=offset
                )
                if chunk["size_bytes"] > limit:
                    raise InvalidRequest(f"The limit here is {limit // MB} MB.")
                data += base64.b64decode(chunk["data"])
                offset = chunk["next_offset"]
            session = await client.call("session.get", session_id=reply.session_id)
            redactor = await self._gateway.runtime.require(EnvSecrets).redactor(Path(session["workspace"]))
            if await asyncio.to_thread(redactor.finds_secret_in, bytes(data)):
                raise Forbidden("It holds a secret.")
        except (NotFound, Forbidden, InvalidRequest) as error:
            return text_parts(self._channel, reply.reply_to, f"I could not send `{name}`. {error.message}")
        return [partial(self._channel.send_file, reply.reply_to, name, bytes(data))]

    async def _send_with_retries(self, to: str, part: Part) -> None:
        """Send it, through outages and rate limits. If the service will not have it, say so in the chat."""
        backoff = Backoff(f"A message on {self._channel.name}", self._redact)
        deadline = time.monotonic() + GIVE_UP_S
        while True:
            try:
                async with asyncio.timeout(SEND_TIMEOUT_S):
                    await part()
                return
            except Exception as error:
                refused = is_refusal(error)
                if refused or time.monotonic() > deadline:
                    reason = self._redact(str(error) if refused else describe(error))
                    break
                await backoff.after(error)
        logger.warning("A message on %s was not delivered. %s", self._channel.name, reason)
        with suppress(Exception):
            async with asyncio.timeout(SEND_TIMEOUT_S):
                await self._channel.send(
                    to, self._one_message(f"Part of my reply was not delivered: {reason}")
                )

    async def _show_typing(self, to: str, asked: set[str]) -> None:
        while every_s := self._channel.typing_every_s:
            if not asked:
                with suppress(Exception):  # It is a courtesy, and the reply will report a real outage.
                    await self._channel.typing(to)
            await asyncio.sleep(every_s)

    def _one_message(self, text: str) -> str:
        return split(self._redact(text), self._channel.max_length, self._channel.measure)[0]


def text_parts(channel: Channel, to: str, text: str) -> list[Part]:
    pieces = split(text, channel.max_length, channel.measure) or ["Done."]
    if len(pieces) > MAX_PARTS and len(data := text.encode()) <= channel.max_file_bytes:
        return [partial(channel.send, to, pieces[0]), partial(channel.send_file, to, "answer.md", data)]
    return [partial(channel.send, to, piece) for piece in pieces]


def _sends_a_file(event: Envelope) -> bool:
    return event.type == "tool.completed" and event.payload["name"] == SEND_FILE and event.payload["success"]
