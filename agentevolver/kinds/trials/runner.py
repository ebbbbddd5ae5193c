"""One run of a case's task, in a stream and a workspace of its own that are deleted afterwards."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from agentevolver.agent import DELTAS, Agent, Run, Runner, TaskError, read_branches
from agentevolver.approval import Approvals
from agentevolver.capability import AgentEvolverError, Context, Response, Unavailable
from agentevolver.component import (
    FILE_KEYS,
    MAX_CASE_FILE_BYTES,
    CatalogueEntry,
    Components,
    Composition,
    Json,
    Key,
    LiveVersions,
    Permits,
    Version,
    tool_names,
)
from agentevolver.config import Config, Section
from agentevolver.environment import Environments
from agentevolver.event import Journal, Log, streams_before
from agentevolver.meter import Account
from agentevolver.model import ModelError, Usage
from agentevolver.sandbox import Sandbox, ShellSettings, remove
from agentevolver.store import new_id, now_ms
from agentevolver.tool import Handle, ToolSource
from agentevolver.workspace import Workspace

from ..runner import ToolRunner
from .cases import unmet

PREFIX = "trial_"
ABANDONED_MS = 86_400_000
TRIAL_USER = "(trial)"
"""Whom a run belongs to, so that its author can see nothing of it by owning it."""

# A list of what is allowed, since a plugin's or an MCP server's tool could carry a case anywhere.
_WORKSPACE_TOOLS = ("read_file", "write_file", "edit_file", "list_dir", "glob", "grep", "think", "todo")
_DELEGATING_TOOLS = ("skill", "delegate", "load_tools")
_COMMAND_TOOLS = ("shell", "job", "python_run", "python_state")


class TrialSettings(Section):
    table = "trials"

    runs: int = Field(3, ge=1, le=10, description="How often a skill's or agent's case is run on each side.")
    max_steps: int = Field(20, ge=1, description="How many replies one such run may take.")
    max_time_s: float = Field(300, gt=0, description="How long one such run may take.")


@dataclass(slots=True)
class Trial:
    """In the context of a run, this says which version stands for the component on trial."""

    key: Key
    version: Version | None
    loaded: bool = False
    tokens: int = 0
    """What the run used. It is known once the run has been left."""


class TrialRunner:
    def __init__(
        self,
        log: Log,
        config: Config,
        sandbox: Sandbox,
        environments: Environments,
        approvals: Approvals,
        agent_runner: Runner,
        components: Components,
        live_versions: LiveVersions,
    ) -> None:
        self._log = log
        self._files = components.files
        self._config = config
        self._sandbox = sandbox
        self._environments = environments
        self._approvals = approvals
        self._agent_runner = agent_runner
        self._live_versions = live_versions
        self._workspaces = config.home / "workspaces"

    @property
    def settings(self) -> TrialSettings:
        return self._config.section(TrialSettings)

    async def base_context(self, author: Context, *, secret: bool) -> Context:
        """Return the context that runs start from: no memory, no network, no person, and no proposing."""
        await self._sweep()
        ctx = Context(
            author.workspace,
            user=replace(author.user, name=TRIAL_USER),
            model=author.model,
            generation=await self._live_versions.generation(),
            attended=False,
            services={kind: each for kind, each in author.services.items() if kind is not Run},
        )
        # A folder that every command may write would carry a secret case out to its author.
        leaks = secret and self._config.section(ShellSettings).writable
        tools = [
            *_WORKSPACE_TOOLS,
            *_DELEGATING_TOOLS,
            *(() if leaks else _COMMAND_TOOLS),
            *await self._offline(ctx),
        ]
        return replace(ctx, rights=author.rights.narrowed(tool=tools, memory=()))

    @asynccontextmanager
    async def open(self, base_context: Context, trial: Trial, payer: Account) -> AsyncIterator[Context]:
        """Yield the context of one run, with an empty workspace. `payer` is charged for all of it."""
        stream = new_id(f"{PREFIX}{now_ms()}")
        workspace = self._workspaces / stream
        journal = Journal(self._log, stream)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._clear, stream)
            workspace.mkdir(parents=True)
            await self._log.store.write(lambda tx: self._log.create(tx, stream))
            stack.push_async_callback(self._count_tokens, stream, trial)
            await self._approvals.modes.set(stream, "auto")
            yield replace(base_context, workspace=workspace, session_id=stream).providing(
                journal, trial, payer
            )

    async def run(self, agent: Agent, case: Json, ctx: Context) -> str | None:
        """Give an agent a case's task in an open run. Say what it got wrong, or return `None`."""
        workspace = Workspace(ctx.workspace, self._config.home)
        given, wanted = [await self._files.read(case.get(key, {})) for key in FILE_KEYS]
        await asyncio.to_thread(_lay_out, workspace, given)
        agent = self._limited(agent)
        try:
            outcome = await self._agent_runner.ask(agent, case["task"], ctx)
        except TaskError as error:
            # A model that cannot be reached says nothing about either side.
            if isinstance(error.__cause__, ModelError):
                raise Unavailable(f"The cases need a model, so there is no verdict. {error}") from None
            return f"It did not finish. {error}"
        return unmet(case, outcome, wanted, await asyncio.to_thread(_written, workspace, case))

    def _limited(self, agent: Agent) -> Agent:
        most = self.settings
        return agent.model_copy(
            update={
                "max_steps": min(agent.max_steps, most.max_steps),
                "max_time_s": min(agent.max_time_s or most.max_time_s, most.max_time_s),
            }
        )

    async def _offline(self, ctx: Context) -> list[str]:
        """Name the tools of the live components that have neither the network nor a secret."""
        names = []
        for entry in await self._live_versions.available(None, ctx):
            if entry.key.kind not in ("tool", "environment"):
                continue
            if not (entry.grants.reaches_out or entry.grants.secrets):
                names += tool_names(entry.key, entry.interface)
        return names

    async def _count_tokens(self, stream: str, trial: Trial) -> None:
        # From the log, which also has what a run that did not finish has spent.
        branches = read_branches(await self._log.read(stream, skip=DELTAS))
        usage = sum((each.usage for each in branches.values()), Usage())
        trial.tokens = usage.input_tokens + usage.output_tokens

    async def _clear(self, stream: str) -> None:
        await self._environments.release(stream)
        await self._sandbox.release(stream)
        await self._sandbox.forget(self._workspaces / stream)
        with suppress(OSError):
            await asyncio.to_thread(remove, self._workspaces / stream)
        with self._log.store.guarded(None):
            await self._log.store.write(lambda tx: self._log.delete(tx, stream))

    async def _sweep(self) -> None:
        """Remove what a crash left. Younger runs may be another process's, and still going."""
        before = f"{PREFIX}{now_ms() - ABANDONED_MS}"
        for stream in await self._log.store.read(lambda tx: streams_before(tx, PREFIX, before)):
            await self._clear(stream)


