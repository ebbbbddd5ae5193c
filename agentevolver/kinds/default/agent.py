"""Agents as a kind of component. One is only a declaration, and can only narrow its caller's rights."""

import re
from typing import Any

from pydantic import Field

from agentevolver.agent import Agent, Agents, agent_manager, parse_agent
from agentevolver.capability import (
    SMALL_SOURCE_CHARS,
    Context,
    InvalidRequest,
    Kind,
    Listing,
    Rank,
    Remembered,
)
from agentevolver.component import CatalogueEntry, Version
from agentevolver.gate import Family
from agentevolver.runtime import Services
from agentevolver.tool import NAME_PATTERN

from ..trials.family import Outline, TrialFamily
from ..trials.runner import Trial, TrialRunner
from ..trials.source import MAX_PARSED, TrialSource
from ..types import ComponentKind

ENTRY = "agent.yaml"


def _fields(name: str, text: str) -> dict[str, Any]:
    """Return a declared agent's fields. The agent cannot be pickled, since its class is made for it."""
    return dict(parse_agent(text, name=name, trusted=False))


_remembered = Remembered(_fields, MAX_PARSED)


async def _declared(name: str, text: str) -> Agent:
    return Agent.model_construct(**await _remembered(name, text, small=len(text) <= SMALL_SOURCE_CHARS))


class AgentFamily(TrialFamily):
    """A first version is compared with the default agent, which would have the job without it."""

    kind = "agent"
    entry = ENTRY

    def check_name(self, name: str) -> None:
        if not re.fullmatch(NAME_PATTERN, name):
            raise InvalidRequest("An agent's name is 1 to 64 letters, digits, underscores and hyphens.")
        if name in agent_manager:
            raise InvalidRequest(f"{name} is a built-in agent, so its name cannot be taken. Choose another.")

    async def outline(self, name: str, text: str) -> Outline:
        agent = await _declared(name, text)
        interface = {"tools": agent.tool_names, "skills": agent.skills, "agents": agent.agents}
        return Outline(agent.name, agent.description, agent.prompt, interface)

    async def task_agent(self, ctx: Context) -> Agent:
        version = ctx.require(Trial).version
        return await (_declared(version.name, version.files[ENTRY]) if version else super().task_agent(ctx))


class _Evolved(Agent):
    """An agent that knows which version it is."""

    listing: Listing


class EvolvedAgents(TrialSource[Agent]):
    kind = "agent"

    async def build(self, version: Version, entry: CatalogueEntry | None, ctx: Context) -> Agent:
        agent = await _declared(version.name, version.files[ENTRY])
        source = "draft" if entry and entry.draft else "evolved"
        listing = Listing(**version.ref, description=agent.description, source=source)
        return _Evolved.model_construct(**dict(agent), listing=listing)

    def found(self, entry: CatalogueEntry, ctx: Context) -> None:
        # A task looks an agent up only to set it to work, as its own or by delegation.
        if ctx.task_id is not None and ctx.rights.allows("agent", entry.key.name):
            self.count(entry, ctx)

    def describe(self, kind: Kind, item: Agent) -> Listing:
        assert isinstance(item, _Evolved)
        return item.listing


class AgentKind(ComponentKind):
    name: str = Field(default="agent")

    def wire(self, services: Services, agents: Agents, trial_runner: TrialRunner) -> Family:
        agents.add(services.call(EvolvedAgents), Rank.EVOLVED)
        return AgentFamily(agents, agents, trial_runner)
