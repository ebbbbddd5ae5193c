"""`Skills`: every skill that one runtime has, and the changes that can be made to them."""

import asyncio
import hashlib
import os
import shutil
import tempfile
from codecs import BOM_UTF8
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from agentevolver.capability import Catalogue, Conflict, Context, InvalidRequest, NotFound, Rank, Unavailable
from agentevolver.config import Config, decode_text
from agentevolver.model import Message
from agentevolver.sandbox import Sandbox
from agentevolver.workspace import Workspace

from .folder import SkillFolder, write_folder
from .index import index, suggestions
from .install import InstallResult, cloned, folder_of, install, is_url
from .listed import ListedSources
from .parsing import one_line, with_description
from .sources import BuiltinSkills, TrustedSkills, WorkspaceSkills
from .types import BUILTIN_PREFIX, Files, Problem, Skill, SkillSettings


class Skills:
    """The home's skills come first and a workspace's last, so a project cannot pose as a known skill."""

    def __init__(self, config: Config, sandbox: Sandbox) -> None:
        self._config = config
        self._sandbox = sandbox
        self._home = TrustedSkills(config.home / "skills", "home", config.home)
        self._builtin = BuiltinSkills(config.home, self._home)
        self._workspace = WorkspaceSkills(config)
        self._writing = asyncio.Lock()
        self.listed = ListedSources(config, sandbox)
        self.catalogue = Catalogue[Skill]("skill")
        self.catalogue.add(self._home, Rank.HOME)
        self.catalogue.add(self._builtin, Rank.BUNDLED)
        self.catalogue.add(self._workspace, Rank.WORKSPACE)

    async def available(self, ctx: Context) -> list[Skill]:
        """Return every skill that the caller may load. The catalogue offers only so many evolved ones."""
        first: dict[str, Skill] = {}
        for source in self.catalogue.sources:
            for skill in await source.available(ctx):
                first.setdefault(skill.name, skill)
        return [skill for name, skill in first.items() if ctx.rights.allows("skill", name)]

    async def briefing(self, ctx: Context) -> str:
        if not ctx.rights.allows("tool", "skill"):
            return ""
        return index(await self.catalogue.offered(ctx), self._config.section(SkillSettings).prompt_chars)

    async def briefing_for_request(self, ctx: Context) -> str:
        """Describe the skills that suit this request, apart from the list, which then stays the same."""
        if not ctx.rights.allows("tool", "skill"):
            return ""
        max_chars = self._config.section(SkillSettings).prompt_chars
        return suggestions(await self.catalogue.offered(ctx), max_chars, ctx.require(Message).text)

    async def problems(self, ctx: Context) -> list[Problem]:
        """List the folders, in the home and the workspace, that cannot be used or hide a component."""
        home, workspace = await self._home.scan(ctx), await self._workspace.scan(ctx)
        hidden = [
            Problem(folder.path, f"A skill named {name} from outside the workspace is used in its place.")
            for listing in (await self.catalogue.listings(ctx) if workspace.folders else ())
            if listing.source != "workspace" and (folder := workspace.folders.get(name := listing.name))
        ]
        hiding = [
            Problem(
                folder.path, f"It hides the live evolved skill {skill.name}. Remove it, or withdraw that."
            )
            for source in (self.catalogue.sources if home.folders else ())
            if source not in (self._home, self._builtin, self._workspace)
            for skill in await source.available(ctx)
            if skill.source == "evolved" and (folder := home.folders.get(skill.name))
        ]
        return [*home.problems, *workspace.problems, *hidden, *hiding]

    async def read_only_copy(self, skill: Skill, files: Files, ctx: Context) -> Path:
        """Return a copy of a skill's files that the workspace's shell can read and run, but not change."""
        digest = hashlib.sha256()
        for name, data in sorted(files.items()):
            digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(data).digest())
        # This is the one folder outside the workspace that its commands can read and not write.
        folder = self._sandbox.logs(ctx.workspace) / "skills" / digest.hexdigest()[:12] / skill.name
        async with self._writing:
            if not folder.exists():
                await asyncio.to_thread(write_folder, folder, _runnable(files))
        return folder

    async def install(
        self, source: str, names: Collection[str] = (), *, replace: bool = False, within: Path | None = None
    ) -> InstallResult:
        """Copy skills into the home from a git URL or a folder, which must be listed or inside `within`."""
        if source in self.listed.addresses:
            within = None
        if is_url(source):
            if within is not None and source.startswith("file:"):
                raise InvalidRequest("Give a folder of the workspace, or an https:// address.")
            async with cloned(source, self._sandbox) as origin:
                return await self._install(origin, names, replace)
        path = folder_of(source) or "."
        if within is not None:
            inside = Workspace(within, self._config.home).relative(path)
            return await self._install(SkillFolder(within, self._config.home, inside), names, replace)
        root = Path(os.path.expanduser(path))
        if not (root.is_absolute() and os.path.isdir(root)):
            raise InvalidRequest(f"{source} is neither a git URL nor the absolute path of a folder.")
        return await self._install(SkillFolder(root, self._config.home), names, replace)

    async def remove(self, name: str) -> None:
        """Delete a skill from the home, by its name or, if it cannot be read, its folder's."""
        async with self._writing:
            await asyncio.to_thread(self._remove, name)

    async def describe(self, name: str, description: str, expected: str | None) -> None:
        """Give an installed skill another description, if it still has the `expected` one."""
        async with self._writing:
            await asyncio.to_thread(self._describe, name, one_line(description), expected)

    @property
    def any_installed(self) -> bool:
        # Asked at every step, and a glob would cost several times as much.
        with suppress(OSError):
            return any(name[0] not in "._" for name in os.listdir(self._home.path))
        return False

    async def _install(self, origin: SkillFolder, names: Collection[str], replace: bool) -> InstallResult:
        async with self._writing:
            result = await asyncio.to_thread(install, origin, self._home, names, replace=replace)
        builtin = (await asyncio.to_thread(self._builtin.read)).skills
        result.notices.extend(
            f"{name} now hides the built-in skill of that name, which you can load as {BUILTIN_PREFIX}{name}."
            for name in result.installed
            if name in builtin
        )
        return result

    def _describe(self, name: str, description: str, expected: str | None) -> None:
        found = self._home.read()
        folder = found.folders.get(name)
        entry = folder and folder.skill_file_entry()
        if not (folder and entry):
            raise NotFound(f"No skill named {name[:128]!r} is installed in {self._home.path}.")
        if expected not in (None, found.skills[name].description):
            raise Conflict(f"The description of {name} has changed meanwhile.")
        path = (folder.root / entry.path).resolve()
        try:
            text = with_description(decode_text(path.read_bytes()), description)
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
                (draft := Path(scratch, path.name)).write_bytes(text.encode())
                shutil.copymode(path, draft)
                draft.replace(path)
        except OSError as error:
            raise Unavailable(f"{path} cannot be written: {error.strerror}.") from None

    def _remove(self, name: str) -> None:
        paths = {path.name: path for path in self._home.path.glob("[!._]*")}
        paths |= {known: folder.root for known, folder in self._home.read().folders.items()}
        if name not in paths:
            raise NotFound(f"No skill named {name[:128]!r} is installed in {self._home.path}.")
        self._home.check_removable(paths[name])
        if paths[name].is_symlink() or not paths[name].is_dir():
            paths[name].unlink()
        else:
            shutil.rmtree(paths[name])


def _runnable(files: Files) -> Files:
    """A script that was saved on Windows names an interpreter, such as `sh\\r`, that no system has."""
    return {
        name: data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
        if data.startswith((b"#!", BOM_UTF8 + b"#!"))
        else data
        for name, data in files.items()
    }
