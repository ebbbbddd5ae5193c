"""Components as plain files."""

from dataclasses import dataclass

from agentevolver.capability import Conflict
from agentevolver.config import Config
from agentevolver.kinds import Families
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.store import Store

from ..exporting import export
from ..results import ComponentExport, ComponentFolders
from ..reviews import Reviews
from ..watcher import ComponentFolder
from .views import SourceParams


class ComponentExportParams(SourceParams):
    held_out: bool = False
    """Include the operators' held-out cases, which stop being secret wherever an author can read them."""
    cursor: Id | None = None


@dataclass
class ExtensionFileCommands(Commands):
    config: Config
    store: Store
    families: Families
    reviews: Reviews
    folder: ComponentFolder

    @command(role="operator")
    async def _command_extension_export(self, params: ComponentExportParams, call: Call) -> ComponentExport:
        """Return a version with its cases, as the files of a folder that can be proposed anywhere."""
        version = await self.reviews.source(params.key, params.digest, call.user)
        page = await export(
            self.store, self.families[params.kind], version, params.cursor, held_out=params.held_out
        )
        if self.config.redactor.redact_data(page.files) != page.files:
            raise Conflict(
                "This version holds the value of a secret, which its files would have only as a mask. "
                "Propose one that asks for the secret by name."
            )
        return page

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_scan(self, params: Params, call: Call) -> ComponentFolders:
        """Wait until every save in the home's `components/` has been checked, and say what came of each."""
        return ComponentFolders(path=str(self.folder.path), folders=await self.folder.scan())
