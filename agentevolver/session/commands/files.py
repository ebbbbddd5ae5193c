"""The files of a session's workspace, and the folders that the operator offers."""

import asyncio
import base64
import mimetypes
import os
from dataclasses import dataclass
from itertools import accumulate

from pydantic import Field
from pydantic_core import to_json

from agentevolver.capability import InvalidRequest, TooLarge, compute_in_thread
from agentevolver.config import Config, decode_text
from agentevolver.event import timestamp
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.workspace import DirectoryEntry, encoding_of

from ..listings import Listings
from ..quota import Quota
from ..results import FileChunk, FileEntry, FileText, FileTree, OfferedWorkspace, OfferedWorkspaces, Uploaded
from ..server import Sessions
from ..types import WorkspaceSettings

MAX_ENTRIES = 1000
MAX_LISTED_BYTES = 800_000
MAX_TEXT_BYTES = 160_000
"""Small enough for a frame even if JSON needs six bytes for each."""
MAX_CHUNK_BYTES = 512 * 1024
_ENTRY_BYTES = 128
_LAST_SECOND = 253_402_300_799  # Of the year 9999. A file may claim any time at all.


class TreeParams(Params):
    session_id: Id
    path: str = "."
    depth: int = Field(1, ge=1, le=32)
    """1 lists only the folder's own entries."""
    offset: int = Field(0, ge=0, le=1_000_000)


class FileParams(Params):
    session_id: Id
    path: str


class DownloadParams(FileParams):
    offset: int = Field(0, ge=0)
    max_bytes: int = Field(MAX_CHUNK_BYTES, ge=1, le=MAX_CHUNK_BYTES)


class UploadParams(FileParams):
    data: str
    """In base64."""
    offset: int = Field(0, ge=0)
    final: bool = True
    """False if more chunks follow. The file appears, whole, with the final one."""


@dataclass
class WorkspaceCommands(Commands):
    config: Config
    sessions: Sessions
    quota: Quota

    def __post_init__(self) -> None:
        self._listings = Listings()

    @command(role="user")
    async def _command_workspace_list(self, params: Params, call: Call) -> OfferedWorkspaces:
        """List the folders that you may give `session.create` as `workspace_name`."""
        offered = self.sessions.offered(call.user).items()
        return OfferedWorkspaces(
            workspaces=[OfferedWorkspace(name=name, description=each.description) for name, each in offered]
        )

    @command(role="user")
    async def _command_workspace_tree(self, params: TreeParams, call: Call) -> FileTree:
        """List a folder of a session's workspace. Links are not followed."""
        workspace = await self.sessions.workspace(params.session_id, call.user)
        entries, next_offset = await self._listings.page(
            workspace, params.path, params.depth, params.offset, limit=MAX_ENTRIES, fitting=_fitting
        )
        return FileTree(entries=[_described(each) for each in entries], next_offset=next_offset)

    @command(role="user")
    async def _command_workspace_read(self, params: FileParams, call: Call) -> FileText:
        """Read the first 160 kB of a text file, in whatever encoding it was saved."""
        workspace = await self.sessions.workspace(params.session_id, call.user)
        chunk = await asyncio.to_thread(workspace.read_range, params.path, 0, MAX_TEXT_BYTES)
        encoding = await compute_in_thread(encoding_of, chunk.data)
        text = decode_text(chunk.data, encoding) if encoding else None
        return FileText(
            text=text if chunk.eof or not text else text.removesuffix("\ufffd"),  # A character cut in two.
            encoding=encoding,
            truncated=not chunk.eof,
            size_bytes=chunk.size,
            media_type=_media_type(params.path),
        )

    @command(role="user")
    async def _command_workspace_download(self, params: DownloadParams, call: Call) -> FileChunk:
        """Read a file's exact bytes, a chunk at a time."""
        workspace = await self.sessions.workspace(params.session_id, call.user)
        chunk = await asyncio.to_thread(workspace.read_range, params.path, params.offset, params.max_bytes)
        return FileChunk(
            data=base64.b64encode(chunk.data).decode(),
            size_bytes=chunk.size,
            media_type=_media_type(params.path),
            next_offset=None if chunk.eof else chunk.offset + len(chunk.data),
        )

    @command(role="user", changes=True, repeatable=True)
    async def _command_workspace_upload(self, params: UploadParams, call: Call) -> Uploaded:
        """Create or replace a file, a chunk at a time. A gap is a `conflict` with `expected_offset`."""
        workspace = await self.sessions.workspace(params.session_id, call.user)
        try:
            data = base64.b64decode("".join(params.data.split()), validate=True)
        except ValueError:
            raise InvalidRequest("data: give base64, without a data: prefix.") from None
        max_mb = self.config.section(WorkspaceSettings).max_upload_mb
        if params.offset + len(data) > max_mb * 1024 * 1024:
            raise TooLarge(f"An upload may have at most {max_mb:,} MB (workspaces.max_upload_mb).")
        session = await self.sessions.get(params.session_id)
        await self.quota.admit(session.owner, session.workspace, len(data))
        size = await asyncio.to_thread(
            workspace.write_chunk, params.path, params.offset, data, final=params.final
        )
        return Uploaded(path=_shown(workspace.relative(params.path)), size_bytes=size)


def _fitting(entries: list[DirectoryEntry]) -> int:
    sizes = accumulate(len(to_json(_shown(each.path))) + _ENTRY_BYTES for each in entries)
    return sum(size <= MAX_LISTED_BYTES for size in sizes)


def _described(entry: DirectoryEntry) -> FileEntry:
    modified_at = timestamp(round(min(max(entry.modified, 0), _LAST_SECOND) * 1000))
    return FileEntry(path=_shown(entry.path), kind=entry.kind, size_bytes=entry.size, modified_at=modified_at)


def _shown(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def _media_type(path: str) -> str:
    media_type, compression = mimetypes.guess_type(f"./{path}")
    return media_type if media_type and not compression else "application/octet-stream"
