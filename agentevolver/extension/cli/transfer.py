"""Sending and fetching the files of cases that would not fit in a frame."""

import base64
from collections.abc import Sequence

from agentevolver.capability import InvalidRequest
from agentevolver.client import Client
from agentevolver.component import CHUNK_BYTES, FILE_KEYS, MAX_INLINE_BYTES, Json, given_content
from agentevolver.terminal import ask

from ..results import CaseFileChunk, CaseFileUpload


async def with_uploads(client: Client, cases: Sequence[Json]) -> list[Json]:
    """Upload each large file once, and return the cases naming it. The gateway reports any fault."""
    uploaded: dict[bytes, Json | None] = {}

    async def sent(name: str, content: object) -> object:
        match content:
            case str(text) | {"base64": str(text)} if len(text) > MAX_INLINE_BYTES:
                try:
                    data = given_content(name, content, None)
                except (InvalidRequest, UnicodeEncodeError):
                    return content
                if data not in uploaded:
                    uploaded[data] = await _upload(client, data)
                return uploaded[data]
        return content

    found = [dict(case) for case in cases]
    for case in found:
        for key in FILE_KEYS:
            if isinstance(case.get(key), dict):
                case[key] = {name: await sent(name, content) for name, content in case[key].items()}
    return found


async def _upload(client: Client, data: bytes) -> Json | None:
    upload_id = file = None
    for offset in range(0, len(data), CHUNK_BYTES):
        chunk = base64.b64encode(data[offset : offset + CHUNK_BYTES]).decode()
        place = {"upload_id": upload_id, "offset": offset, "final": offset + CHUNK_BYTES >= len(data)}
        answer = await ask(client, CaseFileUpload, "extension.files.upload", data=chunk, **place)
        upload_id, file = answer.upload_id, answer.file
    return file


async def download(client: Client, sha256: str) -> bytes:
    chunks: list[bytes] = []
    offset: int | None = 0
    while offset is not None:
        chunk = await ask(client, CaseFileChunk, "extension.files.download", sha256=sha256, offset=offset)
        chunks.append(base64.b64decode(chunk.data))
        offset = chunk.next_offset
    return b"".join(chunks)
