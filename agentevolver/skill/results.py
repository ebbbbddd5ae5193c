"""What this module's commands answer. Clients import it, so it imports only data."""

from agentevolver.model import Usage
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


class FoundSkill(Result):
    name: str
    description: str
    source: str
    """What to give `skill.install`, with the name."""


class FoundSkills(Result):
    skills: list[FoundSkill]
    """Up to ten, best first."""
    problems: list[Problem]
    """The sources that could not be read."""


class TunedRequest(Result):
    request: str
    should_load: bool
    held_out: bool
    """It was kept from the model that wrote the descriptions."""
    by_model: bool
    """The model wrote and labelled it."""
    right_before: bool
    right_after: bool


class TunedVersion(Result):
    version: int
    digest: str
    verdict: str
    live: bool


class TunedSkill(Result):
    name: str
    source: str
    model: str
    before: str
    after: str
    """The description that did best on the requests that were not held out. It may be the same."""
    improved: bool
    """It also did better on the held-out requests, or got them all right."""
    summary: str
    requests: list[TunedRequest]
    usage: Usage
    """Of the tuning, without the gate's checks."""
    proposed: TunedVersion | None = None
