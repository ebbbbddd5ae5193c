"""Changing the home's skills. Every user's agents read those, so only an operator's agent may ask to."""

from typing import Any

from pydantic import Field

from agentevolver.capability import Context, Response
from agentevolver.skill import Skills
from agentevolver.tool import Tool


class InstallSkillTool(Tool):
    name: str = Field(default="install_skill")
    description: str = Field(default="Install skills from a folder or git URL.")
    mutates: bool = Field(default=True)
    writes_workspace = False

    async def is_available(self, ctx: Context) -> bool:
        return ctx.user.is_operator

    def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str:
        return "An installed skill gives instructions to the agents of every session."

    async def __call__(self, source: str, names: list[str] | None = None, *, ctx: Context) -> Response:
        result = await ctx.require(Skills).install(source, names or (), within=ctx.workspace)
        passed_over = "".join(f"\nPassed over {each.path}: {each.reason}" for each in result.problems)
        notices = "".join(f"\n{each}" for each in result.notices)
        return Response(
            message=f"Installed: {', '.join(result.installed) or 'nothing'}.{notices}{passed_over}",
            data={"installed": result.installed},
        )


class RemoveSkillTool(Tool):
    name: str = Field(default="remove_skill")
    description: str = Field(default="Remove an installed skill.")
    mutates: bool = Field(default=True)
    writes_workspace = False

    async def is_available(self, ctx: Context) -> bool:
        skills = ctx.optional(Skills)
        return ctx.user.is_operator and skills is not None and skills.any_installed

    def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str:
        return "This deletes the skill's folder, for every session."

    async def __call__(self, name: str, ctx: Context) -> Response:
        await ctx.require(Skills).remove(name)
        return Response(message=f"Removed {name}.")
