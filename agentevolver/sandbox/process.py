"""The server's side of a supervisor, and of the one child that it has at a time."""

import asyncio
import json
import logging
import os
import signal
import socket
import subprocess
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any

from .checkout import Checkout
from .folders import remove
from .git_settings import GitSettings
from .launch import Launch, LaunchSettings, prepare
from .loopback import Loopback
from .output import Output
from .route import Proxy, Route
from .supervisor import orders
from .types import CommandResult, FaultKind, Policy, SandboxError

START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 20
"""Well past the supervisor's own two grace periods."""
_MAX_ERROR_BYTES = 600
_READ_BYTES = 65536

logger = logging.getLogger(__name__)


class Supervisor:
    """A running supervisor. It ends, with all below it, when its control socket closes."""

    def __init__(self, launch: Launch, policy: Policy, git_settings: GitSettings | None) -> None:
        self.launch = launch
        self.policy = policy
        self.closed = False
        self.on_closed: Callable[[], object] = lambda: None
        self._loop = asyncio.get_running_loop()
        self._git_settings = git_settings
        self._received = b""
        self._closing: asyncio.Task[None] | None = None
        self._child: Child | None = None
        self._route: Route | None = None
        self._sockets: deque[socket.socket] = deque()
        self._wanting_sockets: deque[asyncio.Future[socket.socket]] = deque()
        self._control, theirs = socket.socketpair()
        # On the event loop's thread, because bwrap's --die-with-parent fires when the spawning thread ends.
        with theirs, ExitStack() as on_failure, (launch.folder / "errors").open("wb") as errors:
            on_failure.callback(self._control.close)
            self._process = subprocess.Popen(
                launch.argv,
                stdin=theirs.fileno(),
                stdout=errors,
                stderr=errors,
                pass_fds=launch.descriptors,
                cwd="/",
                env={},
                start_new_session=True,
            )
            on_failure.pop_all()
        self._control.setblocking(False)
        self._ready: asyncio.Future[None] = self._loop.create_future()
        self._loop.add_reader(self._control.fileno(), self._receive)

    @classmethod
    async def start(
        cls,
        settings: LaunchSettings,
        policy: Policy,
        target: str | Sequence[str],
        *,
        stateful: bool = False,
        loopback: Loopback | None = None,
        checkout: Checkout | None = None,
    ) -> "Supervisor":
        try:
            with ExitStack() as on_failure, ExitStack() as held:
                folder = settings.folders.temporary()
                on_failure.callback(remove, folder)
                launch = prepare(
                    settings,
                    policy,
                    target,
                    folder,
                    held,
                    stateful=stateful,
                    loopback=loopback,
                    checkout=checkout,
                )
                git_settings = None
                if launch.git_configs and policy.development:
                    git_settings = GitSettings(launch.git_configs, settings.home)
                    on_failure.callback(git_settings.hang_up)
                    theirs = held.enter_context(git_settings.theirs).fileno()
                    launch.descriptors.append(theirs)
                    launch.plan |= {"git_configs": list(map(str, launch.git_configs)), "git_socket": theirs}
                supervisor = cls(launch, policy, git_settings)
                on_failure.pop_all()
        except (OSError, subprocess.SubprocessError) as error:
            raise SandboxError(f"The sandbox could not start: {error}") from error
        try:
            await supervisor._send_plan()
        except BaseException:
            await supervisor.close()
            raise
        return supervisor

    def fork(self, log: Path | None = None) -> "Child":
        """Start a child. The one before it must have ended."""
        try:
            with ExitStack() as on_failure, ExitStack() as theirs:
                channel, their_channel = socket.socketpair()
                on_failure.callback(channel.close)
                theirs.callback(their_channel.close)
                pipe, their_pipe = os.pipe()
                on_failure.callback(os.close, pipe)
                theirs.callback(os.close, their_pipe)
                socket.send_fds(self._control, [orders.FORK], [their_channel.fileno(), their_pipe])
                on_failure.pop_all()
        except OSError as error:
            raise SandboxError(f"The sandbox could not start a process: {error}") from error
        if self._child:
            self._child.hang_up()
        self._child = Child(self, channel, pipe, log)
        return self._child

    def proxying(self, proxy: Proxy | None) -> AbstractContextManager[None]:
        """Give `proxy` the connections that confined code makes meanwhile."""
        return self._route.leading_to(proxy) if self._route else nullcontext()

    def restore_repository(self) -> None:
        """Call when confined code has had its turn. No mount can stop a file from being created."""
        if self.launch.repository:
            self.launch.repository.remove_redirections()

    def order(self, order: bytes) -> None:
        with suppress(OSError):  # If it is gone, the end of its socket says so.
            self._control.send(order)

    async def close(self) -> None:
        """End it and everything below it, and delete its folder. This goes on even if cancelled."""
        await asyncio.shield(self._begin_closing("The sandbox was closed."))

    async def _send_plan(self) -> None:
        plan = json.dumps(self.launch.plan).encode()
        try:
            async with asyncio.timeout(START_TIMEOUT_S):
                with suppress(OSError):
                    message = len(plan).to_bytes(orders.PLAN_LENGTH_BYTES) + plan
                    await self._loop.sock_sendall(self._control, message)
                await self._ready
        except TimeoutError:
            raise SandboxError(f"The sandbox did not start within {START_TIMEOUT_S} s.") from None

    async def _open_socket(self, ipv6: bool) -> socket.socket:
        if self.closed:
            raise ConnectionError("The sandbox has stopped.")
        opened: asyncio.Future[socket.socket] = self._loop.create_future()
        self._wanting_sockets.append(opened)
        self.order(orders.SOCKET_IPV6 if ipv6 else orders.SOCKET)
        return await opened

    def _hand_over_socket(self, made: bool) -> None:
        wanting, opened = self._wanting_sockets.popleft(), self._sockets.popleft() if made else None
        if opened and wanting.done():
            opened.close()
        elif opened:
            wanting.set_result(opened)
        elif not wanting.done():
            wanting.set_exception(ConnectionError("The sandbox could not open a socket."))

    def _receive(self) -> None:
        try:
            data, descriptors, _, _ = socket.recv_fds(self._control, _READ_BYTES, 1)
            for descriptor in descriptors:
                os.set_inheritable(descriptor, False)
                self._sockets.append(socket.socket(fileno=descriptor))
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._begin_closing(f"The sandbox stopped unexpectedly: {self._error_output()}")
        *lines, self._received = (self._received + data).split(b"\n")
        for report in map(json.loads, lines):
            if "broken" in report:
                self._begin_closing(f"The sandbox could not confine a process: {report['broken']}")
            elif "ready" in report and not self._ready.done():
                if self._sockets:
                    self._route = Route(
                        self._sockets.popleft(), self.launch.plan["password"], self._open_socket
                    )
                self._ready.set_result(None)
            elif "socket" in report:
                self._hand_over_socket(report["socket"])
            elif "exit_code" in report and self._child:
                self._child.settle(report)

    def _error_output(self) -> str:
        with suppress(OSError):
            said = (self.launch.folder / "errors").read_bytes()[-_MAX_ERROR_BYTES:]
            if said.strip():
                return said.decode(errors="replace").strip().splitlines()[-1]
        return "its supervisor was killed."

    def _begin_closing(self, reason: str) -> "asyncio.Task[None]":
        if self._closing is None:
            self.closed = True
            self._loop.remove_reader(self._control.fileno())
            with suppress(OSError):
                self._control.shutdown(socket.SHUT_WR)
            self._closing = self._loop.create_task(self._finish(reason))
        return self._closing

    async def _finish(self, reason: str) -> None:
        try:
            # Its end of the socket closes as it exits, so no thread need sit in wait().
            with suppress(OSError, TimeoutError):
                async with asyncio.timeout(STOP_TIMEOUT_S):
                    while await self._loop.sock_recv(self._control, _READ_BYTES):
                        pass
            await asyncio.to_thread(self._clean_up)
            if self._git_settings:
                await self._git_settings.close()
        finally:
            self._control.close()
            self.launch.loopback = None
            if self._route:
                self._route.close()
            while self._wanting_sockets:
                self._hand_over_socket(made=False)
            for unclaimed in self._sockets:
                unclaimed.close()
            if self._child:
                self._child.settle(reason)
                self._child.hang_up()
            self.on_closed()
            if not self._ready.done():
                self._ready.set_exception(SandboxError(reason))
                self._ready.exception()

    def _clean_up(self) -> None:
        try:
            self._process.kill()
            self._process.wait(STOP_TIMEOUT_S)
            remove(self.launch.folder)
        except (OSError, subprocess.TimeoutExpired) as error:
            logger.warning("A sandbox process could not be cleared away: %s", error)


