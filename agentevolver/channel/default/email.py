"""Email, by polling over IMAP and sending over SMTP, on aioimaplib and aiosmtplib. Both need TLS."""

import asyncio
import logging
import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from email.message import EmailMessage
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from ..adapter import Channel
from ..email_format import MAX_EMAIL_BYTES, compose_reply, new_thread, parse_email
from ..types import MB, ChannelSettings, Incoming
from ..waiting import describe, unless_ended

logger = logging.getLogger(__name__)

TIMEOUT_S = 60
IMPLICIT_TLS_PORT = 465

Ask = Callable[[Awaitable[Any]], Awaitable[list[bytes | bytearray]]]


class EmailSettings(ChannelSettings):
    messages_per_hour: int = Field(30, gt=0, description="Past this many, a sender is ignored.")
    address: str = Field("", description="The agent's own address.")
    username: str = Field("", description="For both servers. Default: the address.")
    imap_host: str = Field("", description="The server that mail is read from.")
    imap_port: int = Field(993, ge=1, le=65535, description="It must speak TLS from the start.")
    smtp_host: str = Field("", description="The server that mail is sent through.")
    smtp_port: int = Field(587, ge=1, le=65535, description="465 is TLS from the start; any other, STARTTLS.")
    authserv_id: str = Field(
        "",
        description="The receiving server's name in Authentication-Results, or a domain above it: "
        "mx.google.com for Gmail, icloud.com for iCloud, messagingengine.com for Fastmail.",
    )
    poll_s: float = Field(15, gt=0, description="How often to look for mail.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        missing = [
            key for key in ("address", "imap_host", "smtp_host", "authserv_id") if not getattr(self, key)
        ]
        if self.enabled and missing:
            raise ValueError(f"set {', '.join(missing)} before enabling it")
        return self


class EmailChannel(Channel):
    name: str = "email"
    description: str = (
        "Give the agent a mailbox of its own, whose IMAP and SMTP servers take a password over TLS."
    )

    Settings = EmailSettings
    secrets = ("EMAIL_PASSWORD",)
    max_length = 1_000_000
    max_file_bytes = 18 * MB  # In base64, just under the 25 MB that most servers take.
    _sdk: ClassVar[tuple[str, ...]] = ("aioimaplib", "aiosmtplib")

    @asynccontextmanager
    async def connect(self, settings: EmailSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        self._settings, self._password = settings, secrets["EMAIL_PASSWORD"]
        self._username = settings.username or settings.address
        self._tls = await asyncio.to_thread(ssl.create_default_context)
        async with self._inbox():
            pass  # A wrong password is reported now.
        yield

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        tables = self._history.tables
        async with self._inbox() as (imap, ask, mailbox):
            # Mail that the agent does not take stays unread, so the flag cannot say how far we have looked.
            last_read = await tables.position(mailbox)
            while True:
                await ask(imap.noop())
                found = await ask(imap.uid_search("UNSEEN", "UID", f"{last_read + 1}:*", charset=None))
                uids = [int(each) for each in b" ".join(found[:-1]).split() if each.isdigit()]
                for uid in sorted(each for each in uids if each > last_read):  # `n:*` always holds the last.
                    fetched = await ask(imap.uid("fetch", str(uid), f"(BODY.PEEK[]<0.{MAX_EMAIL_BYTES}>)"))
                    raw = next((bytes(line) for line in fetched if isinstance(line, bytearray)), None)
                    if raw and (incoming := await asyncio.to_thread(self._read, raw)):
                        yield incoming
                        if await tables.seen(incoming):
                            await ask(imap.uid("store", str(uid), "+FLAGS.SILENT", r"(\Seen)"))
                    await tables.advance(mailbox, last_read := uid)
                await asyncio.sleep(self._settings.poll_s)

    def address(self, chat: str, subject: str) -> str:
        return new_thread(chat, subject)

    async def send(self, to: str, text: str) -> None:
        await self._post(compose_reply(self._settings.address, to, text))

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        await self._post(compose_reply(self._settings.address, to, f"{name} is attached.", (name, data)))

    def measure(self, text: str) -> int:
        return len(text.encode(errors="replace"))

    def _read(self, raw: bytes) -> Incoming | None:
        try:
            return parse_email(raw, self._settings.address, self._settings.authserv_id)
        except Exception as error:
            # Anyone can send one that cannot be parsed, and it must not block the rest.
            logger.info("Ignored an email. %s", str(error) if type(error) is ValueError else describe(error))
            return None

    async def _post(self, mail: EmailMessage) -> None:
        import aiosmtplib

        implicit = self._settings.smtp_port == IMPLICIT_TLS_PORT
        try:
            await aiosmtplib.send(
                bytes(mail),  # Given the object, the SDK would fold its headers again in its own way.
                sender=self._settings.address,
                recipients=[mail["To"].addresses[0].addr_spec],
                hostname=self._settings.smtp_host,
                port=self._settings.smtp_port,
                username=self._username,
                password=self._password,
                local_hostname=self._settings.address.rpartition("@")[2],
                use_tls=implicit,
                start_tls=not implicit,
                tls_context=self._tls,
                timeout=TIMEOUT_S,
            )
        except (aiosmtplib.SMTPRecipientsRefused, aiosmtplib.SMTPDataError) as error:
            reply = error.recipients[0] if isinstance(error, aiosmtplib.SMTPRecipientsRefused) else error
            raise (ValueError if reply.code >= 500 else ConnectionError)(
                f"{reply.code} {reply.message}"
            ) from None

    @asynccontextmanager
    async def _inbox(self) -> AsyncIterator[tuple[Any, Ask, str]]:
        """The third item names the mailbox, and changes if the server numbers its mail anew."""
        from aioimaplib import IMAP4, quoted  # type: ignore[import-untyped]

        lost: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        async def ask(command: Awaitable[Any]) -> list[bytes | bytearray]:
            response = await unless_ended(lost, command)
            if response.result != "OK":
                raise ConnectionError(f"IMAP: {bytes(response.lines[-1]).decode(errors='replace')}")
            return list(response.lines)

        imap = IMAP4(
            self._settings.imap_host,
            self._settings.imap_port,
            timeout=TIMEOUT_S,
            conn_lost_cb=lambda _: lost.set_result(None),
            ssl_context=self._tls,
        )
        try:
            await unless_ended(lost, imap.wait_hello_from_server())
            await ask(imap.login(quoted(self._username), self._password))
            validity = re.findall(rb"(?i)\[UIDVALIDITY (\d+)", b" ".join(await ask(imap.select())))
            yield imap, ask, f"{self._settings.imap_host}/{self._username}/{b''.join(validity).decode()}"
        finally:
            if imap.protocol.transport:
                imap.protocol.transport.abort()
