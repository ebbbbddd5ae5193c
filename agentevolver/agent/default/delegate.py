"""The tool by which an agent hands work to another."""

from pydantic import Field
from pydantic_core import to_jsonable_python

from agentevolver.capability import Context, Response, ResponseType
from agentevolver.tool import Caller, Tool

from ..events import CUT_SHORT_NOTICE
from ..run import Run
from ..server import Runner
from ..types import DELEGATE, TaskError


class DelegateTool(Tool):
    name: str = Field(default=DELEGATE)
    description: str = Field(
        default="Give a job to an agent that sees only the request and files. Several run at once."
    )
    # It changes nothing itself, and each call of the sub-agent's meets the session's mode.
    mutates: bool = Field(default=False)

    async def is_available(self, ctx: Context) -> bool:
        run = ctx.optional(Run)
        # Code is not resumed after a crash, and a sub-agent that it had begun would be left open.
        return run is not None and run.can_delegate and Caller.of(ctx) is None

    async def __call__(self, agent: str, request: str, ctx: Context) -> Response:
        runner = ctx.require(Runner)
        try:
            outcome = await runner.delegate(await runner.agents.get(agent, ctx), request, ctx)
        except TaskError as error:
            message = f"{agent} did not finish, and may have done part of the job. {error}"
            return Response(type=ResponseType.AGENT, success=False, message=message)
        message = f"{outcome.text}\n\n[{CUT_SHORT_NOTICE}]" if outcome.cut_short else outcome.text
        return Response(type=ResponseType.AGENT, message=message, data=to_jsonable_python(outcome.output))
