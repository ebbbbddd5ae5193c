"""Turning a message into commands."""

import asyncio
import base64
import logging
import re
from dataclasses import replace
from typing import Any

from agentevolver.capability import (
    AgentEvolverError,
    Forbidden,
    InvalidRequest,
    NotFound,
    TooLarge,
    Unavailable,
)
from agentevolver.gateway import Gateway
from agentevolver.session import SCHEDULED

from .adapter import Channel
from .outbound import Outbound
from .tables import ChannelTables, PendingReply
from .types import MAX_INCOMING_BYTES, MB, Incoming, IncomingFile, Quote, owner_of
from .waiting import describe
from .wording import DECISIONS, ChatCommand, code_of, help_text, read_command

logger = logging.getLogger(__name__)

DOWNLOAD_TIMEOUT_S = 60
MAX_FILES = 20
MAX_TEXT_CHARS = 200_000
MAX_QUOTE_CHARS = 12_000
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class Inbound:
    def __init__(self, channel: Channel, gateway: Gateway, tables: ChannelTables, outbound: Outbound) -> None:
        self._channel = channel
        self._gateway = gateway
        self._config = gateway.runtime.config
        self._tables = tables
        self._outbound = outbound

    async def receive(self, message: Incoming) -> None:
        """Return once the message needs no repeating. `Unavailable` means that it does."""
        await self._judge(message)
        # One that was ignored moves the position too, or listing its sender later would have it answered.
        if message.position and (
            await self._tables.position(message.chat) or await self._tables.seen(message)
        ):
            await self._tables.advance(message.chat, message.position, group=message.group)

    async def _judge(self, message: Incoming) -> None:
        name, settings = self._channel.name, self._config.section(self._channel.Settings)
        if not settings.admits(message.sender):
            logger.info("Ignored %s, who is not in channels.%s.allow.", message.sender[:200], name)
            return
        if await self._tables.seen(message):
            return
        # Silence past the limit is what ends a loop with an auto-responder that does not say it is one.
        excess = await self._tables.count_last_hour(message.sender) - settings.messages_per_hour
        if excess > 0:
            logger.info("Ignored %s, who is past channels.%s.messages_per_hour.", message.sender, name)
            return
        try:
            if excess == 0:
                raise Forbidden(f"I take {settings.messages_per_hour} messages an hour. Write again later.")
            await self._handle(message, settings.agent)
        except Unavailable:
            raise
        except AgentEvolverError as refusal:
            await self._tables.record(message)
            self._send_notice(message, refusal.message)

    async def _handle(self, message: Incoming, agent: str | None) -> None:
        command = read_command(message.text)
        if command and command.verb == "new" and (command.comment or message.files):
            await self._submit(replace(message, text=command.comment), agent, afresh=True)
        elif command:
            await self._tables.record(message)  # First, since a repeated /stop could stop something else.
            await self._run_command(message, command)
        elif message.text.strip() or message.files or _quotation(message.quoted):
            await self._submit(message, agent)
        else:
            raise InvalidRequest(help_text(self._channel.command_prefix))

    async def _submit(self, message: Incoming, agent: str | None, *, afresh: bool = False) -> None:
        if len(message.text) > MAX_TEXT_CHARS:
            raise TooLarge(f"A message may have {MAX_TEXT_CHARS:,} characters. Send it as a file.")
        files = await _download(message)
        if afresh:  # Only now, so that a message which is refused ends nothing.
            await self._leave_session(message)
        session_id = await self._session(message)
        paths = [await self._upload(message, session_id, name, data) for name, data in files.items()]
        content = "\n".join([message.text.strip(), *(f"[Attached: {path}]" for path in paths)]).strip()
        for reply, request in [] if afresh else await self._requests(message):
            if content and request["kind"] == "question" and reply.sender == message.sender:
                await self._tables.record(message)
                await self._respond(message, request, "allow_once", content)
                return
        speaker = _UNPRINTABLE.sub(" ", f"{message.sender_name[:64]} ({message.sender[:128]})").strip()
        # If the server dies before the record, the service repeats the message and the key finds this task.
        submitted = await self._call(
            message,
            "task.submit",
            session_id=session_id,
            content=f"{content}\n\n{_quotation(message.quoted)}".strip(),
            agent=agent,
            sender=speaker if message.group else None,
            idempotency_key=self._tables.key(message),
        )
        await self._tables.record(message, submitted["task_id"])
        self._outbound.wake(message.chat)

    async def _run_command(self, message: Incoming, command: ChatCommand) -> None:
        if command.verb in DECISIONS:
            await self._decide(message, command)
        elif command.verb == "stop":
            if not await self._stop(message):
                self._send_notice(message, "Nothing is running.")
        elif command.verb == "new":
            await self._leave_session(message)
            self._send_notice(message, "This is a fresh conversation.")
        else:
            self._send_notice(message, help_text(self._channel.command_prefix))

    async def _decide(self, message: Incoming, command: ChatCommand) -> None:
        requests = await self._requests(message)
        for reply, request in requests:
            if code_of(request) == command.code:
                if reply.sender != message.sender:
                    raise Forbidden("Only the person who asked for this task can answer.")
                return await self._respond(message, request, DECISIONS[command.verb], command.comment)
        for request in await self._scheduled_requests(message):
            if code_of(request) == command.code:
                return await self._respond(message, request, DECISIONS[command.verb], command.comment)
        if requests and not command.code:
            example = f"{self._channel.command_prefix}{command.verb}_{code_of(requests[0][1])}"
            raise InvalidRequest(f"Give the request's code too, as in {example}.")
        raise NotFound("No such request is waiting.")

    async def _respond(self, message: Incoming, request: dict[str, Any], decision: str, comment: str) -> None:
        answer = {"approval_id": request["approval_id"], "decision": decision, "comment": comment}
        await self._call(message, "approval.respond", **answer)

    async def _requests(self, message: Incoming) -> list[tuple[PendingReply, dict[str, Any]]]:
        """Return the unanswered requests that this chat has been shown, each with its task."""
        return [
            (reply, each["request"])
            for reply in await self._tables.pending_replies(message.chat)
            if reply.seq_no
            for each in (await self._call(message, "approval.list", session_id=reply.session_id))["approvals"]
            if each["task_id"] == reply.task_id and each["seq_no"] <= reply.seq_no
        ]

    async def _scheduled_requests(self, message: Incoming) -> list[dict[str, Any]]:
        """Return what the runs of this user's schedules wait for. In a group, anyone listed may answer."""
        return [
            each["request"]
            for each in (await self._call(message, "approval.list"))["approvals"]
            if (await self._call(message, "session.get", session_id=each["session_id"]))["source"]
            == SCHEDULED
        ]

    async def _stop(self, message: Incoming) -> bool:
        """Cancel the chat's tasks. The last go first, so that none gets to start."""
        replies = reversed(await self._tables.pending_replies(message.chat))
        outcomes = [await self._call(message, "task.cancel", task_id=each.task_id) for each in replies]
        return any(outcome["cancelled"] for outcome in outcomes)

    async def _leave_session(self, message: Incoming) -> None:
        await self._stop(message)
        await self._tables.detach(message.chat)

    async def _session(self, message: Incoming) -> str:
        if (session_id := await self._tables.session(message.chat)) is None:
            key = self._tables.key(message)
            created = await self._call(
                message, "session.create", source=self._channel.name, idempotency_key=key
            )
            await self._tables.attach(message.chat, session_id := created["session_id"])
        return session_id

    async def _upload(self, message: Incoming, session_id: str, name: str, data: bytes) -> str:
        # A folder for each message, since every photo is called photo.jpg.
        path = f"uploads/{self._tables.key(message)[:6]}/{name}"
        encoded = base64.b64encode(data).decode()
        await self._call(message, "workspace.upload", session_id=session_id, path=path, data=encoded)
        return path

    async def _call(self, message: Incoming, method: str, **params: Any) -> dict[str, Any]:
        return await self._gateway.call(owner_of(message, self._channel.name), method, params)

    def _send_notice(self, message: Incoming, text: str) -> None:
        self._outbound.send_notice(message.reply_to or message.chat, text)


