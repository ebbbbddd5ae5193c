"""Choosing the sandbox's level, which `hello` reports."""

from pathlib import Path

from agentevolver.config import Config
from agentevolver.runtime import RuntimeInfo, Services
from agentevolver.workspace import WritableFolders, protect

from .moving import follow_move
from .server import Sandbox
from .settings import ShellSettings


async def wire_home(config: Config) -> None:
    follow_move(config.home.resolve())
    if config.env_file.parent != config.home:
        protect(config.env_file)  # It can widen the sandbox, and fill in an MCP server's command.
    for folder in config.section(ShellSettings).writable:
        WritableFolders(config.home).add(Path(folder).expanduser())


async def wire(services: Services, config: Config, info: RuntimeInfo) -> None:
    sandbox = await services.start(Sandbox(config.home, config.settings.sandbox))
    info["sandbox"] = sandbox.level
