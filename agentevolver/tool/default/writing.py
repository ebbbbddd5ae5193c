"""`write_file` and `edit_file`. Both keep a file's encoding and line ends, and replace it in one step."""

import asyncio
import threading
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from agentevolver.capability import Context, InvalidRequest, NotFound, Response
from agentevolver.workspace import (
    EnvSecrets,
    TextFile,
    Workspace,
    encoding_of,
    offering_near_names,
    protection,
)

from ..seen import SeenFiles, digest_of
from ..types import Tool
from .diff import unified_diff
from .reading import MAX_WHOLE_BYTES

# Sub-agents share a workspace, and two edits of one file must not each start from the same old text.
_FILE_LOCKS = tuple(threading.Lock() for _ in range(16))


class _Change(NamedTuple):
    path: str
    before: TextFile | None
    after: TextFile


class _Writer(Tool):
    def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        return protection(ctx.workspace).approval_reason()

    async def approval_diff(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        redactor = await ctx.require(EnvSecrets).redactor(ctx.workspace)
        change = await asyncio.to_thread(self._change, ctx, **arguments)
        # Masked whole, since a diff's context could hold part of a secret that has several lines.
        before = redactor.redact(change.before.text) if change.before else None
        return await asyncio.to_thread(unified_diff, change.path, before, redactor.redact(change.after.text))

    @staticmethod
    @abstractmethod
    def _change(*arguments: Any, **named: Any) -> _Change:
        """Work out the file's new content from the call's arguments, and write nothing."""


class WriteFileTool(_Writer):
    name: str = "write_file"
    description: str = "Create a file, or replace one that you have read."
    mutates: bool = True

    async def __call__(self, path: str, content: str, ctx: Context, encoding: str | None = None) -> Response:
        change = partial(self._change, ctx, path, content, encoding)
        return await asyncio.to_thread(_save, ctx.require(Workspace), path, change, "Wrote")

    @staticmethod
    def _change(ctx: Context, path: str, content: str, encoding: str | None = None) -> _Change:
        workspace, seen = ctx.require(Workspace), ctx.optional(SeenFiles)
        path = workspace.relative(path)
        before, whole = None, True
        with suppress(NotFound):
            chunk = workspace.read_range(path, 0, MAX_WHOLE_BYTES)
            # Here `encoding` says how to save the new text, and nothing about the old.
            before, whole = _parse(path, chunk.data, None, seen), chunk.eof
        if before and before.text and seen:
            _require_seen(path, before, seen, whole=whole)
        return _Change(path, before, (before or TextFile()).rewritten(content, encoding))


class EditFileTool(_Writer):
    name: str = "edit_file"
    description: str = "Change part of a file: replace `old`, which must occur exactly once, with `new`."
    mutates: bool = True

    async def __call__(
        self, path: str, old: str, new: str, ctx: Context, encoding: str | None = None
    ) -> Response:
        change = partial(self._change, ctx, path, old, new, encoding)
        return await asyncio.to_thread(_save, ctx.require(Workspace), path, change, "Edited")

    @staticmethod
    def _change(ctx: Context, path: str, old: str, new: str, encoding: str | None = None) -> _Change:
        if not old:
            raise InvalidRequest("`old` is empty. Give the text to replace, or use write_file.")
        workspace = ctx.require(Workspace)
        path = workspace.relative(path)
        with offering_near_names(workspace, path):
            data = workspace.read(path, max_bytes=MAX_WHOLE_BYTES)
        before = _parse(path, data, encoding, ctx.optional(SeenFiles))
        if (place := before.find(old)) is None:
            spaced = " ".join(old.split()) in " ".join(before.text.split())
            hint = "It differs only in spaces or indentation. " * spaced
            read_as = f", read as {before.encoding}" * (before.encoding != "utf-8")
            raise InvalidRequest(
                f"That text is not in {path}{read_as}. {hint}Read the file again and copy it exactly."
            )
        if before.find(old, place.start + 1) is not None:
            count = max(2, before.text.count(old))
            raise InvalidRequest(f"That text appears {count} times in {path}. Include a neighbouring line.")
        return _Change(path, before, before.spliced(place.start, place.stop, new))


def _parse(path: str, data: bytes, chosen: str | None, seen: SeenFiles | None) -> TextFile:
    """Take a file as the caller says, or else as the model last saw it, or else as it is detected."""
    encoding = encoding_of(data, chosen or (seen.encoding(path, digest_of(data)) if seen else None))
    if encoding is None:
        raise InvalidRequest(
            f"{path} is a binary file, and text would destroy it. "
            "Write to another name, or change it with a program that knows its format."
        )
    return TextFile.parse(data, encoding)


def _require_seen(path: str, before: TextFile, seen: SeenFiles, *, whole: bool) -> None:
    if not whole:
        raise InvalidRequest(f"{path} is too large to be read and replaced. Change it with the shell.")
    digest = digest_of(before.data)
    if (line := seen.unread_line(path, digest)) is None:
        return
    if seen.has_changed(path, digest):
        advice = "It has changed since you last saw it. Read it again with read_file first"
    elif line > 1:
        advice = f"You have not seen all of it. Read on from offset={line} with read_file first"
    else:
        advice = "You do not have its whole text before you. Read it with read_file first"
    raise InvalidRequest(f"{path} exists, and was not replaced. {advice}, or change a part with edit_file.")


def _save(workspace: Workspace, path: str, change: Callable[[], _Change], verb: str) -> Response:
    with _FILE_LOCKS[hash(workspace.relative(path)) % len(_FILE_LOCKS)]:
        path, before, after = change()
        other_names = workspace.write(path, after.data)
    saved_as = f", as {after.encoding}" * (after.encoding != "utf-8")
    message = f"{verb} {path} ({len(after.data):,} bytes{saved_as})."
    if other_names:
        others = "Its other name keeps" if other_names == 1 else f"Its {other_names} other names keep"
        message += f" It was hard-linked, and is now a separate file. {others} the old content."
    data = {
        "path": path,
        "bytes": len(after.data),
        "encoding": after.encoding,
        "sha256": digest_of(after.data),
        "previous_sha256": digest_of(before.data) if before else None,
        "diff": unified_diff(path, before.text if before else None, after.text),
    }
    return Response(message=message, data=data)
