"""What has happened to components."""

from dataclasses import dataclass

from pydantic import Field

from agentevolver.component import ComponentParams
from agentevolver.protocol import MAX_INTEGER, Call, Commands, Params, command
from agentevolver.store import Store

from ..history import read_closed, read_items
from ..reports import visible_summary
from ..results import HistoryPage
from ..types import ClosedPage


class CursorParams(Params):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,15}$")


class ComponentHistoryParams(ComponentParams, CursorParams):
    pass


@dataclass
class ExtensionHistoryCommands(Commands):
    store: Store

    @command(role="user")
    async def _command_extension_history(self, params: ComponentHistoryParams, call: Call) -> HistoryPage:
        """List every proposal, check, grant, ruling, rejection, promotion and rollback, newest first."""
        await self.store.read(lambda tx: visible_summary(tx, params.key, call.user))
        before_seq = int(params.cursor or MAX_INTEGER)
        items, rest = await self.store.read(lambda tx: read_items(tx, params.key, call.user, before_seq))
        return HistoryPage(items=items, next_cursor=str(rest) if rest else None)

    @command(role="operator")
    async def _command_extension_closed(self, params: CursorParams, call: Call) -> ClosedPage:
        """List the promotions, rejections and rollbacks of all components, newest first."""
        return await self.store.read(lambda tx: read_closed(tx, int(params.cursor or MAX_INTEGER)))
