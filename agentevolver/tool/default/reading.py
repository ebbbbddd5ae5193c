"""`read_file`: a page of text, or an image."""

import asyncio
import base64
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from agentevolver.capability import Attachment, Context, InvalidRequest, Response, TooLarge
from agentevolver.workspace import (
    MAX_INSTRUCTION_BYTES,
    Workspace,
    encoding_of,
    instructions_in,
    subfolders_above,
)

from ..seen import SeenFiles, digest_of
from ..types import Tool

PAGE_LINES = 2000
PAGE_CHARS = 50_000
MAX_SKIPPED_CHARS = 500_000_000
MAX_IMAGE_BYTES = 3_750_000
"""Five million once in base64, which is the most that every provider takes."""
MAX_IMAGE_SIDE = 8000
MAX_WHOLE_BYTES = 16 * 1024 * 1024
"""A larger file is judged by this much of it, and can be read but not edited."""

# How each kind of image begins, and what it holds when it is complete.
_IMAGES = {
    "image/png": (re.compile(rb"\x89PNG\r\n\x1a\n"), b"IEND"),
    "image/jpeg": (re.compile(rb"\xff\xd8\xff"), b"\xff\xd9"),
    "image/gif": (re.compile(rb"GIF8[79]a"), b"\x00;"),
    "image/webp": (re.compile(rb"RIFF....WEBP", re.DOTALL), b"VP8"),
}


class ReadFileTool(Tool):
    name: str = "read_file"
    description: str = "Read a text file, from line `offset`, or look at an image."
    mutates: bool = False

    async def __call__(
        self,
        path: str,
        ctx: Context,
        offset: int | None = None,
        limit: int | None = None,
        encoding: str | None = None,
    ) -> Response:
        if (offset or 0) < 0 or (limit or 0) < 0:
            raise InvalidRequest("offset and limit count lines, and cannot be negative.")
        lines = min(limit or PAGE_LINES, PAGE_LINES)
        workspace, seen = ctx.require(Workspace), ctx.optional(SeenFiles)
        page = await asyncio.to_thread(_read, workspace, path, offset or 1, lines, encoding)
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


def _read(workspace: Workspace, path: str, first: int, limit: int, chosen: str | None) -> Response:
    path = workspace.relative(path)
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
        text, data = _page(path, _lines(io.BytesIO(sample) if whole else file, encoding), first, limit)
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


def _page(
    path: str, lines: Iterator[tuple[str, int]], first: int, limit: int
) -> tuple[str, dict[str, object]]:
    page: list[str] = []
    chars = number = 0
    following, clipped = None, False
    for number, (line, left_out) in enumerate(lines, 1):
        if number < first:
            continue
        if left_out:
            line += f"[{left_out:,} more characters on this line]\n"
        chars += len(line)
        if len(page) == limit or (page and chars > PAGE_CHARS):
            following = number
            break
        page.append(line)
        clipped = clipped or left_out > 0
    if not page and first > 1:
        raise InvalidRequest(f"{path} has only {number} lines.")
    text = "".join(page) or f"[{path} is empty]"
    if following:
        text += f"[Lines {first} to {following - 1}. Continue with offset={following}.]"
    return text, {
        "path": path,
        "offset": first,
        "lines": len(page),
        "next_offset": following,
        "clipped": clipped,
    }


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
