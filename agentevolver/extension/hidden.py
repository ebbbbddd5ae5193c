"""Live components that no call reaches, because something in the home or from a plugin has their name."""

from agentevolver.agent import Agents
from agentevolver.capability import Context, Rank
from agentevolver.component import Key, LiveVersions, tool_names
from agentevolver.environment import Environments
from agentevolver.skill import Skills
from agentevolver.tool import Tools


class HiddenComponents:
    def __init__(
        self,
        live_versions: LiveVersions,
        tools: Tools,
        skills: Skills,
        agents: Agents,
        environments: Environments,
    ) -> None:
        self._live_versions = live_versions
        self._tools = tools
        self._others = (skills.catalogue, agents, environments.catalogue)

    async def find(self, ctx: Context) -> dict[Key, str]:
        """Say of each what hides it. A folder can appear at any time, so nothing of this is stored."""
        listings = await self._tools.listings_ahead_of(Rank.ACTIONS, ctx)
        for catalogue in self._others:
            listings += await catalogue.listings_ahead_of(Rank.EVOLVED, ctx)
        ahead = {Key(each.kind, each.name): each.source for each in reversed(listings)}
        return {
            entry.key: f"The {key} from {ahead[key]} answers in its place. Remove that, or withdraw this."
            for entry in await self._live_versions.available(None, ctx)
            for key in (*(Key("tool", name) for name in tool_names(entry.key, entry.interface)), entry.key)
            if key in ahead
        }
