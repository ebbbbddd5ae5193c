"""The checks of `doctor`. Each tries the real thing, and none needs another to pass."""

import asyncio
import errno
import shutil
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from agentevolver.capability import AgentEvolverError, Manager, NotFound, Unavailable
from agentevolver.channel import Channel, channel_manager, connected
from agentevolver.cluster import check_volume, count_workers
from agentevolver.config import Config, ConfigError
from agentevolver.connector import Connectors
from agentevolver.gateway import Address, GatewaySettings, missing_dashboard
from agentevolver.model import ErrorKind, ModelError, Models, provider_manager
from agentevolver.plugin import Plugins, registering
from agentevolver.runtime import discover_builtins
from agentevolver.sandbox import Sandbox, SandboxError
from agentevolver.store import DATABASE_FILE, check_database, open_store

from .connecting import load_config
from .types import target

MB = 1024 * 1024
MIN_FREE_MB = 16
LOW_FREE_MB = 512
GATEWAY_WAIT_S = 15
CHANNEL_WAIT_S = 60
_INSTALL_BUBBLEWRAP = (
    "On Linux, install bubblewrap (apt install bubblewrap) and allow unprivileged user namespaces."
)
_MODEL_FIXES: dict[ErrorKind | None, str] = {
    "unconfigured": "Run `agentevolver onboard`, or choose another AGENTEVOLVER_MODEL.",
    "auth": "Replace the key with one that the provider accepts.",
    "quota": "Add credit to the account, or choose another model with AGENTEVOLVER_MODEL.",
    "transient": "Check the provider's address, this machine's network and its proxy, then try again.",
}


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    status: Literal["ok", "warn", "fail", "skip"]
    detail: str
    fix: str | None = None


Findings = AsyncIterator[Finding]


async def diagnose(*, offline: bool) -> Findings:
    if target.url:
        yield Finding(
            "settings", "warn", "Only this machine is checked, not --url.", "Run doctor on the server."
        )
    try:
        config = load_config()
    except ConfigError as error:
        yield Finding(
            "settings", "fail", error.message, "Correct that, and run doctor again for the other checks."
        )
        return
    checks: dict[str, Callable[[Config], Findings]] = {
        "settings": _settings,
        "sandbox": _sandbox,
        "database": _database,
        "cluster": _cluster,
        "disk": _disk,
        "port": _port,
        "dashboard": _dashboard,
        "model": _model_offline if offline else _model,
        "mcp": _mcp_offline if offline else _mcp,
        "channels": partial(_channels, offline=offline),
    }
    for name, check in checks.items():
        try:
            async for finding in check(config):
                yield replace(finding, detail=config.redactor.redact(finding.detail))
        except ConfigError:
            yield Finding(name, "skip", "Its settings cannot be read.")
        except (AgentEvolverError, OSError) as error:
            fix = f"See that you can write to {config.home}, and that its disk has room."
            yield Finding(name, "fail", config.redactor.redact(str(error)), fix)


async def _settings(config: Config) -> Findings:
    try:
        async with _plugins(config, provider_manager):  # Loading them declares their tables.
            config.check()
    except ConfigError as error:
        fix = "Correct that value, or remove it to get the default."
        yield Finding("settings", "fail", error.message, fix)
        return
    if unknown := ", ".join(f"[{table}]" for table in config.unknown_tables()):
        fix = "Correct the spelling, or install and enable the plugin that it is for."
        yield Finding("settings", "warn", f"Nothing reads {unknown} in {config.path}.", fix)
    else:
        yield Finding("settings", "ok", f"The home is {config.home}.")


@asynccontextmanager
async def _plugins(config: Config, *managers: Manager[Any]) -> AsyncIterator[None]:
    """Fill the managers as a server would, with the built-ins and with what plugins provide."""
    discover_builtins(*managers)
    plugins = Plugins(config, {each.base: registering(each) for each in managers})
    await plugins.start()
    try:
        yield
    finally:
        await plugins.close()


