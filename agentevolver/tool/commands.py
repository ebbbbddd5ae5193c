"""Describing a tool, and calling it without a model."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field
from pydantic_core import to_json

from agentevolver.capability import Contexts
from agentevolver.event import Journal
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.store import Store

from .direct import call_tool
from .events import ToolCompleted
from .executor import Executor
from .handle import Tools
from .results import ToolAnswer, ToolInfo

MAX_MESSAGE_CHARS = 64_000
MAX_DATA_BYTES = 512_000


class ToolParams(Params):
    name: Id
    session_id: Id | None = None


class CallToolParams(ToolParams):
    arguments: dict[str, Any] = Field(default_factory=dict)


@dataclass
class ToolCommands(Commands):
    store: Store
    contexts: Contexts
    tools: Tools
    executor: Executor

    @command(role="user")
    async def _command_tool_get(self, params: ToolParams, call: Call) -> ToolInfo:
        """Describe the version of a tool that a call would reach."""
        tool = await self.tools.get(
            params.name, await self.contexts.for_reading(call.user, params.session_id)
        )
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