def _quotation(quote: Quote | None) -> str:
    """Every line is marked, so that none can pass for the sender's own."""
    if quote is None or not (text := quote.text.strip()):
        return ""
    lines = text[:MAX_QUOTE_CHARS].splitlines() + ["[The rest is left out.]"] * (len(text) > MAX_QUOTE_CHARS)
    author = _UNPRINTABLE.sub(" ", " ".join(quote.author[:64].split())) or "another message"
    return "\n> ".join([f"[Quoted from {author}]", *lines])


async def _download(message: Incoming) -> dict[str, bytes]:
    """Return the files by names that are safe and distinct, or refuse the whole message."""
    too_large = TooLarge(f"A message may bring {MAX_FILES} files, of {MAX_INCOMING_BYTES // MB} MB in all.")
    if len(message.files) > MAX_FILES or sum(file.size_bytes for file in message.files) > MAX_INCOMING_BYTES:
        raise too_large
    files: dict[str, bytes] = {}
    for file in message.files:
        name, data = await _read(file)
        while name in files:
            name = f"{len(files)}-{name}"
        files[name] = data
        if sum(map(len, files.values())) > MAX_INCOMING_BYTES:
            raise too_large
    return files


def _safe_name(name: str) -> str:
    return _UNPRINTABLE.sub("", re.split(r"[/\\]", name)[-1])[-50:].strip(". ") or "file"


async def _read(file: IncomingFile) -> tuple[str, bytes]:
    name = _safe_name(file.name)
    try:
        async with asyncio.timeout(DOWNLOAD_TIMEOUT_S):
            read = await file.read()
        return (_safe_name(read[0]), read[1]) if isinstance(read, tuple) else (name, read)
    except TooLarge:
        raise
    except Exception as error:
        # Retrying would hold up every other chat, and the sender is there to ask.
        raise NotFound(f"I could not fetch `{name}`, so send the message again. {describe(error)}") from None
