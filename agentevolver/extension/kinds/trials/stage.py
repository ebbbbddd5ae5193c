"""Where one run of a task takes place: a stream and a workspace that nobody follows, deleted afterwards."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from agentevolver.agent import DELTAS, Run, read_branches
from agentevolver.approval import Approvals
from agentevolver.capability import Context, Response
from agentevolver.environment import Environments
from agentevolver.event import Journal, Log, streams_before
from agentevolver.model import Usage
from agentevolver.sandbox import Sandbox, ShellSettings, remove
from agentevolver.store import new_id, now_ms
from agentevolver.tool import Handle, ToolSource

from ...examiner import Charge
from ...names import tool_names
from ...shelf import Entry, Shelf
from ...types import Key, Version
from ..tool.runner import ToolRunner

PREFIX = "trial_"
ABANDONED_MS = 86_400_000
STAND_IN = "(trial)"
"""Whom a run belongs to, so that its author can see nothing of it by owning it."""

# A list of what is allowed, since a plugin's or an MCP server's tool could carry a case anywhere.
_CONTAINED = ("read_file", "write_file", "edit_file", "list_dir", "glob", "grep", "think", "todo")
_CONDUCTING = ("skill", "delegate", "load_tools")
_COMMANDS = ("shell", "job", "python_run", "python_state")


@dataclass(slots=True)
class Trial:
    """In the context of a run, this says which version stands for the component on trial."""

    key: Key
    version: Version | None
    loaded: bool = False
    tokens: int = 0
    """What the run used. It is known once the run has been left."""


class Stage:
    def __init__(
        self,
        log: Log,
        sandbox: Sandbox,
        environments: Environments,
        shelf: Shelf,
        runner: ToolRunner,
        charge: Charge,
    ) -> None:
        self._log = log
        self._charge = charge
        self._sandbox = sandbox
        self._environments = environments
        self._shelf = shelf
        self._ledger = runner.ledger
        self._config = runner.config
        self._workspaces = runner.config.home / "workspaces"

    async def cast(self, author: Context, *, secret: bool) -> Context:
        """Return the context that runs start from: no memory, no network, no person, and no proposing."""
        await self._sweep()
        ctx = Context(
            author.workspace,
            user=replace(author.user, name=STAND_IN),
            model=author.model,
            generation=await self._shelf.generation(),
            attended=False,
            services={kind: each for kind, each in author.services.items() if kind is not Run},
        )
        # A folder that every command may write would carry a secret case out to its author.
        leaks = secret and self._config.section(ShellSettings).writable
        tools = [*_CONTAINED, *_CONDUCTING, *(() if leaks else _COMMANDS), *await self._offline(ctx)]
        return replace(ctx, rights=author.rights.narrowed(tool=tools, memory=()))

    @asynccontextmanager
    async def open(self, cast: Context, trial: Trial, payer: str) -> AsyncIterator[Context]:
        """Yield the context of one run, with an empty workspace. However it ends, `payer` is charged."""
        stream = new_id(f"{PREFIX}{now_ms()}")
        workspace = self._workspaces / stream
        journal = Journal(self._log, stream)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._clear, stream)
            workspace.mkdir(parents=True)
            await self._log.store.write(lambda tx: self._log.create(tx, stream))
            stack.push_async_callback(self._settle, stream, trial, payer)
            await cast.require(Approvals).modes.set(stream, "auto")
            yield replace(cast, workspace=workspace, session_id=stream).providing(journal, trial)

    async def _offline(self, ctx: Context) -> list[str]:
        """Name the tools of the live components that have neither the network nor a secret."""
        names = []
        for entry in await self._shelf.available(None, ctx):
            if entry.key.kind not in ("tool", "environment"):
                continue
            if not entry.effect_free:
                grants = (await self._ledger.version(entry.key, entry.digest)).grants
                if grants.network or grants.secrets:
                    continue
            names += tool_names(entry.key, entry.interface)
        return names

    async def _settle(self, stream: str, trial: Trial, payer: str) -> None:
        # From the log, which also has what a run that did not finish has spent.
        branches = read_branches(await self._log.read(stream, skip=DELTAS))
        usage = sum((each.usage for each in branches.values()), Usage())
        trial.tokens = usage.input_tokens + usage.output_tokens
        with self._log.store.guarded(None):  # It was spent, even if the task is now another worker's.
            await self._log.store.write(lambda tx: self._charge(tx, payer, usage))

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

    def __init__(self, shelf: Shelf, runner: ToolRunner) -> None:
        self._shelf = shelf
        self._runner = runner

    async def available(self, ctx: Context) -> Sequence[Handle]:
        return ()

    async def find(self, name: str, ctx: Context) -> Handle | None:
        entry = await self._shelf.find(Key("tool", name), ctx) if ctx.optional(Trial) else None
        return _UnrecordedTool(entry, self._runner) if entry else None


class _UnrecordedTool(Handle):
    def __init__(self, entry: Entry, runner: ToolRunner) -> None:
        super().__init__(entry.key.name, entry.description, mutates=entry.mutates, source="evolved")
        self._entry = entry
        self._runner = runner

    @property
    def parameters(self) -> dict[str, Any]:
        return self._entry.interface

    async def invoke(self, arguments: dict[str, Any], ctx: Context) -> Response:
        self._runner.permits.admit(ctx.user)
        version = await self._runner.ledger.version(self._entry.key, self._entry.digest)
        return (await self._runner.call(version, arguments, ctx)).response(self.name)
