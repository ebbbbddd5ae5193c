"""Finding skills in a folder or a git repository, and copying them into the home."""

import asyncio
import re
import tempfile
from collections import deque
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from agentevolver.capability import (
    AgentEvolverError,
    Conflict,
    InvalidRequest,
    NotFound,
    TooLarge,
    Unavailable,
)
from agentevolver.sandbox import Policy, Sandbox

from .folder import SkillFolder, write_folder
from .sources import ScanResult, TrustedSkills, scan
from .types import SKILL_FILE, Problem

CLONE_TIMEOUT_S = 120
MAX_SEARCHED_FOLDERS = 10_000

_SCHEMES = ("https", "http", "git", "file")
_WEB_PAGE = re.compile(r"(?P<repository>\w+://.+?)(?:/-)?/(?:tree|blob)/(?P<ref>[^/]+)(?P<path>/.*)?")


@dataclass(frozen=True, slots=True)
class InstallResult:
    installed: list[str]
    problems: list[Problem]
    """What was passed over."""
    notices: list[str] = field(default_factory=list)


def is_url(source: str) -> bool:
    return "://" in source or source.startswith("git@")


def folder_of(path: str) -> str:
    """Return a skill's folder, given that or its `SKILL.md`."""
    name = path.rpartition("/")[2]
    return path.removesuffix(name) if name.lower() == SKILL_FILE.lower() else path


@asynccontextmanager
async def cloned(url: str, sandbox: Sandbox) -> AsyncIterator[SkillFolder]:
    """Yield a shallow clone, or the folder of it that a web address such as `…/tree/main/pdf` names.

    git runs in the sandbox, which bounds it and keeps it from the user's credentials and settings.
    """
    if url.partition("://")[0] not in _SCHEMES:
        raise InvalidRequest(
            "Give an https:// address. Clone a private repository yourself, and give its folder."
        )
    page = _WEB_PAGE.fullmatch(url)
    repository = page["repository"] if page else url
    branch = [f"--branch={unquote(page['ref'])}"] if page else []
    inside = folder_of(unquote(page["path"] or "")).strip("/") if page else ""
    local = (Path(unquote(urlsplit(repository).path)),) if url.startswith("file:") else ()
    name = re.sub(r"\W+", "-", repository.rstrip("/").rpartition("/")[2].removesuffix(".git")) or "skill"
    scratch = tempfile.TemporaryDirectory(prefix="agentevolver-")
    try:
        policy = Policy(
            workspace=Path(scratch.name).resolve(),
            writable=True,
            network=not local,
            readable=local,
            # Under Landlock /etc/gitconfig is there but cannot be read, which is fatal to git.
            env={"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_NOSYSTEM": "1"},
        )
        argv = ["git", "clone", "--quiet", "--depth=1", "--template=", *branch, "--", repository, name]
        outcome = await sandbox.run(argv, policy, timeout_s=CLONE_TIMEOUT_S)
        if not outcome.ok:
            raise Unavailable(f"git could not clone it: {outcome.fault or outcome.output.strip()[-500:]}")
        yield SkillFolder(Path(scratch.name, name), sandbox.home, inside or ".")
    finally:
        await asyncio.to_thread(scratch.cleanup)


def install(
    origin: SkillFolder, destination: TrustedSkills, names: Collection[str], *, replace: bool
) -> InstallResult:
    """Copy the named skills, or all that are at or below `origin`. A conflict stops it before any copy."""
    found = skills_in(origin, "home")
    chosen = _chosen(found, names)
    present = {name: folder.root for name, folder in destination.read().folders.items()}
    targets = {name: present.get(name, destination.path / name) for name in chosen}
    for name, target in targets.items():
        if name not in present and target in present.values():
            raise Conflict(f"The folder {target} holds another skill than {name}. Rename it first.")
        if target.exists():
            destination.check_removable(target)
    if not replace and (taken := [name for name, target in targets.items() if target.exists()]):
        raise Conflict(f"Already installed: {', '.join(taken)}. To overwrite, use `skill install --replace`.")
    result = InstallResult([], [] if names else found.problems)
    for name, target in targets.items():
        try:
            write_folder(target, found.folders[name].files())
        except TooLarge as error:
            if len(targets) == 1:
                raise
            result.problems.append(Problem(found.folders[name].path, error.message))
        else:
            result.installed.append(name)
    return result


def skills_in(origin: SkillFolder, source: str) -> ScanResult:
    """Read the skills that are at or below `origin`."""
    return scan(_skill_folders(origin), source, origin.root)


def _chosen(found: ScanResult, names: Collection[str]) -> list[str]:
    unreadable = "".join(f" {problem.path}: {problem.reason}" for problem in found.problems[:5])
    if not found.skills:
        raise InvalidRequest(f"No usable skill is there.{unreadable or f' No folder has a {SKILL_FILE}.'}")
    if missing := [name for name in names if name not in found.skills]:
        there = ", ".join(list(found.skills)[:50])
        raise NotFound(f"No skill there is named {missing[0]!r}. It has {there}.{unreadable}")
    return list(dict.fromkeys(names or found.skills))


def _skill_folders(origin: SkillFolder) -> Iterator[SkillFolder]:
    """Yield the folders that have a `SKILL.md`, shallowest first, without looking inside them."""
    if origin.skill_file_entry():
        yield origin
        return
    waiting = deque(origin.children())
    seen: set[Path] = set()
    while waiting:
        folder = waiting.popleft()
        if len(seen) > MAX_SEARCHED_FOLDERS:
            raise TooLarge(f"It has over {MAX_SEARCHED_FOLDERS:,} folders. Name the one with the skills.")
        with suppress(AgentEvolverError):
            real = folder.reader.resolve(folder.path)
            if real in seen:
                continue
            seen.add(real)
            if folder.skill_file_entry():
                yield folder
            else:
                waiting += folder.children()
