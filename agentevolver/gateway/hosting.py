"""The life of a gateway's process: start, say where, wait for a reason to stop, and drain."""

import asyncio
import logging
import os
import sys
import time
from contextlib import AsyncExitStack, suppress
from urllib.parse import quote

from agentevolver.capability import Conflict
from agentevolver.client import Address
from agentevolver.config import Config
from agentevolver.runtime import Runtime, Services, wire_modules
from agentevolver.terminal import remark, retire_idle_gateway, say

from .dashboard import missing_dashboard
from .process import run_server, stop_on_signals
from .server import Gateway
from .stdio import serve_stdio
from .types import GatewaySettings, Hosting
from .websocket import Listener

logger = logging.getLogger(__name__)

HANDOVER_WAIT_S = 20
"""How long to wait for a gateway that is on its way out to release the home."""
FIRST_CLIENT_WAIT_S = 10
IDLE_CHECK_S = 0.25


def host_gateway(config: Config, *, stdio: bool, started_for: str | None) -> None:
    """Serve until SIGTERM or Ctrl-C. One `started_for` a command also exits when it is idle."""
    config.check()  # Before another gateway is asked to give way.
    if started_for:
        os.chdir(config.home)  # It outlives its command, and must not keep that folder in use.
    run_server(config, _host(config, stdio, started_for))


async def _host(config: Config, stdio: bool, started_for: str | None) -> None:
    stop = asyncio.Event()
    pipes = _take_stdio() if stdio else None
    async with AsyncExitStack() as stack:
        runtime = await _open_runtime(stack, config, on_demand=bool(started_for))
        stop_on_signals(stop)
        gateway = await stack.enter_async_context(Gateway(runtime))
        services = Services(gateway.services)
        stack.push_async_callback(services.close)
        hosting = services.provide(Hosting(on_demand=bool(started_for)))
        await wire_modules("wire_server", services)
        await services.finish_wiring()
        _warn_of_unknown_tables(config)
        stack.callback(config.on_change(lambda: _warn_of_unknown_tables(config)))
        # Even on stdio it holds the home, so the commands on this machine need a way in.
        private = GatewaySettings(port=0) if started_for or pipes else None
        listener = await stack.enter_async_context(Listener(gateway, private))
        stack.enter_context(_address(listener, gateway, started_for).published(config.home))
        watcher: asyncio.Task[object]
        if pipes:
            watcher = asyncio.create_task(serve_stdio(gateway, *pipes))
        elif started_for:
            watcher = asyncio.create_task(_until_idle(gateway, hosting, stop))
        else:
            say(f"AgentEvolver is serving {_dashboard_url(listener, gateway)}")
            for served, port in hosting.ports.items():
                say(f"{served} is at {listener.url.rpartition(':')[0]}:{port}")
            if missing := missing_dashboard():
                remark(" ".join(missing))
            watcher = asyncio.create_task(stop.wait())
        watcher.add_done_callback(lambda _: stop.set())
        await stop.wait()
        watcher.cancel()
        with suppress(asyncio.CancelledError):
            await watcher


async def _open_runtime(stack: AsyncExitStack, config: Config, *, on_demand: bool) -> Runtime:
    async def may_come_free() -> bool:
        return on_demand or await retire_idle_gateway(config.home, handover=True)

    deadline = time.monotonic() + HANDOVER_WAIT_S * await may_come_free()
    while True:
        try:
            return await stack.enter_async_context(Runtime(config))
        except Conflict as taken:
            if time.monotonic() >= deadline:
                raise _naming_the_holder(taken, config) from None
        await asyncio.sleep(IDLE_CHECK_S)
        await may_come_free()  # A client of the one that left may have started the next.


def _naming_the_holder(taken: Conflict, config: Config) -> Conflict:
    if (holder := Address.find(config.home)) is None:
        return taken
    busy = ", which a command started and which has work unfinished" if holder.started_for else ""
    return Conflict(f"{taken.message} It is process {holder.pid}, at {holder.url}{busy}.")


def _warn_of_unknown_tables(config: Config) -> None:
    for table in config.unknown_tables():
        logger.warning("Nothing reads the table [%s] in %s.", table, config.path)


async def _until_idle(gateway: Gateway, hosting: Hosting, stop: asyncio.Event) -> None:
    async def retire(handover: bool) -> bool:
        connections = len(gateway.peers) if handover else 1  # The one that is asking.
        if not any([await work.unfinished() for work in hosting.work]) and gateway.is_idle(connections):
            stop.set()
        return stop.is_set()

    gateway.retire = retire
    config = gateway.runtime.config
    last_busy = time.monotonic() + FIRST_CLIENT_WAIT_S
    while config.home.exists():
        answered = gateway.dispatcher.metrics.commands_answered
        await asyncio.sleep(IDLE_CHECK_S)
        busy = any([await work.busy() for work in hosting.work])
        if busy or not gateway.is_idle() or answered != gateway.dispatcher.metrics.commands_answered:
            last_busy = time.monotonic()
        if time.monotonic() - last_busy > config.section(GatewaySettings).idle_exit_s:
            return


def _address(listener: Listener, gateway: Gateway, started_for: str | None) -> Address:
    certificate = listener.settings.tls_cert
    return Address(
        url=listener.url,
        token=gateway.tokens.local,
        pid=os.getpid(),
        tls_cert=certificate and certificate.expanduser().absolute(),
        started_for=started_for,
    )


def _dashboard_url(listener: Listener, gateway: Gateway) -> str:
    # An operator who chose the token knows it, and output that is not a terminal is probably a log.
    if gateway.runtime.config.settings.gateway_token and not sys.stdout.isatty():
        return f"{listener.url}/ with the token in AGENTEVOLVER_GATEWAY_TOKEN"
    return f"{listener.url}/?token={quote(gateway.tokens.operator, safe='')}"


def _take_stdio() -> tuple[int, int]:
    """Keep the two streams for the protocol, so that a plugin's `print` or `input` cannot corrupt it."""
    source, sink = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return source, sink
