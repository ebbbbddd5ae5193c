"""Listing agents."""

from agentevolver.capability import Context, Listing

from ..dispatch import Call, Commands, command
from ..types import Params, Result

MAX_TEXT_CHARS = 300


class UnreadableAgent(Result):
    path: str
    reason: str


class AgentList(Result):
    agents: list[Listing]
    problems: list[UnreadableAgent]
    """The files in the home's `agents/` that cannot be used. Only operators are shown them."""
    warnings: list[str]
    """About files that list a tool which does not exist. Only operators are shown them."""


class AgentCommands(Commands):
    @command(role="user")
    async def _command_agent_list(self, params: Params, call: Call) -> AgentList:
        """List the agents that `task.submit` can name, and the files that failed to declare one."""
        runtime = self.runtime
        ctx = Context(runtime.config.home / "workspaces" / "none", user=call.user, services=runtime.services)
        problems = runtime.agents.folder.problems() if call.user.is_operator else {}
        declared = await runtime.agents.folder.available(ctx) if call.user.is_operator else ()
        warnings = [await runtime.runner.missing_tools(agent, ctx) for agent in declared]
        return AgentList(
            warnings=[warning[:MAX_TEXT_CHARS] for warning in warnings if warning],
            agents=[
                each.model_copy(update={"description": each.description[:MAX_TEXT_CHARS]})
                for each in sorted(await runtime.agents.listings(ctx), key=lambda each: each.name)
            ],
            problems=[
                UnreadableAgent(path=path, reason=why[:MAX_TEXT_CHARS]) for path, why in problems.items()
            ],
        )
