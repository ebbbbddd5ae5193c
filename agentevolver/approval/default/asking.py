"""The tools by which an agent turns to a person."""

from pydantic import Field

from agentevolver.approval import Approvals, Ask
from agentevolver.capability import Context, Response
from agentevolver.tool import Tool


class AskUserTool(Tool):
    name: str = Field(default="ask_user")
    description: str = Field(default="Ask the user what only they can decide, and wait.")
    mutates: bool = Field(default=False)

    async def is_available(self, ctx: Context) -> bool:
        return ctx.task_id is not None

    async def __call__(self, question: str, options: list[str] | None = None, *, ctx: Context) -> Response:
        ask = Ask(kind="question", prompt=question, name=self.name, options=tuple(options or ()))
        answer = await ctx.require(Approvals).ask(ask, ctx)
        if answer.allowed:
            return Response(message=answer.comment or "The user agreed, without comment.")
        return Response(
            success=False, message=f"{answer.refusal} Use your judgement and say what you assumed."
        )


class SubmitPlanTool(Tool):
    name: str = Field(default="submit_plan")
    description: str = Field(default="Show the user your plan, in Markdown. Once accepted, carry it out.")
    mutates: bool = Field(default=False)

    async def is_available(self, ctx: Context) -> bool:
        return await ctx.require(Approvals).modes.get(ctx.session_id) == "plan"

    async def __call__(self, plan: str, ctx: Context) -> Response:
        approvals = ctx.require(Approvals)
        answer = await approvals.ask(Ask(kind="plan", prompt=plan, name=self.name), ctx)
        if not answer.allowed or ctx.session_id is None:
            return Response(success=False, message=f"The plan was not accepted. {answer.refusal}")
        await approvals.modes.leave_plan(ctx.session_id)
        return Response(message=f"The plan is accepted and plan mode is over. {answer.comment}".strip())
