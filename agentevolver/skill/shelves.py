"""The folders that hold skills. Each is scanned when it is asked, so an edit needs no restart."""

import asyncio
import os
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentevolver.capability import AgentEvolverError, Context
from agentevolver.config import Config

from .folder import Folder
from .types import Problem, Skill, SkillSettings, SkillSource

MAX_SKILLS = 2000
"""On one shelf, or in one installation."""
WORKSPACE_SKILLS = ".agents/skills"


@dataclass(slots=True)
class Scan:
    """What some folders turned out to hold."""

    skills: dict[str, Skill] = field(default_factory=dict)
    folders: dict[str, Folder] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def scan(folders: Iterable[Folder], source: str, shown_from: Path) -> Scan:
    """Read each folder's manual. One that cannot be used becomes a problem, and never hides the rest."""
    found = Scan()
    for count, folder in enumerate(folders):
        path = (folder.root / folder.path).relative_to(shown_from).as_posix()
        if count == MAX_SKILLS:
            found.problems.append(Problem(path, f"Only the first {MAX_SKILLS:,} skills are read."))
            break
        try:
            skill = folder.skill(source)
        except AgentEvolverError as error:
            found.problems.append(Problem(path, error.message))
            continue
        if first := found.folders.get(skill.name):
            found.problems.append(Problem(path, f"The skill in {first.name} is named {skill.name} too."))
        else:
            found.skills[skill.name], found.folders[skill.name] = skill, folder
    return found


class Shelf(SkillSource):
    """A folder of skills."""

    @abstractmethod
    async def scan(self, ctx: Context) -> Scan: ...

    async def available(self, ctx: Context) -> Sequence[Skill]:
        return list((await self.scan(ctx)).skills.values())


class TrustedShelf(Shelf):
    """A shelf that the operator or this package fills. A skill on it may be a link to anywhere."""

    def __init__(self, path: Path, source: str, home: Path) -> None:
        self.path = path
        self._source = source
        self._home = home

    async def scan(self, ctx: Context) -> Scan:
        return await asyncio.to_thread(self.read) if self.path.is_dir() else Scan()

    def read(self) -> Scan:
        paths = sorted(self.path.glob("[!._]*"))
        folders = [Folder(path, self._home) for path in paths if path.is_dir() or path.is_symlink()]
        found = scan(folders, self._source, self.path.parent)
        found.problems += [
            Problem(f"{self.path.name}/{path.name}", "A skill is a folder with a SKILL.md in it.")
            for path in paths
            if path.suffix.lower() in (".md", ".zip") and path.stem.lower() != "readme" and path.is_file()
        ]
        return found


class BuiltinShelf(TrustedShelf):
    """The skills of this package, which do not change while it runs."""

    def __init__(self, home: Path) -> None:
        super().__init__(Path(__file__).parent / "default", "builtin", home)
        self._scan: Scan | None = None

    async def scan(self, ctx: Context) -> Scan:
        self._scan = self._scan or await super().scan(ctx)
        return self._scan


class WorkspaceShelf(Shelf):
    """A project's own skills. Anyone may have written them, so nothing outside the workspace is read."""

    def __init__(self, config: Config) -> None:
        self._config = config

    async def scan(self, ctx: Context) -> Scan:
        wanted = self._config.section(SkillSettings).from_workspace
        if not (wanted and os.path.isdir(ctx.workspace / WORKSPACE_SKILLS)):
            return Scan()
        return await asyncio.to_thread(self._read, ctx.workspace)

    def _read(self, workspace: Path) -> Scan:
        try:
            folders = Folder(workspace, self._config.home, WORKSPACE_SKILLS).children()
        except AgentEvolverError as error:
            return Scan(problems=[Problem(WORKSPACE_SKILLS, error.message)])
        return scan(folders, "workspace", workspace)
