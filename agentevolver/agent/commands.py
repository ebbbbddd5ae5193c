"""Listing agents."""

from dataclasses import dataclass

from agentevolver.capability import Contexts
from agentevolver.protocol import Call, Commands, Params, command

from .results import AgentList, UnreadableAgent
from .server import Runner
from .sources import Agents

MAX_TEXT_CHARS = 300


@dataclass
class AgentCommands(Commands):
    contexts: Contexts
    agents: Agents
    runner: Runner

    @command(role="user")
    async def _command_agent_list(self, params: Params, call: Call) -> AgentList:
        """List the agents that `task.submit` can name, and the files that failed to declare one."""
        ctx = await self.contexts.for_reading(call.user)
        declared = await self.agents.folder.available(ctx) if call.user.is_operator else ()
        problems = self.agents.folder.problems() if call.user.is_operator else {}
        warnings = [await self.runner.missing_tools(agent, ctx) for agent in declared]
        return AgentList(
            warnings=[warning[:MAX_TEXT_CHARS] for warning in warnings if warning],
            agents=[
                each.model_copy(update={"description": each.description[:MAX_TEXT_CHARS]})
                for each in sorted(await self.agents.listings(ctx), key=lambda each: each.name)
            ],
            problems=[
                UnreadableAgent(path=path, reason=why[:MAX_TEXT_CHARS]) for path, why in problems.items()
            ],
        )
