"""What a skill is, wherever its files are kept."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from agentevolver.capability import Kind, Listing, Source
from agentevolver.config import Section

SKILL_FILE = "SKILL.md"
MAX_SKILL_FILE_BYTES = 256 * 1024
MAX_SKILL_BYTES = 32 * 1024 * 1024
MAX_SKILL_FILES = 1000
MAX_EXAMPLE_CHARS = 2000
BUILTIN_PREFIX = "builtin:"
"""Reaches a built-in skill whose name another has taken. No other skill's name can hold a colon."""

Files = Mapping[str, bytes]
"""Contents by relative path, with forward slashes."""


@dataclass(frozen=True, slots=True)
class SkillFile:
    """A `SKILL.md`, read. The name is safe as a folder's, and the description is one line."""

    name: str
    description: str
    body: str
    compatibility: str = ""
    warnings: tuple[str, ...] = ()
    """Where the file departs from the Agent Skills format, and was accepted all the same."""


@dataclass(frozen=True, slots=True)
class Skill:
    """A `SKILL.md`, and the way to fetch the files that go with it."""

    skill_file: SkillFile
    source: str
    files: Callable[[], Awaitable[Files]] = field(repr=False, compare=False)
    """Fetches every file, the `SKILL.md`'s included. It is called only when the skill is used."""
    version: int | None = None
    digest: str | None = None

    @property
    def name(self) -> str:
        return self.skill_file.name

    @property
    def description(self) -> str:
        return self.skill_file.description


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that looks like a skill and cannot be used."""

    path: str
    reason: str


class SkillSource(Source[Skill]):
    """A place that skills come from. It may offer all that it has, as the prompt's list is cut later."""

    def describe(self, kind: Kind, item: Skill) -> Listing:
        return Listing.of(kind, item)


class SkillSettings(Section):
    table = "skills"

    from_workspace: bool = Field(True, description="Offer the skills in a workspace's .agents/skills.")
    prompt_chars: int = Field(
        4000, ge=0, description="How much of a prompt the skills' descriptions may take."
    )
    sources: list[str] = Field(
        [], max_length=32, description="Git URLs and folders in which to search for skills to install."
    )

    @field_validator("sources")
    @classmethod
    def _are_addresses(cls, sources: list[str]) -> list[str]:
        for source in sources:
            if not ("://" in source or source.startswith(("/", "~/"))) or "\0" in source:
                raise ValueError("each is a git URL, such as https://…, or the absolute path of a folder")
            if "@" in urlsplit(source).netloc:
                raise ValueError("every user sees these, so clone a private repository and list its folder")
        return sources