async def _sandbox(config: Config) -> Findings:
    sandbox = Sandbox(config.home, config.settings.sandbox)
    try:
        await sandbox.start()
    except SandboxError as error:
        fix = f"Unset AGENTEVOLVER_SANDBOX to take the best level that works. {_INSTALL_BUBBLEWRAP}"
        yield Finding("sandbox", "fail", error.message, fix)
        return
    await sandbox.close()
    facts = [f"The level is {sandbox.level}."]
    facts += [f"Not {level}: {reason}" for level, reason in sandbox.passed_over.items()]
    if sandbox.not_blocked:
        facts.append(f"Not blocked: {', '.join(sandbox.not_blocked)}.")
    if sandbox.level == "bubblewrap":
        yield Finding("sandbox", "ok", " ".join(facts))
    else:
        fix = (
            "Unset AGENTEVOLVER_SANDBOX, which forces it." if config.settings.sandbox else _INSTALL_BUBBLEWRAP
        )
        yield Finding("sandbox", "warn", " ".join(facts), fix)


async def _database(config: Config) -> Findings:
    if url := config.settings.database_url:
        try:
            await (await open_store(config.home, url)).close()
        except AgentEvolverError as error:
            fix = "Check AGENTEVOLVER_DATABASE_URL, and that PostgreSQL accepts connections from here."
            yield Finding("database", "fail", error.message, fix)
        else:
            yield Finding("database", "ok", "PostgreSQL answers, and its tables are up to date.")
        return
    try:
        size_bytes = await asyncio.to_thread(check_database, config.home)
    except NotFound:
        yield Finding("database", "ok", "There is none yet. The first start makes it.")
    except Unavailable as error:
        fix = "Stop whatever else has it open, and see that you can write to it and its folder."
        if error.details.get("damaged"):
            fix = "Serve from a backup, or move the home's data folder away to start afresh."
        elif error.details.get("newer"):
            fix = "Upgrade. In your clone, run: git pull && pip install ."
        yield Finding("database", "fail", error.message, fix)
    else:
        yield Finding(
            "database", "ok", f"{config.home / DATABASE_FILE} is sound ({size_bytes / MB:,.1f} MB)."
        )


async def _cluster(config: Config) -> Findings:
    if not (address := config.settings.temporal_address):
        return
    if not (url := config.settings.database_url):
        yield Finding("temporal", "fail", "Nodes need one database.", "Set AGENTEVOLVER_DATABASE_URL too.")
        return
    cluster_id = None
    try:
        async with AsyncExitStack() as stack:
            store = await open_store(config.home, url)
            stack.push_async_callback(store.close)
            cluster_id = await check_volume(store, config.home)
    except AgentEvolverError as error:
        yield Finding("volume", "fail", error.message, "Give this node the database and home of the others.")
    else:
        if cluster_id:
            yield Finding("volume", "ok", "This node sees the cluster's workspaces.")
        else:
            yield Finding("volume", "skip", "No node has started yet. The first one marks its volume.")
    try:
        workers = await count_workers(config, cluster_id)
    except AgentEvolverError as error:
        fix = "Check AGENTEVOLVER_TEMPORAL_ADDRESS, which is host:port, and the TEMPORAL_ variables."
        yield Finding("temporal", "fail", error.message, fix)
        return
    if workers:
        yield Finding("temporal", "ok", f"It answers at {address}. Workers seen lately: {workers}.")
    else:
        detail = f"It answers at {address}, but knows of no worker, so tasks would wait."
        yield Finding("temporal", "warn", detail, "Run `agentevolver worker` on at least one machine.")


async def _disk(config: Config) -> Findings:
    free_mb = shutil.disk_usage(config.home).free // MB
    detail = f"{free_mb:,} MB are free."
    if free_mb >= LOW_FREE_MB:
        yield Finding("disk", "ok", detail)
    else:
        fix = "Make room, for instance with `agentevolver session delete`. On a full disk, tasks fail."
        yield Finding("disk", "warn" if free_mb >= MIN_FREE_MB else "fail", detail, fix)


async def _port(config: Config) -> Findings:
    settings = config.section(GatewaySettings)
    running = Address.find(config.home)
    if running is not None and running.started_for is None:
        yield await _running_gateway(config, running)
        return
    place = f"{settings.host}:{settings.port}"
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            fix = "Stop that program, or choose another port with `serve --port` or gateway.port."
            yield Finding("port", "fail", f"Another program listens on {place}.", fix)
        else:
            fix = "Set gateway.host to an address of this machine, and gateway.port to one above 1023."
            yield Finding("port", "fail", f"Cannot listen on {place}: {error.strerror}.", fix)
    else:
        yield Finding("port", "ok", f"{place} is free.")


