"""Components as plain files."""

from agentevolver.capability import Conflict
from agentevolver.extension import FolderStatus, export

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result
from .extension_views import SourceParams, VersionSource


class ComponentExportParams(SourceParams):
    held_out: bool = False
    """Include the operators' held-out cases, which stop being secret wherever an author can read them."""
    cursor: Id | None = None


class ComponentExport(VersionSource):
    next_cursor: str | None
    """Unless it is null, ask again with it and this digest, and append each file's text to what came."""


class ComponentFolders(Result):
    path: str
    folders: list[FolderStatus]


class ExtensionFileCommands(Commands):
    @command(role="operator")
    async def _command_extension_export(self, params: ComponentExportParams, call: Call) -> ComponentExport:
        """Return a version with its cases, as the files of a folder that can be proposed anywhere."""
        extensions = self.runtime.extensions
        version = await extensions.reviews.source(params.key, params.digest, call.user)
        files, cursor = await export(extensions, version, params.cursor, held_out=params.held_out)
        if self.runtime.config.redactor.redact_data(files) != files:
            raise Conflict(
                "This version holds the value of a secret, which its files would have only as a mask. "
                "Propose one that asks for the secret by name."
            )
        return ComponentExport(
            version=version.version, digest=version.digest, files=files, next_cursor=cursor
        )

    @command(role="operator", changes=True, repeatable=True)
    async def _command_extension_scan(self, params: Params, call: Call) -> ComponentFolders:
        """Wait until every save in the home's `components/` has been checked, and say what came of each."""
        folder = self.runtime.components
        return ComponentFolders(path=str(folder.path), folders=await folder.scan())
