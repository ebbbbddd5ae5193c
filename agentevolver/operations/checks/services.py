"""Checking what lies outside: the model, MCP servers and channels."""

import asyncio
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agentevolver.channel import Channel, channel_manager, connected
from agentevolver.config import Config
from agentevolver.connector import Connectors
from agentevolver.model import ErrorKind, ModelError, Models, provider_manager

from ..types import Finding, Findings
from .settings import with_plugins

CHANNEL_WAIT_S = 60
_MODEL_FIXES: dict[ErrorKind | None, str] = {
    "unconfigured": "Run `agentevolver onboard`, or choose another AGENTEVOLVER_MODEL.",
    "auth": "Replace the key with one that the provider accepts.",
    "quota": "Add credit to the account, or choose another model with AGENTEVOLVER_MODEL.",
    "transient": "Check the provider's address, this machine's network and its proxy, then try again.",
}


@asynccontextmanager
async def _models(config: Config) -> AsyncIterator[Models]:
    """Yield the models that a server would have, those of plugins included."""
    async with with_plugins(config, provider_manager):
        models = Models(config)
        try:
            yield models
        finally:
            await models.close()


async def check_model(config: Config) -> Findings:
    async with _models(config) as models:
        probe = await models.probe()
    if not probe.ok:
        fix = _MODEL_FIXES.get(probe.kind, "Check the model's name. It is written provider:model.")
        yield Finding("model", "fail", probe.message, fix)
    elif probe.priced:
        yield Finding("model", "ok", probe.message)
    else:
        detail = f"{probe.message} Its price is unknown, so budgets cannot stop it, and caps refuse it."
        yield Finding("model", "warn", detail, "Give its price under [models.prices] in config.toml.")


async def check_model_offline(config: Config) -> Findings:
    try:
        async with _models(config) as models:
            model = await models.get()
    except ModelError as error:
        yield Finding("model", "fail", error.message, _MODEL_FIXES["unconfigured"])
    else:
        yield Finding("model", "skip", f"{model.id} is configured, and was not asked.")


async def check_mcp(config: Config) -> Findings:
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
        elif server.login == "needed":
            fix = f"Run: agentevolver connector login {shlex.quote(server.name)}"
            yield Finding("mcp", "fail", f"{server.name} needs signing in.", fix)
        elif server.state != "connected":
            fix = f"Check the command or address of {entry}, or disable it there."
            yield Finding("mcp", "fail", f"{server.name}: {server.error}", fix)
        elif server.warnings:
            yield Finding("mcp", "warn", f"{server.name}: {' '.join(server.warnings)}", f"Review {entry}.")
        else:
            yield Finding("mcp", "ok", f"{server.name} is connected. Tools: {len(server.tools)}.")


async def check_mcp_offline(config: Config) -> Findings:
    yield Finding("mcp", "skip", "No server was started.")


async def check_channels(config: Config, *, offline: bool) -> Findings:
    async with with_plugins(config, channel_manager):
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
