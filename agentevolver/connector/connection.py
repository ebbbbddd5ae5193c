"""One server, kept connected by a task of its own so that its failures affect no other server."""

import asyncio
import logging
import shlex
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from agentevolver.capability import Response, Unavailable
from agentevolver.config import Config
from agentevolver.tool import Handle

from .command import command_for
from .types import Login, McpSettings, NotRun, ServerSpec, State, Transport

if TYPE_CHECKING:
    from .client import McpClient
    from .oauth import Logins
    from .tools import Request

logger = logging.getLogger(__name__)

MAX_RETRY_S = 300.0
STEADY_S = 30.0
"""A connection that lasted this long is retried at once when it breaks."""
MIN_RELIST_S = 0.1
KEPT_OUTPUT_BYTES = 32 * 1024
SHOWN_CHARS = 600
TRY_SSE_AFTER = (400, 404, 405)
"""The statuses with which a server of the older transport refuses the newer, by the specification."""


class ServerConnection:
    """Connects in the background, follows changes to the tools, and reconnects with back-off."""

    def __init__(
        self,
        name: str,
        spec: ServerSpec,
        config: Config,
        logins: Callable[[], "Logins"],
        after: asyncio.Task[None] | None,
    ) -> None:
        """`after` is the task of the connection that this replaces, whose server may hold a lock."""
        self.name = name
        self.spec = spec
        self.state: State = "connecting"
        self.transport = spec.transport
        self.login: Login | None = None
        self.error: str | None = None
        self.instructions = ""
        self.tools: dict[str, Handle] = {}
        """The tools that it last listed. They stay while it is down, so that a call can reconnect it."""
        self.warnings: list[str] = []
        self.is_down = False
        """Whether it failed and has not connected since. A retry leaves this set, so prompts do not flap."""
        self.wait_over = asyncio.Event()
        """Set once tasks need wait no longer for it: it has connected or failed, or it is slow."""
        self._config = config
        self._logins = logins
        self._refusal: int | None = None
        self._client: McpClient | None = None
        self._output = b""
        self._settled = asyncio.Event()
        self._changed = asyncio.Event()
        """The tools have changed, or the connection has broken."""
        self._retry = asyncio.Event()
        """A call is waiting, so the back-off is skipped."""
        self._broken = False
        self._closing = False
        self._deadline: asyncio.Timeout | None = None
        """Limits the start. `close` makes it expire, since `task.cancel` could cancel a second time."""
        self.task = asyncio.create_task(self._keep_connected(after), name=f"mcp:{name}")

    def close(self) -> None:
        """Begin to stop. `task` ends once the server has."""
        self._closing = True
        self._retry.set()
        if self._deadline is not None and not self._deadline.expired():
            self._deadline.reschedule(0)

    async def settle(self) -> None:
        """Wait for the attempt that is under way, if any, to succeed or fail."""
        await self._settled.wait()

    async def _call(self, request: "Request") -> Response:
        for _ in range(2):
            with suppress(NotRun):
                return await self._send(request)
        raise Unavailable(f"The MCP server {self.name} keeps ending its session, so the call was not run.")

    async def _send(self, request: "Request") -> Response:
        from mcp.client.oauth import OAuthError

        if self.spec.transport == "stdio" and self._client is not None:
            try:
                command_for(self.spec, self._config.home)
            except Unavailable:
                self._mark_broken()  # Its folder has become a workspace since it started.
                raise
        if self._client is None and not self._closing:
            self._set_state("connecting")
            self._retry.set()
        await self.settle()
        client = self._client
        if client is None:
            why = f" {self._login_advice()}" if self.login == "needed" else ""
            raise Unavailable(f"The MCP server {self.name} is not connected, so the call was not run.{why}")
        try:
            return await request(client)
        except OAuthError as error:
            why = self._explain(error)
            if self.login == "needed":
                self.error = self._login_advice()
            raise Unavailable(f"The MCP server {self.name} did not run the call. {why}") from None
        except (ConnectionError, NotRun) as error:
            if client is self._client:
                self._mark_broken()
            if isinstance(error, NotRun):
                raise
            raise Unavailable(
                f"The connection to the MCP server {self.name} broke. The call may have had its effect."
            ) from None

    async def _keep_connected(self, after: asyncio.Task[None] | None) -> None:
        try:
            for module in ("client", "transports", "tools", "oauth"):
                await asyncio.to_thread(import_module, f"{__package__}.{module}")
            if after is not None:
                await asyncio.wait([after])
            wait_s = self._config.section(McpSettings).wait_s
            asyncio.get_running_loop().call_later(wait_s, self.wait_over.set)
            delay_s = 0.0
            while not self._closing:
                began = time.monotonic()
                was_up = await self._connect()
                if was_up and (self._retry.is_set() or time.monotonic() - began > STEADY_S):
                    delay_s = 0
                if delay_s or not was_up:
                    await self._back_off(delay_s or 1)
                delay_s = min(2 * delay_s or 2, MAX_RETRY_S)
        finally:
            self._set_state("failed")

    async def _back_off(self, delay_s: float) -> None:
        self._set_state("failed")
        if not self._closing:
            self._retry.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._retry.wait(), delay_s)

    async def _connect(self) -> bool:
        """Connect, and stay until the connection breaks or this is closed. Return whether it was ever up."""
        self._output, self._refusal = b"", None
        was_up, reason = await self._attempt(self.spec.transport)
        if not (was_up or self._closing or self.spec.type) and self._refusal in TRY_SSE_AFTER:
            was_up, second = await self._attempt("sse")
            reason = second if was_up or self.login == "needed" else f"{reason} SSE did not work either."
        if not self._closing:
            self._report(reason)
        return was_up

    def _open(self, transport: Transport) -> AbstractAsyncContextManager[Any]:
        from .transports import open_child, open_http, open_sse

        if transport == "stdio":
            return open_child(self.spec, self._config.home, self._keep_output, self._mark_broken)
        auth = self._logins().auth(self.name, self.spec) if self.spec.can_log_in else None
        if transport == "sse":
            return open_sse(self.spec, auth, self._mark_broken)
        return open_http(self.spec, auth, self._keep_refusal)

    async def _attempt(self, transport: Transport) -> tuple[bool, str]:
        """Return whether the connection was ever up, and why it ended."""
        from .client import McpClient

        self._broken, was_up = False, False
        self._set_state("connecting")
        reason = "The connection was lost."
        try:
            client = McpClient(self._open(transport), self._changed.set)
            async with asyncio.timeout(self.spec.start_timeout_s) as self._deadline, client.connected():
                try:
                    await self._list_tools(client)
                    signed_in = self.spec.can_log_in and await self._logins().has_tokens(self.name, self.spec)
                    self.transport, self.login = transport, "done" if signed_in else None
                    self.instructions, self._refusal = client.instructions, None
                    if not self._closing:
                        self._deadline.reschedule(None)
                    self._client, self.error, was_up = client, None, True
                    self._retry.clear()
                    self._set_state("connected")
                    await self._follow(client)
                finally:
                    self._client = None
                    self._set_state("connecting")
                    self._cancel_deadline()
        except Exception as error:
            reason = self._explain(error)
        self._deadline = None
        return was_up, reason

    def _cancel_deadline(self) -> None:
        """Let nothing interrupt the SDK while it stops the server."""
        deadline, self._deadline = self._deadline, None
        if deadline is not None and not deadline.expired():
            deadline.reschedule(None)

    async def _follow(self, client: "McpClient") -> None:
        while not self._broken:
            await self._changed.wait()
            if not self._broken:
                async with asyncio.timeout(self.spec.start_timeout_s):
                    await self._list_tools(client)
                await asyncio.sleep(MIN_RELIST_S)

    async def _list_tools(self, client: "McpClient") -> None:
        from .tools import make_tools

        self._changed.clear()
        declarations, unread = await client.declarations()
        offers = await client.offers()
        if not (declarations or offers or unread):
            unread = ["It offers no tools."]
        tools, unusable = await asyncio.to_thread(
            make_tools, self.name, self.spec, declarations, offers, self._call
        )
        self.tools, self.warnings = tools, unread + unusable

    def _set_state(self, state: State) -> None:
        self.state = state
        if state == "connecting":
            self._settled.clear()
        else:
            self.is_down = state == "failed"
            self._settled.set()
            self.wait_over.set()

    def _mark_broken(self) -> None:
        self._broken, self._client = True, None
        self._changed.set()
        if self.state == "connected":
            self._set_state("connecting")

    def _keep_output(self, output: bytes) -> None:
        self._output = (self._output + output)[-KEPT_OUTPUT_BYTES:]

    def _keep_refusal(self, status: int) -> None:
        self._refusal, self._output = status, f"HTTP {status}.".encode()

    def _login_advice(self) -> str:
        return (
            f"It needs signing in: an operator runs `agentevolver connector login {shlex.quote(self.name)}`."
        )

    def _explain(self, error: BaseException) -> str:
        """Say what went wrong, and note it if that calls for signing in."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return f"It did not answer within {self.spec.start_timeout_s:g} s."
        if self.spec.can_log_in and self._logins().asks_for_login(error):
            self.login = "needed"
            return self._login_advice()
        text, url = str(error) or type(error).__name__, self.spec.url
        # An address may have a key in it.
        return f"{text.replace(url, 'its address') if url else text}".rstrip(".") + "."

    def _report(self, reason: str) -> None:
        redact = self._config.redactor.redact
        output = " ".join(redact(self._output.decode(errors="replace")).split())[-SHOWN_CHARS:]
        error = f"{redact(reason)[:SHOWN_CHARS]} {output}".strip()
        if error != self.error:
            logger.warning("The MCP server %s failed. %s", self.name, error)
        self.error = error
