"""Where agents come from: classes, and folders of YAML files."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agentevolver.capability import (
    AgentEvolverError,
    Catalogue,
    Context,
    InvalidRequest,
    Kind,
    Listing,
    Rank,
    Registered,
    Source,
    compute_in_thread,
)

from .declaration import MAX_DECLARATION_BYTES, parse_agent
from .server import agent_manager
from .types import Agent

logger = logging.getLogger(__name__)

MAX_FILES = 500


class Agents(Catalogue[Agent]):
    """One runtime's agents. A file in the home's `agents/` wins over any other of its name."""

    def __init__(self, home: Path) -> None:
        self.folder = AgentFolder(home / "agents", "home")
        super().__init__("agent")
        self.add(self.folder, Rank.HOME)
        self.add(Registered(agent_manager), Rank.INSTALLED)
        self.add(_builtin_folder(), Rank.BUNDLED)


@cache
def _builtin_folder() -> "AgentFolder":
    return AgentFolder(Path(__file__).parent / "default", "builtin")


@dataclass(frozen=True, slots=True)
class _ParsedFile:
    stamp: tuple[int, ...]
    agent: Agent | None = None
    problem: str = ""


class AgentFolder(Source[Agent]):
    """Shows the folder as it is now. A file is parsed again only when it has changed."""

    def __init__(self, path: Path, source: str) -> None:
        self._path = path
        self._source = source
        self._parsed: dict[str, _ParsedFile] = {}

    async def available(self, ctx: Context) -> Sequence[Agent]:
        files = self._files()
        known = all(map(self._is_known, files[:MAX_FILES]))
        parsed_files = self._scan(files) if known else await compute_in_thread(self._scan, files)
        return [parsed.agent for parsed in parsed_files.values() if parsed.agent]

    async def find(self, name: str, ctx: Context) -> Agent | None:
        if agent := await super().find(name, ctx):
            return agent
        for file, parsed in self._parsed.items():
            if parsed.problem and Path(file).stem == name:
                raise InvalidRequest(f"{file} cannot be used. {parsed.problem}")
        return None

    def describe(self, kind: Kind, item: Agent) -> Listing:
        return Listing(kind=kind, name=item.name, description=item.description, source=self._source)

    def problems(self) -> dict[str, str]:
        """Return why each unusable file cannot be used, by its path."""
        parsed_files = self._scan(self._files())
        return {file: parsed.problem for file, parsed in parsed_files.items() if parsed.problem}

    def _files(self) -> list[os.DirEntry[str]]:
        files: list[os.DirEntry[str]] = []
        with suppress(OSError), os.scandir(self._path) as listing:
            # Editors and archivers leave hidden files beside the real ones.
            files = [
                each
                for each in listing
                if each.name.lower().endswith((".yaml", ".yml")) and each.name[0] != "."
            ]
        return sorted(files, key=lambda each: each.name)

    def _is_known(self, file: os.DirEntry[str]) -> bool:
        with suppress(OSError, KeyError):
            return self._parsed[file.path].stamp == _stamp(file)
        return False

    def _scan(self, files: list[os.DirEntry[str]]) -> dict[str, _ParsedFile]:
        self._parsed = {each.path: self._read(each) for each in files[:MAX_FILES]}
        parsed_files = self._parsed | {
            each.path: _ParsedFile((), problem=f"Only the first {MAX_FILES} files are read.")
            for each in files[MAX_FILES:]
        }
        owners: dict[str, str] = {}
        for file, parsed in self._parsed.items():
            if parsed.agent is None:
                continue
            name = parsed.agent.name
            owner = owners.setdefault(name, file)
            if owner != file:
                parsed_files[file] = _ParsedFile(
                    (), problem=f"The name {name!r} is taken by {owner}. Choose another."
                )
        return parsed_files

    def _read(self, file: os.DirEntry[str]) -> _ParsedFile:
        stamp: tuple[int, ...] = ()
        known = self._parsed.get(file.path)
        try:
            stamp = _stamp(file)
            if known and known.stamp == stamp:
                return known
            if not file.is_file():
                raise InvalidRequest("It is not a regular file.")
            with open(file, "rb") as stream:
                return _ParsedFile(
                    stamp, parse_agent(stream.read(MAX_DECLARATION_BYTES + 1), name=Path(file).stem)
                )
        except OSError as error:
            parsed = _ParsedFile(stamp, problem=f"It cannot be read: {error.strerror}.")
        except AgentEvolverError as error:
            parsed = _ParsedFile(stamp, problem=error.message)
        if parsed != known:
            logger.warning("The agent in %s is left out. %s", file.path, parsed.problem)
        return parsed


def _stamp(file: os.DirEntry[str]) -> tuple[int, ...]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
