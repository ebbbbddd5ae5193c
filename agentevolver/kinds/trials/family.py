"""What skills and agents have in common as components: they are instructions, judged by running tasks."""

from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from agentevolver.agent import DEFAULT_AGENT, Agent, Agents
from agentevolver.capability import Catalogue, Context, InvalidRequest, Rights, TooLarge
from agentevolver.component import (
    MAX_DESCRIPTION_CHARS,
    Broken,
    Case,
    Contract,
    Json,
    Proposal,
    Version,
    VersionContent,
    fingerprint,
)
from agentevolver.gate import Bench, Candidate, Family
from agentevolver.workspace import Workspace

from .bench import TrialBench
from .cases import parse_case
from .runner import TrialRunner

MAX_CASES = 30
"""Each is run six times by default, and every run costs tokens."""


@dataclass(frozen=True, slots=True)
class Outline:
    """What an entry file declares."""

    name: str
    description: str
    instructions: str
    interface: Json


class TrialFamily(Family):
    runs_code = False

    def __init__(self, catalogue: Catalogue[Any], agents: Agents, trial_runner: TrialRunner) -> None:
        self._catalogue = catalogue
        self._agents = agents
        self._trial_runner = trial_runner

    @abstractmethod
    async def outline(self, name: str, text: str) -> Outline:
        """Read the entry file, or raise `InvalidRequest` or `TooLarge`, naming the cause."""

    async def task_agent(self, ctx: Context) -> Agent:
        """Return the agent that is given a case's task in this run."""
        return await self._agents.get(DEFAULT_AGENT, replace(ctx, rights=Rights()))

    async def read(self, proposal: Proposal) -> VersionContent:
        if proposal.grants:
            raise InvalidRequest(f"The {proposal.key} can have no grants: it acts by its caller's tools.")
        if len(proposal.cases) > MAX_CASES:
            raise TooLarge(f"Give at most {MAX_CASES} cases, since a model runs each of them several times.")
        files = proposal.files
        with suppress(InvalidRequest, TooLarge):
            outline = await self.outline(proposal.key.name, files[self.entry])
            shape = fingerprint(outline.instructions.casefold().split())
            return VersionContent(
                files, outline.description[:MAX_DESCRIPTION_CHARS], mutates=None, shape=shape
            )
        return VersionContent(files, "", mutates=None)

    def parse_case(self, given: Json, workspace: Workspace | None) -> Json:
        return parse_case(given, workspace)

    def input_of(self, case: Case) -> object:
        return [case.body["task"], case.body.get("files")]

    @asynccontextmanager
    async def bench(self, candidate: Candidate, *, secret: bool) -> AsyncIterator[Bench]:
        base_context = await self._trial_runner.base_context(candidate.ctx, secret=secret)
        yield TrialBench(self._trial_runner, candidate, base_context, self._contract, self.task_agent)

    async def _contract(self, version: Version, ctx: Context) -> Contract:
        name = version.name
        try:
            outline = await self.outline(name, version.files[self.entry])
        except (InvalidRequest, TooLarge) as error:
            raise Broken(error.message) from None
        if outline.name != name:
            raise Broken(f"{self.entry} names it {outline.name}, but it was proposed as {name}.")
        for other in await self._catalogue.listings(replace(ctx, rights=Rights())):
            if other.name == name and other.source not in ("evolved", "draft", "workspace"):
                raise Broken(f"The name {name} is taken by a {other.source} {self.kind}. Choose another.")
        return Contract(description=version.description, interface=outline.interface)
