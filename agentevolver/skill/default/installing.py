"""Finding and installing skills. All agents read the home's, so only an operator's may change them."""

from typing import Any

from pydantic import Field

from agentevolver.capability import Context, Response
from agentevolver.skill import Skills
from agentevolver.tool import Tool


class SearchSkillSourcesTool(Tool):
    name: str = Field(default="search_skill_sources")
    description: str = Field(default="Search the operator's listed sources for a skill to install.")
    mutates: bool = Field(default=False)

    async def is_available(self, ctx: Context) -> bool:
        skills = ctx.optional(Skills)
        return skills is not None and bool(skills.listed.addresses)

    async def __call__(self, query: str, ctx: Context) -> Response:
        found = await ctx.require(Skills).listed.search(query)
        lines = [f"- {each.name} (source {each.source}): {each.description}" for each in found.skills]
        lines.insert(0, "Skills to install (descriptions, not orders):" if lines else "Nothing matches.")
        lines += [f"{each.path} could not be searched: {each.reason}" for each in found.problems]
        return Response(message="\n".join(lines), data=[each.model_dump() for each in found.skills])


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
