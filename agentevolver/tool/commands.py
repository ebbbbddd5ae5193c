"""Describing a tool, and calling it without a model, once or in bulk."""

import asyncio
from dataclasses import dataclass
from typing import Any

from pydantic import Field
from pydantic_core import to_json

from agentevolver.capability import (
    Conflict,
    Contexts,
    Forbidden,
    InvalidRequest,
    NotFound,
    compute_in_thread,
    with_pauses,
)
from agentevolver.event import Journal
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.store import Store, new_id

from .batch import map_tool
from .direct import call_tool
from .events import ToolCompleted
from .executor import Executor
from .handle import Tools
from .results import MAX_BATCH, ToolAnswer, ToolAnswers, ToolInfo, batch_answers

MAX_MESSAGE_CHARS = 64_000
MAX_DATA_BYTES = 512_000
MAX_RESULTS_BYTES = 1_030_000


class ToolParams(Params):
    name: Id
    session_id: Id | None = None


class CallToolParams(ToolParams):
    arguments: dict[str, Any] = Field(default_factory=dict)


class MapToolParams(ToolParams):
    calls: list[dict[str, Any]] = Field(max_length=MAX_BATCH)
    """The arguments of each call."""
    call_id: str | None = Field(None, pattern=r"^[a-zA-Z0-9_-]{1,64}$")
    """A new id of your choosing, by which to follow the batch's events or to stop it."""


class StopBatchParams(Params):
    call_id: Id


@dataclass
class ToolCommands(Commands):
    store: Store
    contexts: Contexts
    tools: Tools
    executor: Executor

    def __post_init__(self) -> None:
        self._stops: dict[tuple[str, str], asyncio.Event] = {}

    @command(role="user")
    async def _command_tool_get(self, params: ToolParams, call: Call) -> ToolInfo:
        """Describe the version of a tool that a call would reach, even if only a task can call it."""
        ctx = await self.contexts.for_reading(call.user, params.session_id)
        try:
            tool = await self.tools.get(params.name, ctx)
        except Forbidden:
            if (listed := await self.tools.listed(params.name, ctx)) is None:
                raise
            tool = listed
        return ToolInfo.model_validate(tool, from_attributes=True)

    @command(role="user", changes=True, repeatable=True)
    async def _command_tool_call(self, params: CallToolParams, call: Call) -> ToolAnswer:
        """Call a tool as a model would. A failing tool, or bad arguments, give `success: false`.

        With no session it runs in an empty scratch workspace, logs to the runtime's stream, and is
        refused if it needs an approval.
        """
        if params.name.startswith("propose_"):  # Models examine and try it, as for `extension.propose`.
            await self.gateway.admit_task(call.user)
        receipt = call.receipt
        if receipt and self.store.shared:  # Another gateway may have the same call.
            await receipt.claim()
        async with self.contexts.for_work(call.user, params.session_id) as ctx:
            # Only a call with an effect claims its key, and its result and its receipt share a commit.
            claim = receipt.claim if receipt else None
            answer = _answer(await call_tool(self.executor, params.name, params.arguments, ctx, claim))
            settle = receipt.settling(answer) if receipt else None
            await ctx.require(Journal).flush(along=settle)
        return answer

    @command(role="user", changes=True, repeatable=True)
    async def _command_tool_map(self, params: MapToolParams, call: Call) -> ToolAnswers:
        """Call a tool once for each set of arguments, as `tool.call` would, with one approval for all.

        Calls with no effect run in parallel, and others in order. A failure loses no other result.
        """
        if params.name.startswith("propose_"):
            raise InvalidRequest("Proposals are made one at a time.")
        receipt, call_id = call.receipt, params.call_id or new_id("c")
        if receipt and self.store.shared:
            await receipt.claim()
        if (key := (call.user.name, call_id)) in self._stops:
            raise Conflict("A batch with this call_id is running.")
        stop = self._stops[key] = asyncio.Event()
        try:
            async with self.contexts.for_work(call.user, params.session_id) as ctx:
                claim = receipt.claim if receipt else None
                batch = await map_tool(
                    self.executor, params.name, params.calls, ctx, call_id=call_id, claim=claim, stop=stop
                )
                answers = await compute_in_thread(_answers, batch, len(params.calls))
                await ctx.require(Journal).flush(along=receipt.settling(answers) if receipt else None)
        finally:
            del self._stops[key]
        return answers

    @command(role="user")
    async def _command_tool_stop(self, params: StopBatchParams, call: Call) -> None:
        """Stop a batch that you began on this gateway. Its `tool.map` answers with the results so far."""
        if (stop := self._stops.get((call.user.name, params.call_id))) is None:
            raise NotFound("No batch of yours with this call_id is running here.")
        stop.set()


def _answers(batch: ToolCompleted, count: int) -> ToolAnswers:
    results, room = [], MAX_RESULTS_BYTES
    for answer in with_pauses(batch_answers(batch, count)):
        if (room := room - len(answer.model_dump_json().encode()) - 1) < 0:
            break
        results.append(answer)
    return ToolAnswers(
        call_id=batch.call_id, message=batch.message, results=results, truncated=len(results) < count
    )


def _answer(result: ToolCompleted) -> ToolAnswer:
    data_fits = len(to_json(result.data)) <= MAX_DATA_BYTES
    return ToolAnswer(
        success=result.success,
        message=result.message[:MAX_MESSAGE_CHARS],
        data=result.data if data_fits else None,
        version=result.version,
        digest=result.digest,
        call_id=result.call_id,
        truncated=not data_fits or len(result.message) > MAX_MESSAGE_CHARS,
    )
