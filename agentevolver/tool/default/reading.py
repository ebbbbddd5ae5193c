"""`read_file`: a page of text or of a document, or an image."""

import asyncio
import base64
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from agentevolver.capability import Attachment, Context, InvalidRequest, Response, TooLarge
from agentevolver.sandbox import Fault, Policy, Sandbox
from agentevolver.workspace import (
    MAX_INSTRUCTION_BYTES,
    Workspace,
    encoding_of,
    instructions_in,
    offering_near_names,
    subfolders_above,
)

from ..seen import SeenFiles, digest_of
from ..types import Tool
from . import documents
from .paging import PAGE_CHARS, PAGE_LINES, page_of

DOCUMENT_TIMEOUT_S = 60
MAX_SKIPPED_CHARS = 500_000_000
MAX_IMAGE_BYTES = 3_750_000
"""Five million once in base64, which is the most that every provider takes."""
MAX_IMAGE_SIDE = 8000
MAX_WHOLE_BYTES = 16 * 1024 * 1024
"""A larger file is judged by this much of it, and can be read but not edited."""
_SNIFFED_BYTES = 65536

# How each kind of image begins, and what it holds when it is complete.
_IMAGES = {
    "image/png": (re.compile(rb"\x89PNG\r\n\x1a\n"), b"IEND"),
    "image/jpeg": (re.compile(rb"\xff\xd8\xff"), b"\xff\xd9"),
    "image/gif": (re.compile(rb"GIF8[79]a"), b"\x00;"),
    "image/webp": (re.compile(rb"RIFF....WEBP", re.DOTALL), b"VP8"),
}


class ReadFileTool(Tool):
    name: str = "read_file"
    description: str = "Read text, PDF, DOCX or XLSX from line or PDF page `offset`, or see an image."
    mutates: bool = False

    async def __call__(
        self,
        path: str,
        ctx: Context,
        offset: int | None = None,
        limit: int | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> Response:
        if (offset or 0) < 0 or (limit or 0) < 0:
            raise InvalidRequest("offset and limit count lines, and cannot be negative.")
        lines = min(limit or PAGE_LINES, PAGE_LINES)
        workspace, seen = ctx.require(Workspace), ctx.optional(SeenFiles)
        path, first, page = workspace.relative(path), offset or 1, None
        kind = await asyncio.to_thread(_kind_of_document, workspace, path)
        if kind and not (kind == "notebook" and encoding):
            page = await _read_document(ctx, path, kind, first, lines, sheet)
        page = page or await asyncio.to_thread(_read, workspace, path, first, lines, encoding)
        return page if seen is None else _with_instructions(page, workspace, seen)


def _with_instructions(page: Response, workspace: Workspace, seen: SeenFiles) -> Response:
    """Add the instructions of the subfolders that hold the file, unless the model has them already."""
    path, room_bytes = page.data["path"], MAX_INSTRUCTION_BYTES
    folders, notes = [], []
    for folder in subfolders_above(path):
        if folder in seen.instructions or not (found := instructions_in(workspace, folder, room_bytes)):
            continue
        seen.instructions[folder] = seen.round_seq  # At once, since the reads of one reply run together.
        folders.append(folder)
        if workspace.relative(found.path) != path:
            room_bytes = max(room_bytes - len(found.text.encode()), 0)
            notes.append(
                f"[Not part of {path}: {found.path} gives instructions for its folder.]\n{found.text}"
            )
    if not folders:
        return page
    message, data = "\n\n".join([page.message, *notes]), page.data | {"instructions_from": folders}
    return page.model_copy(update={"message": message, "data": data})


def _kind_of_document(workspace: Workspace, path: str) -> str | None:
    with offering_near_names(workspace, path):
        return documents.kind_of(path, workspace.read_range(path, 0, _SNIFFED_BYTES).data)


async def _read_document(
    ctx: Context, path: str, kind: str, first: int, limit: int, sheet: str | None
) -> Response | None:
    """None for a notebook that cannot be parsed, as in a merge conflict, which is then read as text."""
    workspace = ctx.require(Workspace)
    request = {
        "workspace": workspace.to_json(),
        "path": path,
        "kind": kind,
        "first": first,
        "limit": limit,
        "sheet": sheet,
    }
    try:
        reply = await ctx.require(Sandbox).call(
            documents.HANDLER,
            request,
            Policy(workspace.root),
            session_id=ctx.session_id or "",
            timeout_s=DOCUMENT_TIMEOUT_S,
        )
    except Fault as fault:
        raise InvalidRequest(
            f"{path} could not be read. {fault.message} Try a smaller `limit`, or the shell."
        ) from None
    if kind == "notebook" and "damaged" in reply.value:
        return None
    if "refusal" in reply.value:
        raise InvalidRequest(reply.value["refusal"])
    return Response(message=reply.value["text"], data=reply.value["data"] | {"path": path})


def _read(workspace: Workspace, path: str, first: int, limit: int, chosen: str | None) -> Response:
    with workspace.open(path) as file:
        sample = file.read(MAX_WHOLE_BYTES + 1)
        for media_type, (start, _) in _IMAGES.items():
            if start.match(sample):
                return _image(path, media_type, sample)
        if (encoding := encoding_of(sample, chosen)) is None:
            raise InvalidRequest(f"{path} is a binary file. Inspect it with the shell.")
        whole = len(sample) <= MAX_WHOLE_BYTES
        file.seek(0)
        # The page comes from the very bytes whose digest is given, whatever happens to the file meanwhile.
        text, data = page_of(path, _lines(io.BytesIO(sample) if whole else file, encoding), first, limit)
    if not encoding.startswith("utf-8"):
        text += "\n" * (not text.endswith("\n")) + f"[Read as {encoding}. If that is wrong, give `encoding`.]"
    return Response(
        message=text, data={**data, "encoding": encoding, "sha256": digest_of(sample) if whole else None}
    )


def _lines(file: BinaryIO, encoding: str) -> Iterator[tuple[str, int]]:
    """Yield each line, and how many characters were left off its end."""
    with io.TextIOWrapper(file, encoding, errors="replace") as text:
        total = 0
        while line := text.readline(PAGE_CHARS):
            rest, left_out = line, 0
            while rest and not rest.endswith("\n") and total + left_out <= MAX_SKIPPED_CHARS:
                rest = text.readline(PAGE_CHARS)
                left_out += len(rest)
            shown = line if total else line.lstrip("\ufeff")
            total += len(line) + left_out
            if total > MAX_SKIPPED_CHARS:
                raise TooLarge("That is too far into the file. Use sed or tail in the shell.")
            yield shown, left_out


def _image(path: str, media_type: str, data: bytes) -> Response:
    # A picture that a provider refuses would stay in the history, and fail every later request.
    if len(data) > MAX_IMAGE_BYTES:
        raise TooLarge(f"{path} is over {MAX_IMAGE_BYTES:,} bytes. Save a smaller copy and read that.")
    if _IMAGES[media_type][1] not in data:
        raise InvalidRequest(f"{path} is an incomplete or damaged image.")
    if media_type == "image/png" and max(map(int.from_bytes, (data[16:20], data[20:24]))) > MAX_IMAGE_SIDE:
        raise TooLarge(
            f"{path} is over {MAX_IMAGE_SIDE} pixels on a side. Save a smaller copy and read that."
        )
    return Response(
        message=f"{path}: {media_type}, {len(data):,} bytes",
        data={"path": path, "media_type": media_type},
        images=(Attachment(media_type=media_type, data=base64.b64encode(data).decode()),),
    )
