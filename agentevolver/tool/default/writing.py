"""`write_file` and `edit_file`. Both keep a file's encoding and line ends, and replace it in one step."""

import asyncio
import threading

from agentevolver.capability import Context, InvalidRequest, NotFound, Response, TooLarge
from agentevolver.config import REDACTED
from agentevolver.workspace import TextFile, Workspace

from ..types import Tool
from .diff import unified_diff

MAX_EDITED_BYTES = 16 * 1024 * 1024

# Sub-agents share a workspace, and two edits of one file must not each start from the same old text.
_TURNS = tuple(threading.Lock() for _ in range(16))


class WriteFileTool(Tool):
    name: str = "write_file"
    description: str = "Create or replace a whole file."
    mutates: bool = True

    async def __call__(self, path: str, content: str, ctx: Context) -> Response:
        return await asyncio.to_thread(_write, ctx.require(Workspace), path, content)


class EditFileTool(Tool):
    name: str = "edit_file"
    description: str = "Change part of a file: replace `old`, which must occur exactly once, with `new`."
    mutates: bool = True

    async def __call__(self, path: str, old: str, new: str, ctx: Context) -> Response:
        if not old:
            raise InvalidRequest("`old` is empty. Give the text to replace, or use write_file.")
        return await asyncio.to_thread(_edit, ctx.require(Workspace), path, old, new)


def _write(workspace: Workspace, path: str, content: str) -> Response:
    path = workspace.relative(path)
    with _TURNS[hash(path) % len(_TURNS)]:
        try:
            before = TextFile.parse(workspace.read(path, max_bytes=MAX_EDITED_BYTES))
        except (NotFound, TooLarge, InvalidRequest):
            before = None
        if before and REDACTED in content and REDACTED not in before.saved:
            raise InvalidRequest(
                f"{REDACTED} stands for a secret that you were not shown, and writing it would destroy "
                "the real value. Use edit_file on the other lines."
            )
        return _save(workspace, path, before, (before or TextFile("")).rewritten(content), "Wrote")


def _edit(workspace: Workspace, path: str, old: str, new: str) -> Response:
    path = workspace.relative(path)
    with _TURNS[hash(path) % len(_TURNS)]:
        before = TextFile.parse(workspace.read(path, max_bytes=MAX_EDITED_BYTES))
        text, old = before.text, TextFile(old).text
        start = text.find(old)
        if start == -1:
            spaced = " ".join(old.split()) in " ".join(text.split())
            hint = "It differs only in spaces or indentation. " * spaced
            raise InvalidRequest(
                f"That text is not in {path}. {hint}Read the file again and copy it exactly."
            )
        if text.find(old, start + 1) != -1:
            count = max(2, text.count(old))
            raise InvalidRequest(f"That text appears {count} times in {path}. Include a neighbouring line.")
        return _save(workspace, path, before, before.spliced(start, start + len(old), new), "Edited")


def _save(workspace: Workspace, path: str, before: TextFile | None, after: TextFile, verb: str) -> Response:
    data = after.encode()
    workspace.write(path, data)
    diff = unified_diff(path, before.text if before else None, after.text)
    return Response(
        message=f"{verb} {path} ({len(data):,} bytes).", data={"path": path, "bytes": len(data), "diff": diff}
    )