class Child:
    """One confined process and its descendants."""

    def __init__(self, supervisor: Supervisor, channel: socket.socket, pipe: int, log: Path | None) -> None:
        channel.setblocking(False)
        self._channel = channel
        self._talking = False
        self._hung_up = False
        self.output = Output(pipe, supervisor.policy.limits, lambda: self.halt("flood"), log)
        self.ended = asyncio.Event()
        self._supervisor = supervisor
        self._fault: FaultKind | None = None
        self._result: CommandResult | str = ""

    def watch(self) -> None:
        self._supervisor.order(orders.WATCH)

    async def tell(self, message: bytes) -> None:
        """Send a short line that gets no answer."""
        await asyncio.get_running_loop().sock_sendall(self._channel, message)

    async def round_trip(self, message: bytes, max_bytes: int) -> bytes | None:
        """Send a line and return the answer, cut off once past `max_bytes`, or None if it ends."""
        loop = asyncio.get_running_loop()
        received = bytearray()
        self._talking = True
        try:
            await loop.sock_sendall(self._channel, message)
            while data := await loop.sock_recv(self._channel, _READ_BYTES):
                received += data
                if len(received) > max_bytes:
                    return bytes(received)
                if b"\n" in data:
                    return bytes(received.partition(b"\n")[0])
        except OSError:
            pass  # How it ended is in the supervisor's report.
        finally:
            self._talking = False
            if self._hung_up:
                self._channel.close()
        return None

    def hang_up(self) -> None:
        """Close the channel, but not under a reader: the event loop would never wake it."""
        self._hung_up = True
        if not self._talking:
            self._channel.close()

    def halt(self, fault: FaultKind | None = None) -> None:
        """Ask for it to be stopped. The first reason given is the one reported."""
        if not self.ended.is_set():
            self._fault = self._fault or fault
            self._supervisor.order(orders.STOP)

    async def stop(self, fault: FaultKind | None = None) -> CommandResult:
        """Stop it, and return once that is confirmed."""
        self.halt(fault)
        try:
            async with asyncio.timeout(STOP_TIMEOUT_S):
                await self.ended.wait()
        except TimeoutError:
            await self._supervisor.close()
        return self.outcome()

    def outcome(self) -> CommandResult:
        """Say how it ended, or raise `SandboxError` if the supervisor ended before it reported."""
        if isinstance(self._result, str):
            raise SandboxError(self._result)
        return self._result

    def settle(self, report: dict[str, Any] | str) -> None:
        """Take the supervisor's report, or the reason why there will be none."""
        if self.ended.is_set():
            return
        self._supervisor.restore_repository()
        text = self.output.text()
        self.output.close()
        if isinstance(report, str):
            self._result = report
        else:
            self._result = CommandResult(
                exit_code=report["exit_code"],
                output=text,
                output_bytes=self.output.total_bytes,
                truncated=self.output.truncated,
                fault=self._fault or report["exceeded"],
                strays=report["strays"],
                survivors=tuple(report["survivors"]),
            )
            if self._result.survivors:
                logger.warning("Sandboxed processes outlasted SIGKILL: %s", self._result.survivors)
        # Whoever is reading gets what is left and then the end, even if a survivor holds the other side.
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        self.ended.set()


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    return f"was killed by signal {-code} ({signal.strsignal(-code)})"
