"""Slack, in Socket Mode, on slack-sdk."""

import asyncio
import html
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from decimal import Decimal
from functools import partial
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import Field

from agentevolver.capability import RateLimited

from ..adapter import Channel
from ..history import MAX_MESSAGES
from ..tables import ChatPosition
from ..types import MB, ChannelSettings, Incoming, IncomingFile, Quote
from ..waiting import stop, unless_ended

CONNECT_TIMEOUT_S = 30
CHECK_EVERY_S = 0.5
MAX_WAITING = 1000
PAGE_MESSAGES = 100
_MENTION = re.compile(
    r"<(?=!(?i:here|channel|everyone|group|subteam)|@[UW])|\B@(?=(?i:here|channel|everyone)\b)"
)
_UNRENDERABLE = re.compile("blocks|table|markdown|too_long")
_LIMITED = {"ratelimited", "rate_limited"}
_MIGRATING = {"team_added_to_org", "org_login_required"}
_PASSING = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "invalid_auth"}


class SlackSettings(ChannelSettings):
    api_url: str = Field("https://slack.com/api", description="The Web API's address.")


class SlackChannel(Channel):
    name: str = "slack"
    description: str = (
        "Create an app with Socket Mode, an app-level token with connections:write, and its messages tab "
        "on. Subscribe it to app_mention and message.im. Give the bot the scopes app_mentions:read, "
        "im:history, chat:write, files:read, files:write, reactions:write and users:read."
    )

    Settings = SlackSettings
    secrets = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")
    max_length = 12_000
    max_file_bytes = 100 * MB
    typing_every_s = 3600.0
    _sdk: ClassVar[tuple[str, ...]] = ("slack_sdk.socket_mode.aiohttp",)

    @asynccontextmanager
    async def connect(self, settings: SlackSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        from aiohttp import ClientSession
        from slack_sdk.web.async_client import AsyncWebClient

        self._app_token = secrets["SLACK_APP_TOKEN"]
        async with ClientSession() as self._http:
            url = settings.api_url.rstrip("/") + "/"
            self._web = AsyncWebClient(secrets["SLACK_BOT_TOKEN"], url, session=self._http, retry_handlers=[])
            with _translated():
                self._me = (await self._web.auth_test())["user_id"]
            yield

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        from slack_sdk.socket_mode.aiohttp import SocketModeClient

        requests: asyncio.Queue[Any] = asyncio.Queue(MAX_WAITING)

        async def hear(_: object, request: Any) -> None:
            with suppress(asyncio.QueueFull):  # Slack repeats what is not acknowledged.
                requests.put_nowait(request)

        async def watch() -> None:
            while await socket.is_connected():
                await asyncio.sleep(CHECK_EVERY_S)

        # The SDK's own reconnection retries one address for ever, although each can be used only once.
        socket = SocketModeClient(self._app_token, web_client=self._web, auto_reconnect_enabled=False)
        socket.socket_mode_request_listeners.append(hear)
        watching: list[asyncio.Task[None]] = []
        try:
            with _translated():
                socket.wss_uri = (await self._web.apps_connections_open(app_token=self._app_token))["url"]
            async with asyncio.timeout(CONNECT_TIMEOUT_S):
                await socket.connect()  # type: ignore[no-untyped-call]
            watching.append(asyncio.create_task(watch()))
            # A bot's token may read direct messages, but not a channel's threads.
            async for missed in self._history.missed(self._read_history, groups=False):
                yield missed
            while True:
                request = await unless_ended(watching[0], requests.get())
                if request.type == "events_api" and (incoming := await self._read(request.payload["event"])):
                    yield incoming
                await socket.send_socket_mode_response({"envelope_id": request.envelope_id})
        finally:
            await stop(*watching)
            await socket.close()  # type: ignore[no-untyped-call]

    def address(self, chat: str, subject: str) -> str:
        channel, _, thread = chat.partition("/")
        if not re.fullmatch(r"[A-Z][A-Z0-9]+(/[0-9.]*)?", chat):
            raise ValueError(f"{chat!r} is not the id of a Slack channel, such as C0123ABCD.")
        return f"{channel}/{thread}/"

    async def send(self, to: str, text: str) -> None:
        channel, thread, _ = to.split("/")
        post = partial(
            self._web.chat_postMessage,
            channel=channel,
            thread_ts=thread or None,
            unfurl_links=False,
            unfurl_media=False,
        )
        try:
            with _translated():
                await post(markdown_text=_escaped(text))
        except ValueError as refusal:
            # Slack turns Markdown into blocks, whose limits a short text can pass, as with a wide table.
            if not _UNRENDERABLE.search(str(refusal)):
                raise
            with _translated():
                await post(text=html.escape(_escaped(text), quote=False), mrkdwn=False)

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        channel, thread, _ = to.split("/")
        with _translated():
            await self._web.files_upload_v2(
                channel=channel, thread_ts=thread or None, filename=name, file=data
            )

    async def typing(self, to: str) -> None:
        """A bot cannot be seen to type, so it marks the message that it is working on."""
        channel, _, message = to.split("/")
        await self._web.reactions_add(channel=channel, timestamp=message, name="eyes")

    def measure(self, text: str) -> int:
        return len(_escaped(text))

    async def _read_history(self, chat: ChatPosition, since_s: float) -> list[Incoming]:
        channel, thread = chat.chat.split("/")
        oldest = max(Decimal(chat.last_read).scaleb(-6), Decimal(int(since_s)))
        window: dict[str, Any] = {"channel": channel, "oldest": f"{oldest:.6f}", "limit": PAGE_MESSAGES}
        found: list[dict[str, Any]] = []
        with _translated():
            pages = (
                await self._web.conversations_replies(ts=thread, **window)
                if thread
                else await self._web.conversations_history(**window)
            )
            async for page in pages:
                found += page["messages"]
                if len(found) >= MAX_MESSAGES:
                    break
        events = []
        for each in found[:MAX_MESSAGES]:
            if each.get("thread_ts") == each["ts"]:
                if thread:
                    continue  # A thread's first message comes with it, but belongs to the chat around it.
                del each["thread_ts"]  # It had none when it was sent.
            events.append(each | {"channel": channel, "channel_type": "im"})
        return [incoming for event in events if (incoming := await self._read(event))]

    async def _read(self, event: dict[str, Any]) -> Incoming | None:
        direct = event["type"] == "message" and event.get("channel_type") == "im"
        group = event["type"] == "app_mention" and not event["channel"].startswith("D")
        spoken = event.get("subtype") in (None, "file_share", "thread_broadcast")
        if not ((direct or group) and spoken) or event.get("bot_id") or event.get("user") in (None, self._me):
            return None
        thread = event.get("thread_ts") or (event["ts"] if group else "")
        text = re.sub(rf"<@{self._me}(\|[^>]*)?>", "", event.get("text", ""))
        chat, files, quoted = f"{event['channel']}/{thread}", event.get("files", []), None
        if shared := [each for each in event.get("attachments", ()) if each.get("is_msg_unfurl")]:
            authors = ", ".join(dict.fromkeys(each.get("author_name", "") for each in shared))
            quoted = Quote(authors, "\n\n".join(_markdown(each.get("text", "")) for each in shared))
            files = [*files, *(file for each in shared for file in each.get("files", ()))]
        elif thread not in ("", event["ts"]) and (first := await self._first_of_new_thread(chat)):
            quoted = Quote(await self._name(first.get("user", "")), _markdown(first.get("text", "")))
            files = [*files, *first.get("files", ())]
        return Incoming(
            id=event["ts"],
            position=int(Decimal(event["ts"]).scaleb(6)),
            chat=chat,
            reply_to=f"{chat}/{event['ts']}",
            sender=event["user"],
            sender_name=await self._name(event["user"]) if group else "",
            group=group,
            text=_markdown(text),
            quoted=quoted,
            files=[
                IncomingFile(each.get("name") or "file", each.get("size", 0), partial(self._fetch, each))
                for each in files
            ],
        )

    async def _first_of_new_thread(self, chat: str) -> dict[str, Any] | None:
        """Return the message that a thread hangs from, unless the agent has been told of it before."""
        channel, thread = chat.split("/")
        if not await self._history.tables.position(chat):
            with suppress(Exception):  # In a channel, Slack may not let a bot read it.
                page = await self._web.conversations_replies(channel=channel, ts=thread, limit=1)
                return next(dict(each) for each in page["messages"] if each["ts"] == thread)
        return None

    async def _name(self, user: str) -> str:
        with suppress(Exception):  # The id alone will do.
            return str((await self._web.users_info(user=user))["user"]["real_name"])
        return ""

    async def _fetch(self, file: dict[str, Any]) -> bytes:
        # A file that is linked from another service has that service's address, which must not get our token.
        url = file.get("url_private", "")
        if not f".{urlsplit(url).netloc}".endswith(f".{urlsplit(self._web.base_url).netloc}"):
            raise ValueError("it is not stored in Slack")
        headers = {"Authorization": f"Bearer {self._web.token}"}
        async with self._http.get(
            url, headers=headers, proxy=self._web.proxy, allow_redirects=False
        ) as response:
            if response.status != 200:  # Without the scope, it is a redirect to a page for signing in.
                raise ValueError(f"Slack answered {response.status}. The app needs the scope files:read")
            return await response.read()


def _markdown(text: str) -> str:
    """Slack writes a link as `<address|label>`, also one that was typed as a bare address."""

    def link(found: re.Match[str]) -> str:
        address, _, label = found[1].partition("|")
        typed = label in ("", address, re.sub(r"^\w+:(//)?", "", address))
        return (label or address) if typed else f"[{label}]({address})"

    text = re.sub(r"<((?:https?|mailto|tel):[^<>]+)>", link, text)
    return re.sub("&(amp|lt|gt);", lambda entity: html.unescape(entity[0]), text)


def _escaped(text: str) -> str:
    return _MENTION.sub("\\g<0>\u200b", text)


@contextmanager
def _translated() -> Iterator[None]:
    from slack_sdk.errors import SlackApiError

    try:
        yield
    except SlackApiError as error:
        response = error.response
        status = getattr(response, "status_code", 500)
        reason = response["error"] if status == 200 else f"HTTP {status}"
        if status == 429 or reason in _LIMITED:
            wait_s = float(
                {name.lower(): value for name, value in response.headers.items()}.get("retry-after", 30)
            )
            raise RateLimited("Slack limits our rate.", retry_after_s=wait_s) from None
        passes = status >= 500 or reason in _PASSING | _MIGRATING
        raise (ConnectionError if passes else ValueError)(reason) from None
