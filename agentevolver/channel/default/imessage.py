"""iMessage, through the JSON-RPC of the `imsg` program, on a Mac that is signed in to Messages."""

import asyncio
import logging
import os
import re
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from pydantic import Field

from agentevolver.capability import Unavailable
from agentevolver.workspace import WritableFolders

from ..adapter import Channel, read_or_skip
from ..history import MAX_AGE_S
from ..json_rpc import MAX_LINE_BYTES, JsonRpc
from ..markup import plain_text
from ..types import MAX_INCOMING_BYTES, MB, ChannelSettings, Incoming, IncomingFile, Quote

logger = logging.getLogger(__name__)

EXIT_WAIT_S = 10
MAY_HAVE_BEEN_SENT, INVALID_PARAMS = -32001, -32602
_INHERITED = ("HOME", "LANG", "TMPDIR", "USER")
_PERSON = re.compile(r"\+[0-9]{5,15}|[^\s@;]+@[^\s@;]+")
_GROUP = re.compile(r"\w+;\+;\S+")


class IMessageSettings(ChannelSettings):
    program: str = Field("imsg", min_length=1, description="The imsg program, by its name or its full path.")
    mention: str = Field("@agent", min_length=1, description="The word that calls the agent in a group.")


class IMessageChannel(Channel):
    name: str = "imessage"
    description: str = (
        "On a Mac, sign in to Messages with an Apple ID for the agent, and install imsg. Give whatever "
        "starts the server Full Disk Access, and let it control Messages. List people by phone number, as "
        "in +15550100, or by Apple ID."
    )

    Settings = IMessageSettings
    max_file_bytes = 100 * MB

    @asynccontextmanager
    async def connect(self, settings: IMessageSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        self._settings = settings
        self._sending = asyncio.Lock()  # Messages is scripted, and takes one message at a time.
        async with self._imsg() as imsg:
            await _database(imsg)
        yield

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        tables = self._history.tables
        async with self._imsg() as imsg:
            database = await _database(imsg)
            oldest = datetime.now(UTC) - timedelta(seconds=MAX_AGE_S)
            await imsg.call(
                "watch.subscribe",
                since_rowid=await tables.position(database),  # From 0, it starts with the next message.
                start=f"{oldest:%Y-%m-%dT%H:%M:%SZ}",
                attachments=True,
            )
            while True:
                method, params = await imsg.notification()
                if method != "message":  # Such as an overflow. The next subscription misses nothing.
                    raise ConnectionError(f"imsg ended the subscription with {method}")
                message = params["message"]
                incoming = read_or_skip(self.name, self._read, message)
                if incoming and await _came_by_imessage(imsg, message):
                    yield incoming
                await tables.advance(database, message["id"])

    def address(self, chat: str, subject: str) -> str:
        if not (_PERSON.fullmatch(chat) or _GROUP.fullmatch(chat)):
            raise ValueError(f"{chat!r} is not a number such as +15550100, an Apple ID or a group's GUID.")
        return chat

    async def send(self, to: str, text: str) -> None:
        await self._send(to, text=plain_text(text)[0])

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder).resolve() / Path(name).name  # imsg refuses a path with a link in it.
            await asyncio.to_thread(path.write_bytes, data)
            await self._send(to, file=str(path))

    async def _send(self, to: str, **content: str) -> None:
        place = {"chat_guid": to} if _GROUP.fullmatch(to) else {"to": to, "service": "imessage"}
        # A process for each, since one that is unsure of a message refuses to send any more.
        async with self._sending, self._imsg() as imsg:
            await imsg.call("send", **place, **content)

    def _read(self, message: dict[str, Any]) -> Incoming | None:
        if message["is_from_me"] or message.get("is_reaction") or not message["sender"]:
            return None
        text, group = message["text"].replace("\ufffc", ""), message["is_group"]  # That marks a file's place.
        if group:
            text, mentions = re.subn(rf"(?i)(?<!\w){re.escape(self._settings.mention)}(?!\w)", "", text)
            if not mentions:
                return None
        files = [
            IncomingFile(
                each["transfer_name"] or each["filename"],
                each["total_bytes"],
                partial(asyncio.to_thread, _read_file, each["original_path"]),
            )
            for each in message["attachments"]
            if not each["filename"].endswith(".pluginPayloadAttachment")  # A link's preview.
        ]
        if not (message["text"] or files):
            return None
        # Messages also records a message as a reply to the one before it. Only a thread shows a real one.
        earlier = message if message.get("thread_originator_guid") else {}
        return Incoming(
            id=message["guid"],
            chat=message["chat_guid"] if group else message["sender"],
            sender=message["sender"],
            sender_name=message.get("sender_name", ""),
            group=group,
            text=text,
            files=files,
            quoted=Quote(earlier.get("reply_to_sender", ""), earlier.get("reply_to_text", "")),
        )

    @asynccontextmanager
    async def _imsg(self) -> AsyncIterator[JsonRpc]:
        program = await asyncio.to_thread(self._program)
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        process = await asyncio.create_subprocess_exec(
            *(program, "rpc"),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            cwd="/",
            env=environment | {"PATH": os.defpath},
            limit=MAX_LINE_BYTES,
        )
        assert process.stdin and process.stdout
        try:
            yield JsonRpc(process.stdout, process.stdin, _translated)
        finally:
            process.stdin.close()  # It finishes what it has begun, and exits.
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(process.communicate(), EXIT_WAIT_S)
            finally:
                if process.returncode is None:
                    process.kill()
                    await process.wait()

    def _program(self) -> str:
        """It runs outside the sandbox, so it must be a file that no agent could have written."""
        folder, name = os.path.split(os.path.expanduser(self._settings.program))
        if not (found := WritableFolders(self._config.home).which(name, folder or None)):
            raise Unavailable(
                f"There is no program {self._settings.program}, outside the folders that agents write to. "
                "Install imsg, or give its full path as channels.imessage.program."
            )
        return found


async def _database(imsg: JsonRpc) -> str:
    """Return a name for the database of Messages. It changes if the file, and so its numbering, does."""
    database = (await imsg.call("status"))["database"]
    if not database["ready"]:
        raise Unavailable(
            f"imsg cannot read Messages, for which it needs Full Disk Access. {database.get('error', '')}"
        )
    return f"{database['path']}/{(await asyncio.to_thread(os.stat, database['path'])).st_ino}"


async def _came_by_imessage(imsg: JsonRpc, message: dict[str, Any]) -> bool:
    """Messages also holds SMS, whose sender anyone can choose. Only this method gives a message's service."""
    service = (await imsg.call("message.send_status", guid=message["guid"])).get("service")
    if service != "iMessage":
        logger.info("Ignored a message from %s, which came by %s.", message["sender"][:200], service)
    return bool(service == "iMessage")


def _read_file(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(MAX_INCOMING_BYTES + 1)


def _translated(error: dict[str, Any]) -> Exception:
    data = error.get("data") or ""
    reason = f"{error['message']}: {data.get('detail', '') if isinstance(data, dict) else data}".rstrip(": ")
    # imsg asks that a message which may have gone is not sent again.
    return (ValueError if error["code"] in (MAY_HAVE_BEEN_SENT, INVALID_PARAMS) else ConnectionError)(reason)