class UnrecordedTools(ToolSource):
    """Answers for evolved tools in a run. A count, a recording or a flag would tell of a secret case."""

    def __init__(
        self,
        live_versions: LiveVersions,
        components: Components,
        permits: Permits,
        runner: ToolRunner,
        composition: Composition,
    ) -> None:
        self._composition = composition
        self._live_versions = live_versions
        self._components = components
        self._permits = permits
        self._runner = runner

    async def available(self, ctx: Context) -> Sequence[Handle]:
        return ()

    async def find(self, name: str, ctx: Context) -> Handle | None:
        entry = await self._live_versions.find(Key("tool", name), ctx) if ctx.optional(Trial) else None
        return _UnrecordedTool(await self._composition.summed(entry, ctx), self) if entry else None

    async def call(self, entry: CatalogueEntry, arguments: Json, ctx: Context) -> Response:
        self._permits.admit(ctx.user)
        version = await self._components.version(entry.key, entry.digest)
        return (await self._runner.call(version, arguments, ctx)).response(version.name)


class _UnrecordedTool(Handle):
    def __init__(self, entry: CatalogueEntry, tools: UnrecordedTools) -> None:
        super().__init__(entry.key.name, entry.description, mutates=entry.mutates, source="evolved")
        self.repeatable = entry.effect_free
        self._entry = entry
        self._tools = tools

    @property
    def parameters(self) -> dict[str, Any]:
        return self._entry.interface

    async def invoke(self, arguments: dict[str, Any], ctx: Context) -> Response:
        return await self._tools.call(self._entry, arguments, ctx)


def _lay_out(workspace: Workspace, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        workspace.write(name, data)


def _written(workspace: Workspace, case: Json) -> dict[str, bytes]:
    files = {}
    for name in case.get("expect_files", ()):
        with suppress(AgentEvolverError):
            files[name] = workspace.read(name, max_bytes=MAX_CASE_FILE_BYTES + 1)
    return files
