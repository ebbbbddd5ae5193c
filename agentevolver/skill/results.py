"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.protocol import Result

from .types import Problem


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


class SkillDetail(SkillSummary):
    body: str
    """Its instructions, up to 100,000 characters."""
    files: list[str]


class InstalledSkills(Result):
    installed: list[str]
    problems: list[Problem]
    """What was passed over."""
    notices: list[str]
    """What the person should know, such as that a skill now hides a built-in one."""
