"""Skills as a kind of component."""

import re

from pydantic import Field

from agentevolver.agent import Agents
from agentevolver.capability import Context, InvalidRequest, Rank, Remembered
from agentevolver.component import CatalogueEntry, Version
from agentevolver.gate import Family
from agentevolver.runtime import Services
from agentevolver.skill import SKILL_FILE, Files, Skill, SkillFile, Skills, SkillSource, parse_skill_file

from ..trials.family import Outline, TrialFamily
from ..trials.runner import Trial, TrialRunner
from ..trials.source import MAX_PARSED, TrialSource
from ..types import ComponentKind

_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")


_remembered = Remembered(parse_skill_file, MAX_PARSED)


async def _skill_file(name: str, text: str) -> SkillFile:
    return await _remembered(text.encode(), name, small=True)  # Only its frontmatter is YAML.


class SkillFamily(TrialFamily):
    """The default agent does each task, and is left to decide for itself whether to load the skill."""

    kind = "skill"
    entry = SKILL_FILE

    def check_name(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InvalidRequest("A skill's name is up to 64 lowercase letters, digits and single hyphens.")

    async def outline(self, name: str, text: str) -> Outline:
        skill_file = await _skill_file(name, text)
        if not skill_file.body:
            raise InvalidRequest(f"{SKILL_FILE} has no instructions below its frontmatter.")
        return Outline(skill_file.name, skill_file.description, skill_file.body, {})


class EvolvedSkills(TrialSource[Skill], SkillSource):
    kind = "skill"

    async def build(self, version: Version, entry: CatalogueEntry | None, ctx: Context) -> Skill:
        async def files() -> Files:
            if entry is None:
                ctx.require(Trial).loaded = True
            elif ctx.call_id is not None:  # Without a call, a person is only reading it.
                self.count(entry, ctx)
            return {name: text.encode() for name, text in version.files.items()}

        source = "draft" if entry and entry.draft else "evolved"
        return Skill(
            await _skill_file(version.name, version.files[SKILL_FILE]),
            source,
            files,
            version.version,
            version.digest,
        )


class SkillKind(ComponentKind):
    name: str = Field(default="skill")

    def wire(self, services: Services, skills: Skills, agents: Agents, trial_runner: TrialRunner) -> Family:
        skills.catalogue.add(services.call(EvolvedSkills), Rank.EVOLVED)
        return SkillFamily(skills.catalogue, agents, trial_runner)
