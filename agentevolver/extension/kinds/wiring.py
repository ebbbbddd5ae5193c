"""Joining skills, agents and environments to the one lifecycle."""

from agentevolver.agent import Agents
from agentevolver.capability import Catalogue, Rank
from agentevolver.environment import Environments
from agentevolver.event import Event, Log
from agentevolver.sandbox import Sandbox
from agentevolver.skill import Skills
from agentevolver.tool import Handle

from ..events import ExtensionRejected, ExtensionRolledBack
from ..server import Extensions
from .agent import AgentFamily, EvolvedAgents
from .environment.calling import EvolvedEnvironments
from .environment.family import EnvironmentFamily
from .skill import EvolvedSkills, SkillFamily
from .trials.stage import Stage, UnrecordedTools


def add_kinds(
    extensions: Extensions,
    log: Log,
    sandbox: Sandbox,
    tools: Catalogue[Handle],
    skills: Skills,
    agents: Agents,
    environments: Environments,
) -> None:
    """Let the other three kinds be proposed, and their catalogues find the versions that answer."""
    shelf, ledger, meter = extensions.shelf, extensions.ledger, extensions.meter
    runner = extensions.runner
    stage = Stage(log, sandbox, environments, shelf, runner, extensions.charge)
    extensions.families |= {
        "skill": SkillFamily(skills.catalogue, stage),
        "agent": AgentFamily(agents, stage),
        "environment": EnvironmentFamily(runner, sandbox),
    }
    tools.add(UnrecordedTools(shelf, runner), Rank.TRIAL)
    skills.catalogue.add(EvolvedSkills(shelf, ledger, meter), Rank.EVOLVED)
    agents.add(EvolvedAgents(shelf, ledger, meter), Rank.EVOLVED)
    environments.catalogue.add(EvolvedEnvironments(extensions, runner, sandbox), Rank.EVOLVED)

    def end_instances(event: Event) -> None:
        # An idle instance is a running process, with whatever its version was granted.
        if event.type in (ExtensionRolledBack.type, ExtensionRejected.type):
            environments.dismiss(event.payload["digest"])

    log.observe(end_instances)
