"""Searching the sources that the operator lists, for skills that could be installed."""

import asyncio
import os
import time
from collections import defaultdict
from pathlib import Path

from agentevolver.capability import AgentEvolverError, InvalidRequest, NotFound, compute_in_thread
from agentevolver.config import Config
from agentevolver.sandbox import Sandbox

from .folder import SkillFolder
from .index import search
from .install import cloned, is_url, skills_in
from .results import FoundSkill, FoundSkills
from .types import Problem, Skill, SkillSettings

KEEP_LIST_S = 3600
KEEP_FAILURE_S = 30


class ListedSources:
    """A repository is cloned and searched here, so a query never leaves the machine."""

    def __init__(self, config: Config, sandbox: Sandbox) -> None:
        self._config = config
        self._sandbox = sandbox
        self._kept: dict[str, tuple[float, list[Skill] | Problem]] = {}
        self._reading: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def addresses(self) -> list[str]:
        return [*dict.fromkeys(self._config.section(SkillSettings).sources)]

    async def search(self, query: str) -> FoundSkills:
        """Return the best matches. A source that cannot be read is reported, and never hides the others."""
        if not self.addresses:
            raise InvalidRequest("No source is listed. An operator lists them in skills.sources.")
        read = await asyncio.gather(*map(self._skills_of, self.addresses))
        skills = [skill for each in read if isinstance(each, list) for skill in each]
        return FoundSkills(
            skills=[
                FoundSkill(name=each.name, description=each.description, source=each.source)
                for each in await compute_in_thread(search, skills, query)
            ],
            problems=[each for each in read if isinstance(each, Problem)],
        )

    async def _skills_of(self, address: str) -> list[Skill] | Problem:
        async with self._reading[address]:
            if (kept := self._kept.get(address)) and time.monotonic() < kept[0]:
                return kept[1]
            found: list[Skill] | Problem
            try:
                found, keep_s = await self._read(address), KEEP_LIST_S
            except AgentEvolverError as error:
                found, keep_s = Problem(address, error.message), KEEP_FAILURE_S
            if is_url(address):
                self._kept[address] = (time.monotonic() + keep_s, found)
            return found

    async def _read(self, address: str) -> list[Skill]:
        if is_url(address):
            async with cloned(address, self._sandbox) as origin:
                found = await compute_in_thread(skills_in, origin, address)
        elif os.path.isdir(root := os.path.expanduser(address)):
            found = await compute_in_thread(skills_in, SkillFolder(Path(root), self._config.home), address)
        else:
            raise NotFound("There is no such folder.")
        return [*found.skills.values()]
