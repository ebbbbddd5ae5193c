"""Listing, reading, installing and removing skills."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from agentevolver.capability import Context, Forbidden
from agentevolver.runtime import direct_context
from agentevolver.skill import Problem, Skill

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result

PAGE_SKILLS = 100
MAX_PROBLEMS = 100
MAX_BODY_CHARS = 100_000


class SkillPlace(Params):
    session_id: Id | None = None
    """Include this session's drafts and its workspace's skills."""
    workspace: str | None = Field(None, max_length=4096, pattern=r"^/[^\x00-\x1f]*$")
    """Include the skills of this folder on the gateway's machine. For operators."""


class ListSkillsParams(SkillPlace):
    cursor: str | None = Field(None, max_length=256)


class SkillSummary(Result):
    name: str
    description: str
    source: str
    """`home`, `builtin`, `evolved` or `workspace`."""
    version: int | None
    digest: str | None
    warnings: list[str]
    """Where its `SKILL.md` departs from the format."""


class SkillPage(Result):
    skills: list[SkillSummary]
    problems: list[Problem]
    """The folders that cannot be used, on the first page."""
    next_cursor: str | None


class GetSkillParams(SkillPlace):
    name: Id


class SkillDetail(SkillSummary):
    body: str
    """Its instructions, up to 100,000 characters."""
    files: list[str]


class InstallSkillsParams(Params):
    source: str = Field(max_length=4096, pattern=r"^[^\x00-\x1f]+$")
    """A git URL, or the absolute path of a folder on the gateway's machine."""
    names: list[Id] = Field([], max_length=1000)
    """The skills to take. By default, all that are there."""
    replace: bool = False


class InstalledSkills(Result):
    installed: list[str]
    problems: list[Problem]
    """What was passed over."""


class RemoveSkillParams(Params):
    name: Id


class SkillCommands(Commands):
    @command(role="user")
    async def _command_skill_list(self, params: ListSkillsParams, call: Call) -> SkillPage:
        """List the skills by name, and the folders that could not be read with the reasons."""
        async with self._context(params, call) as ctx:
            skills = sorted(await self.runtime.skills.available(ctx), key=lambda skill: skill.name)
            problems = [] if params.cursor else await self.runtime.skills.problems(ctx)
        rest = [skill for skill in skills if skill.name >= (params.cursor or "")]
        return SkillPage(
            skills=[_summary(skill) for skill in rest[:PAGE_SKILLS]],
            problems=problems[:MAX_PROBLEMS],
            next_cursor=rest[PAGE_SKILLS].name if len(rest) > PAGE_SKILLS else None,
        )

    @command(role="user")
    async def _command_skill_get(self, params: GetSkillParams, call: Call) -> SkillDetail:
        """Read a skill's instructions, and the names of its files."""
        async with self._context(params, call) as ctx:
            skill = await self.runtime.skills.catalogue.get(params.name, ctx)
        return SkillDetail(
            **dict(_summary(skill)),
            body=skill.manual.body[:MAX_BODY_CHARS],
            files=sorted(await skill.files()),
        )

    @command(role="operator", changes=True)
    async def _command_skill_install(self, params: InstallSkillsParams, call: Call) -> InstalledSkills:
        """Copy one skill or many into the home. One that is there already gives `conflict`."""
        result = await self.runtime.skills.install(params.source, params.names, replace=params.replace)
        return InstalledSkills(installed=result.installed, problems=result.problems[:MAX_PROBLEMS])

    @command(role="operator", changes=True)
    async def _command_skill_remove(self, params: RemoveSkillParams, call: Call) -> None:
        """Delete a skill from the home."""
        await self.runtime.skills.remove(params.name)

    @asynccontextmanager
    async def _context(self, place: SkillPlace, call: Call) -> AsyncIterator[Context]:
        if place.workspace and not call.user.is_operator:
            raise Forbidden("Only an operator can choose a folder.")
        async with direct_context(self.runtime, call.user, place.session_id) as ctx:
            yield replace(ctx, workspace=Path(place.workspace).resolve()) if place.workspace else ctx


def _summary(skill: Skill) -> SkillSummary:
    return SkillSummary(
        name=skill.name,
        description=skill.description,
        source=skill.source,
        version=skill.version,
        digest=skill.digest,
        warnings=list(skill.manual.warnings),
    )