async def _running_gateway(config: Config, address: Address) -> Finding:
    try:
        async with Address.client(config.home, reconnect_s=0) as client:
            await asyncio.wait_for(client.call("hello"), GATEWAY_WAIT_S)
    except (AgentEvolverError, TimeoutError):
        fix = f"Stop it (process {address.pid}) and start it again. Its tasks will resume."
        return Finding("port", "fail", f"This home's gateway does not answer at {address.url}.", fix)
    return Finding("port", "ok", f"This home's gateway answers at {address.url}.")


@asynccontextmanager
async def _models(config: Config) -> AsyncIterator[Models]:
    """Yield the models that a server would have, those of plugins included."""
    async with _plugins(config, provider_manager):
        models = Models(config)
        try:
            yield models
        finally:
            await models.close()


async def _dashboard(config: Config) -> Findings:
    if missing := missing_dashboard():
        yield Finding("dashboard", "warn", *missing)
    else:
        yield Finding("dashboard", "ok", "It is built.")


async def _model(config: Config) -> Findings:
    async with _models(config) as models:
        probe = await models.probe()
    if not probe.ok:
        fix = _MODEL_FIXES.get(probe.kind, "Check the model's name. It is written provider:model.")
        yield Finding("model", "fail", probe.message, fix)
    elif probe.priced:
        yield Finding("model", "ok", probe.message)
    else:
        detail = f"{probe.message} Its price is unknown, so cost budgets and daily caps cannot stop it."
        yield Finding("model", "warn", detail, "Give its price under [models.prices] in config.toml.")


async def _model_offline(config: Config) -> Findings:
    try:
        async with _models(config) as models:
            model = await models.get()
    except ModelError as error:
        yield Finding("model", "fail", error.message, _MODEL_FIXES["unconfigured"])
    else:
        yield Finding("model", "skip", f"{model.id} is configured, and was not asked.")


async def _mcp(config: Config) -> Findings:
    connectors = Connectors(config)
    await connectors.start()
    try:
        await connectors.settle()
        servers = connectors.statuses()
    finally:
        await connectors.close()
    if connectors.problem:
        yield Finding("mcp", "fail", connectors.problem, f"Correct {connectors.path}.")
    elif not servers:
        yield Finding("mcp", "ok", f"No servers are listed in {connectors.path}.")
    for server in servers:
        entry = f"its entry in {connectors.path}"
        if server.state == "disabled":
            yield Finding("mcp", "skip", f"{server.name} is disabled.")
        elif server.state != "connected":
            fix = f"Check the command or address of {entry}, or disable it there."
            yield Finding("mcp", "fail", f"{server.name}: {server.error}", fix)
        elif server.warnings:
            yield Finding("mcp", "warn", f"{server.name}: {' '.join(server.warnings)}", f"Review {entry}.")
        else:
            yield Finding("mcp", "ok", f"{server.name} is connected. Tools: {len(server.tools)}.")


async def _mcp_offline(config: Config) -> Findings:
    yield Finding("mcp", "skip", "No server was started.")


async def _channels(config: Config, *, offline: bool) -> Findings:
    async with _plugins(config, channel_manager):
        for channel in channel_manager.list():
            if config.section(channel.Settings).enabled:
                skipped = Finding("channels", "skip", f"{channel.name} is enabled, and was not contacted.")
                yield skipped if offline else await _channel(channel, config)


async def _channel(channel: Channel, config: Config) -> Finding:
    table = channel.Settings.table
    try:
        async with asyncio.timeout(CHANNEL_WAIT_S), connected(channel, config):
            pass
    except Exception as error:
        fix = f"Check its extra, its secrets and [{table}], as docs/channels.md describes."
        return Finding("channels", "fail", f"{channel.name}: {str(error) or 'It did not answer.'}", fix)
    if not config.section(channel.Settings).allow:
        fix = f"Put ids in {table}.allow. The server's log gives that of anyone who writes."
        return Finding("channels", "warn", f"{channel.name} signs in, but nobody is listed.", fix)
    return Finding("channels", "ok", f"{channel.name} signs in.")
