"""`read_file`: a page of text, or an image."""

import asyncio
import base64
import io
import re
from collections.abc import Iterator
from typing import BinaryIO

from agentevolver.capability import Attachment, Context, InvalidRequest, Response, TooLarge
from agentevolver.workspace import Workspace, encoding_of, is_binary

from ..types import Tool

PAGE_LINES = 2000
PAGE_CHARS = 50_000
MAX_SKIPPED_CHARS = 500_000_000
MAX_IMAGE_BYTES = 3_750_000
"""Five million once in base64, which is the most that every provider takes."""
MAX_IMAGE_SIDE = 8000
_SAMPLE_BYTES = 1024 * 1024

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
        self, path: str, ctx: Context, offset: int | None = None, limit: int | None = None
    ) -> Response:
        if (offset or 0) < 0 or (limit or 0) < 0:
            raise InvalidRequest("offset and limit count lines, and cannot be negative.")
        lines = min(limit or PAGE_LINES, PAGE_LINES)
        return await asyncio.to_thread(_read, ctx.require(Workspace), path, offset or 1, lines)


def _read(workspace: Workspace, path: str, first: int, limit: int) -> Response:
    path = workspace.relative(path)
    with workspace.open(path) as file:
        sample = file.read(_SAMPLE_BYTES)
        for media_type, (start, _) in _IMAGES.items():
            if start.match(sample):
                return _image(path, media_type, sample + file.read(MAX_IMAGE_BYTES))
        if is_binary(sample):
            raise InvalidRequest(f"{path} is a binary file. Inspect it with the shell.")
        if len(sample) == _SAMPLE_BYTES and b"\0" not in sample:
            # The sample may end inside a character, which would make UTF-8 look invalid.
            sample = sample[:-4] + re.sub(rb"[\xc0-\xff][\x80-\xbf]*\Z", b"", sample[-4:])
        file.seek(0)
        return _page(path, _lines(file, encoding_of(sample)), first, limit)


def _lines(file: BinaryIO, encoding: str) -> Iterator[str]:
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
            yield f"{shown}[{left_out:,} more characters on this line]\n" if left_out else shown


def _page(path: str, lines: Iterator[str], first: int, limit: int) -> Response:
    page: list[str] = []
    chars = number = 0
    following = None
    for number, line in enumerate(lines, 1):
        if number < first:
            continue
        chars += len(line)
        if len(page) == limit or (page and chars > PAGE_CHARS):
            following = number
            break
        page.append(line)
    if not page and first > 1:
        raise InvalidRequest(f"{path} has only {number} lines.")
    text = "".join(page) or f"[{path} is empty]"
    if following:
        text += f"[Lines {first} to {following - 1}. Continue with offset={following}.]"
    return Response(
        message=text, data={"path": path, "offset": first, "lines": len(page), "next_offset": following}
    )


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
