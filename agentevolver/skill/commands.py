"""Listing, reading, installing and removing skills."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from agentevolver.capability import Context, Contexts, Forbidden
from agentevolver.protocol import Call, Commands, Id, Params, command

from .parsing import MAX_DESCRIPTION_CHARS
from .results import FoundSkills, InstalledSkills, SkillDetail, SkillPage, SkillSummary
from .server import Skills
from .types import Skill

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


class GetSkillParams(SkillPlace):
    name: Id


class InstallSkillsParams(Params):
    source: str = Field(max_length=4096, pattern=r"^[^\x00-\x1f]+$")
    """A git URL, or the absolute path of a folder on the gateway's machine."""
    names: list[Id] = Field([], max_length=1000)
    """The skills to take. By default, all that are there."""
    replace: bool = False


class RemoveSkillParams(Params):
    name: Id


class SearchSkillsParams(Params):
    query: str = Field("", max_length=2000)


class DescribeSkillParams(Params):
    name: Id
    description: str = Field(min_length=1, max_length=MAX_DESCRIPTION_CHARS)
    expected: str | None = None
    """`conflict` if this is no longer its description."""


@dataclass
class SkillCommands(Commands):
    contexts: Contexts
    skills: Skills

    @command(role="user")
    async def _command_skill_list(self, params: ListSkillsParams, call: Call) -> SkillPage:
        """List the skills by name, and the folders that could not be read with the reasons."""
        async with self._context(params, call) as ctx:
            skills = sorted(await self.skills.available(ctx), key=lambda skill: skill.name)
            problems = [] if params.cursor else await self.skills.problems(ctx)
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
            skill = await self.skills.catalogue.get(params.name, ctx)
        return SkillDetail(
            **dict(_summary(skill)),
            body=skill.skill_file.body[:MAX_BODY_CHARS],
            files=sorted(await skill.files()),
        )

    @command(role="operator", changes=True)
    async def _command_skill_install(self, params: InstallSkillsParams, call: Call) -> InstalledSkills:
        """Copy one skill or many into the home. One that is there already gives `conflict`."""
        result = await self.skills.install(params.source, params.names, replace=params.replace)
        return InstalledSkills(
            installed=result.installed, problems=result.problems[:MAX_PROBLEMS], notices=result.notices
        )

    @command(role="operator", changes=True)
    async def _command_skill_remove(self, params: RemoveSkillParams, call: Call) -> None:
        """Delete a skill from the home."""
        await self.skills.remove(params.name)

    @command(role="user")
    async def _command_skill_search(self, params: SearchSkillsParams, call: Call) -> FoundSkills:
        """Search the sources in `skills.sources` for skills to install."""
        return await self.skills.listed.search(params.query)

    @command(role="operator", changes=True)
    async def _command_skill_describe(self, params: DescribeSkillParams, call: Call) -> None:
        """Write another description into an installed skill's `SKILL.md`, such as one from `skill.tune`."""
        await self.skills.describe(params.name, params.description, params.expected)

    @asynccontextmanager
    async def _context(self, place: SkillPlace, call: Call) -> AsyncIterator[Context]:
        if place.workspace and not call.user.is_operator:
            raise Forbidden("Only an operator can choose a folder.")
        async with self.contexts.for_work(call.user, place.session_id) as ctx:
            yield replace(ctx, workspace=Path(place.workspace).resolve()) if place.workspace else ctx


def _summary(skill: Skill) -> SkillSummary:
    return SkillSummary(
        name=skill.name,
        description=skill.description,
        source=skill.source,
        version=skill.version,
        digest=skill.digest,
        warnings=list(skill.skill_file.warnings),
    )
