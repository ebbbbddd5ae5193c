"""The tool by which an agent gets its deferred tools."""

from pydantic import Field

from agentevolver.capability import Context, Response
from agentevolver.tool import Executor, Tool

from ..offering import LOAD_TOOLS
from ..run import Run


class LoadToolsTool(Tool):
    name: str = Field(default=LOAD_TOOLS)
    description: str = Field(default="Get the tools that an agent is told of only by name.")
    mutates: bool = Field(default=False)

    async def is_available(self, ctx: Context) -> bool:
        run = ctx.optional(Run)
        return run is not None and bool(run.agent.deferred_tools)

    async def __call__(self, names: list[str], ctx: Context) -> Response:
        # The call's presence in the log is what loads them. All that is left is to report a wrong name.
        for name in names:
            await ctx.require(Executor).tools.get(name, ctx)
        return Response(message=f"You can now call {', '.join(names)}.")
