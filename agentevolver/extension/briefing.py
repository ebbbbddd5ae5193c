"""What an agent is told about components at the start of a task."""

from agentevolver.capability import Context
from agentevolver.component import Components, LiveVersions, clip, rejected_versions
from agentevolver.kinds import Families

MAX_BRIEFED_REJECTIONS = 3
MAX_BRIEFED_CHARS = 400


class ComponentBriefing:
    def __init__(self, components: Components, live_versions: LiveVersions, families: Families) -> None:
        self._components = components
        self._live_versions = live_versions
        self._families = families

    async def briefing(self, ctx: Context) -> str:
        """Return what an agent should know at the start of a task. Usually that is nothing."""
        rejected = await self._components.store.read(
            lambda tx: rejected_versions(tx, ctx.session_id, MAX_BRIEFED_REJECTIONS)
        )
        lines = [
            f"An operator rejected your version {each.outline.version} of the {each.outline.key}: "
            f"{clip(each.rejection or '', MAX_BRIEFED_CHARS)}"
            for each in rejected
        ]
        unlisted = sum([await self._live_versions.unlisted(kind, ctx) for kind in self._families])
        if unlisted and ctx.rights.allows("tool", "find_component"):
            lines.append(f"{unlisted} more components are not listed. Use find_component before writing one.")
        return "\n".join(lines)
