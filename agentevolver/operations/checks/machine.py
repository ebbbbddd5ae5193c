"""Checking this machine: its sandbox, disk and port, and the dashboard's build."""

import asyncio
import errno
import shutil
import socket

from agentevolver.capability import AgentEvolverError
from agentevolver.client import Address
from agentevolver.config import Config
from agentevolver.gateway import GatewaySettings, missing_dashboard
from agentevolver.sandbox import Sandbox, SandboxError

from ..types import Finding, Findings

MB = 1024 * 1024
MIN_FREE_MB = 16
LOW_FREE_MB = 512
GATEWAY_WAIT_S = 15
_INSTALL_BUBBLEWRAP = (
    "On Linux, install bubblewrap (apt install bubblewrap) and allow unprivileged user namespaces."
)


async def check_sandbox(config: Config) -> Findings:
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


async def check_disk(config: Config) -> Findings:
    free_mb = shutil.disk_usage(config.home).free // MB
    detail = f"{free_mb:,} MB are free."
    if free_mb >= LOW_FREE_MB:
        yield Finding("disk", "ok", detail)
    else:
        fix = "Make room, for instance with `agentevolver session delete`. On a full disk, tasks fail."
        yield Finding("disk", "warn" if free_mb >= MIN_FREE_MB else "fail", detail, fix)


async def check_port(config: Config) -> Findings:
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


async def check_dashboard(config: Config) -> Findings:
    if missing := missing_dashboard():
        yield Finding("dashboard", "warn", *missing)
    else:
        yield Finding("dashboard", "ok", "It is built.")
