"""`send_file`. It only checks the file: `Outbound` or a schedule sends it, on finding it in the log."""

import asyncio

from agentevolver.capability import Context, InvalidRequest, Response
from agentevolver.session import SCHEDULED
from agentevolver.tool import Tool
from agentevolver.workspace import Workspace

from ..adapter import channel_manager
from ..types import MB, SEND_FILE


class SendFileTool(Tool):
    name: str = SEND_FILE
    description: str = "Send a finished file to the chat. The user cannot see the workspace."
    mutates: bool = False

    async def is_available(self, ctx: Context) -> bool:
        # Only a channel's users have a colon in their names.
        in_a_chat = ctx.user.name.startswith(f"{ctx.source}:")
        return ctx.task_id is not None and (in_a_chat or ctx.source == SCHEDULED)

    async def __call__(self, path: str, ctx: Context) -> Response:
        workspace = ctx.require(Workspace)
        path = workspace.relative(path)
        size_bytes = (await asyncio.to_thread(workspace.read_range, path, 0, 1)).size
        if size_bytes == 0:
            raise InvalidRequest(f"{path} is empty.")
        # A worker in a cluster knows no channels, and leaves this to `Outbound`.
        if ctx.source in channel_manager and size_bytes > (
            limit := channel_manager.get(ctx.source).max_file_bytes
        ):
            raise InvalidRequest(f"{path} is too large: this chat takes files of up to {limit // MB} MB.")
        return Response(message=f"{path} is on its way. Leave it as it is.", data={"path": path})
