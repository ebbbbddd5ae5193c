"""Opening, wiring and closing everything."""

from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

from agentevolver.agent import Agents, Runner, agent_manager, middleware_manager
from agentevolver.approval import Approvals, Hosts
from agentevolver.capability import Catalogue, Manager
from agentevolver.cluster import Node, SessionResources
from agentevolver.config import Config
from agentevolver.connector import Connectors
from agentevolver.environment import ActionTools, Environments, environment_manager
from agentevolver.event import Log
from agentevolver.extension import ComponentFolder, Extensions, add_kinds
from agentevolver.memory import Memories, memory_manager
from agentevolver.model import Models, provider_manager
from agentevolver.plugin import Plugins, registering
from agentevolver.sandbox import Sandbox, ShellSettings
from agentevolver.session import Deletions, EmbeddedQueue, Sessions, TaskQueue, Tasks, Worker, charge_user
from agentevolver.skill import Skills
from agentevolver.store import open_store
from agentevolver.tool import Executor, Handle, HostApprover, TrustedTools, tool_manager
from agentevolver.workspace import EnvSecrets, WritableFolders, protect

from .builtins import discover_builtins
from .lock import lock_home
from .types import Part

P = TypeVar("P", bound=Part)
T = TypeVar("T")

MANAGERS: tuple[Manager[Any], ...] = (
    provider_manager,
    tool_manager,
    agent_manager,
    middleware_manager,
    environment_manager,
    memory_manager,
)


class Runtime:
    """One home's agents, tools and sessions. Use it with `async with`."""

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or Config.load()
        self.services: dict[type, object] = {Config: self.config}
        """What `ctx.require` finds."""
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        discover_builtins(*MANAGERS)
        self.config.check()  # Only now, since built-ins declare tables of their own.
        try:
            await self._open_foundations()
            await self._open_capabilities()
            await self._open_sessions()
        except BaseException:
            await self._stack.aclose()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def catalogues(self) -> list[Catalogue[Any]]:
        return [self.tools, self.agents, self.skills.catalogue, self.environments.catalogue]

    async def _open_foundations(self) -> None:
        config, settings = self.config, self.config.settings
        config.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._stack.enter_context(lock_home(config.home, shared=bool(settings.temporal_address)))
        await self._start(config)
        self.store = await open_store(config.home, settings.database_url)
        self._stack.push_async_callback(self.store.close)
        self.log = self._provide(Log(self.store, config.redactor))
        await self.log.start()
        await self._record_writable_folders()
        self.sandbox = await self._start(Sandbox(config.home, settings.sandbox))
        self.models = await self._start(Models(config))

    async def _record_writable_folders(self) -> None:
        """Before any program is looked for, and for a home that is older than its record."""
        if self.config.env_file.parent != self.config.home:
            protect(self.config.env_file)  # It can widen the sandbox, and fill in an MCP server's command.
        rows = await self.store.all("SELECT DISTINCT workspace FROM sessions WHERE workspace IS NOT NULL")
        shared = self.config.section(ShellSettings).writable
        for folder in (*(row["workspace"] for row in rows), *shared):
            WritableFolders(self.config.home).add(Path(folder).expanduser())

    async def _open_capabilities(self) -> None:
        self.tools = Catalogue[Handle]("tool", TrustedTools(tool_manager))
        self.agents = Agents(self.config.home)
        self.approvals = self._provide(Approvals(self.log, self.config))
        self.services[HostApprover] = Hosts(self.approvals)
        secrets = self._provide(EnvSecrets(self.config))
        self.executor = self._provide(Executor(self.tools, self.approvals, self.config, secrets))
        self.runner = self._provide(Runner(self.agents, self.models, self.executor, self.config, secrets))
        self.skills = self._provide(Skills(self.config, self.sandbox))
        self.memories = self._provide(Memories(self.log, self.config, self.models))
        self.runner.briefings += [self.skills.briefing, self.memories.briefing, self.approvals.briefing]
        self.environments = await self._start(Environments())
        self.tools.add(ActionTools(self.environments))
        self.extensions = await self._start(
            Extensions(self.log, self.config, self.sandbox, self.models, self.approvals, charge_user)
        )
        self.tools.add(self.extensions.tools)
        add_kinds(
            self.extensions,
            self.log,
            self.sandbox,
            self.tools,
            self.skills,
            self.agents,
            self.environments,
        )
        self.runner.briefings.append(self.extensions.briefing)
        self.connectors = await self._start(Connectors(self.config))
        self.tools.add(self.connectors)
        self.plugins = await self._start(
            Plugins(self.config, {each.base: registering(each) for each in MANAGERS})
        )

    async def _open_sessions(self) -> None:
        self.sessions = Sessions(self.log, self.config, self.approvals.modes, self.services)
        self.worker = Worker(
            self.log, self.runner, self.approvals, self.sessions.context, self.extensions.generation
        )
        self.queue = await self._start(self._choose_queue())
        self.tasks = Tasks(self.log, self.worker, self.queue, self.config)
        self.tasks.after(lambda ctx, _: self.memories.extract(ctx))
        self.sessions.releases += [self.environments.release, self.sandbox.release]
        self.deletions = await self._start(Deletions(self.log, self.sessions, self.tasks, self.sandbox))
        self.components = await self._start(
            ComponentFolder(self.extensions, self.log, self.config, self.services)
        )

    def _choose_queue(self) -> TaskQueue:
        if not self.config.settings.temporal_address:
            return EmbeddedQueue(self.worker, self.store, self.config)
        resources = SessionResources(
            lambda session_id: (
                self.environments.has_open(session_id) or bool(self.sandbox.jobs.of(session_id))
            ),
            self.sessions.release,
        )
        return Node(self.worker, self.store, self.config, resources)

    async def _start(self, part: P) -> P:
        await part.start()
        self._stack.push_async_callback(part.close)
        return self._provide(part)

    def _provide(self, service: T) -> T:
        self.services[type(service)] = service
        return service
