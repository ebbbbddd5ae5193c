"""Carrying the files of cases that are too large for one frame."""

import base64
from dataclasses import dataclass

from pydantic import Field

from agentevolver.capability import InvalidRequest, TooLarge
from agentevolver.component import CHUNK_BYTES, Components
from agentevolver.protocol import MAX_INTEGER, Call, Commands, Id, Params, command

from ..results import CaseFileChunk, CaseFileUpload


class CaseFileUploadParams(Params):
    data: str
    """Up to 512 KiB, in base64."""
    upload_id: Id | None = None
    """From the answer to the first chunk."""
    offset: int = Field(0, ge=0, le=MAX_INTEGER)
    final: bool = True
    """False if more chunks follow."""


class CaseFileDownloadParams(Params):
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    offset: int = Field(0, ge=0, le=MAX_INTEGER)


@dataclass
class ExtensionTransferCommands(Commands):
    components: Components

    @command(role="user", changes=True)
    async def _command_extension_files_upload(
        self, params: CaseFileUploadParams, call: Call
    ) -> CaseFileUpload:
        """Upload a file of up to 50 MB for a case, a chunk at a time. If no case names it, it lasts a day."""
        try:
            data = base64.b64decode("".join(params.data.split()), validate=True)
        except ValueError:
            raise InvalidRequest("data: give base64, without a data: prefix.") from None
        if len(data) > CHUNK_BYTES:
            raise TooLarge(f"A chunk may have at most {CHUNK_BYTES:,} bytes.")
        files = self.components.files
        upload = await files.append(params.upload_id, call.user.name, params.offset, data)
        return CaseFileUpload(upload_id=upload, file=await files.finish(upload) if params.final else None)

    @command(role="operator")
    async def _command_extension_files_download(
        self, params: CaseFileDownloadParams, call: Call
    ) -> CaseFileChunk:
        """Read a file that a case names by its hash, a chunk at a time."""
        data, size = await self.components.files.chunk(params.sha256, params.offset)
        end = params.offset + len(data)
        return CaseFileChunk(
            data=base64.b64encode(data).decode(), size_bytes=size, next_offset=end if end < size else None
        )
