"""The folders that hold skills. Each is scanned when it is asked, so an edit needs no restart."""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from agentevolver.capability import AgentEvolverError, Conflict, Context, compute_in_thread
from agentevolver.config import Config

from .folder import SkillFolder
from .types import BUILTIN_PREFIX, Problem, Skill, SkillSettings, SkillSource

MAX_SKILLS = 2000
"""The most that are read from one folder of skills, or in one installation."""
MAX_GROUP_DEPTH = 4
MAX_GROUPED_FOLDERS = 10_000
WORKSPACE_SKILLS = ".agents/skills"


@dataclass(slots=True)
class ScanResult:
    """What some folders turned out to hold."""

    skills: dict[str, Skill] = field(default_factory=dict)
    folders: dict[str, SkillFolder] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def scan(folders: Iterable[SkillFolder], source: str, shown_from: Path) -> ScanResult:
    """Read each folder's `SKILL.md`. One that cannot be used becomes a problem, and never hides the rest."""
    found = ScanResult()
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


def ungrouped(
    folders: list[SkillFolder], children: Callable[[SkillFolder], list[SkillFolder]]
) -> list[SkillFolder]:
    """Put the skills of each group folder in its place, shallowest first.

    A folder with no skill at any depth stays, so that it is reported. Nothing inside a skill is another.
    """
    seen: set[str] = set()

    def skills_in(folder: SkillFolder, depth: int) -> Iterator[tuple[int, SkillFolder]]:
        with suppress(AgentEvolverError, OSError):
            if folder.skill_file_entry():
                yield depth, folder
                return
            real = os.path.realpath(folder.root / folder.path)
            if depth < MAX_GROUP_DEPTH and real not in seen and len(seen) < MAX_GROUPED_FOLDERS:
                seen.add(real)
                for child in children(folder):
                    yield from skills_in(child, depth + 1)

    found = [each for folder in folders for each in list(skills_in(folder, 0)) or [(0, folder)]]
    return [folder for _, folder in sorted(found, key=lambda each: each[0])]


class ScannedSource(SkillSource):
    """A folder of skills."""

    @abstractmethod
    async def scan(self, ctx: Context) -> ScanResult: ...

    async def available(self, ctx: Context) -> Sequence[Skill]:
        return list((await self.scan(ctx)).skills.values())


class TrustedSkills(ScannedSource):
    """A folder that the operator or this package fills. A skill in it may be a link to anywhere."""

    def __init__(self, path: Path, source: str, home: Path) -> None:
        self.path = path
        self._source = source
        self._home = home

    async def scan(self, ctx: Context) -> ScanResult:
        return await compute_in_thread(self.read) if self.path.is_dir() else ScanResult()

    def read(self) -> ScanResult:
        paths = sorted(self.path.glob("[!._]*"))
        folders = ungrouped(self._folders_in(self.path), lambda group: self._folders_in(group.root))
        found = scan(folders, self._source, self.path.parent)
        found.problems += [
            Problem(f"{self.path.name}/{path.name}", "A skill is a folder with a SKILL.md in it.")
            for path in paths
            if path.suffix.lower() in (".md", ".zip") and path.stem.lower() != "readme" and path.is_file()
        ]
        return found

    def check_removable(self, path: Path) -> None:
        """Raise `Conflict` if deleting or replacing this folder would take more than one installed skill."""
        if not path.parent.resolve().is_relative_to(self.path.resolve()):
            raise Conflict(f"{path} is in a linked folder. Change it there, or remove the link.")
        if not path.is_symlink() and (
            inside := [name for name, each in self.read().folders.items() if path in each.root.parents]
        ):
            raise Conflict(f"The folder {path} holds other skills: {', '.join(inside)}.")

    def _folders_in(self, folder: Path) -> list[SkillFolder]:
        paths = sorted(folder.glob("[!._]*"))
        return [SkillFolder(path, self._home) for path in paths if path.is_dir() or path.is_symlink()]


class BuiltinSkills(TrustedSkills):
    """The skills of this package, which do not change while it runs."""

    def __init__(self, home: Path, installed: TrustedSkills) -> None:
        super().__init__(Path(__file__).parent / "default", "builtin", home)
        self._installed = installed
        self._scan: ScanResult | None = None

    async def scan(self, ctx: Context) -> ScanResult:
        self._scan = self._scan or await super().scan(ctx)
        return self._scan

    async def available(self, ctx: Context) -> Sequence[Skill]:
        taken = (await self._installed.scan(ctx)).skills
        return [_prefixed(each) if each.name in taken else each for each in await super().available(ctx)]

    async def find(self, name: str, ctx: Context) -> Skill | None:
        skill = (await self.scan(ctx)).skills.get(name.removeprefix(BUILTIN_PREFIX))
        return _prefixed(skill) if skill and name != skill.name else skill


def _prefixed(skill: Skill) -> Skill:
    return replace(skill, skill_file=replace(skill.skill_file, name=f"{BUILTIN_PREFIX}{skill.name}"))


class WorkspaceSkills(ScannedSource):
    """A project's own skills. Anyone may have written them, so nothing outside the workspace is read."""

    def __init__(self, config: Config) -> None:
        self._config = config

    async def scan(self, ctx: Context) -> ScanResult:
        wanted = self._config.section(SkillSettings).from_workspace
        if not (wanted and os.path.isdir(ctx.workspace / WORKSPACE_SKILLS)):
            return ScanResult()
        return await compute_in_thread(self._read, ctx.workspace)

    def _read(self, workspace: Path) -> ScanResult:
        try:
            folders = SkillFolder(workspace, self._config.home, WORKSPACE_SKILLS).children()
        except AgentEvolverError as error:
            return ScanResult(problems=[Problem(WORKSPACE_SKILLS, error.message)])
        return scan(ungrouped(folders, SkillFolder.children), "workspace", workspace)
