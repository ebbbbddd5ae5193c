"""What a server answers, as a model reads it. No I/O."""

import json
from collections.abc import Sequence
from typing import Any

import mcp_types as wire
from pydantic import BaseModel

from agentevolver.capability import Attachment, Response

from .types import Offer

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_LISTED = {"name", "uri", "uri_template", "description", "mime_type", "arguments"}


def to_response(blocks: Sequence[wire.ContentBlock], data: Any = None, *, success: bool = True) -> Response:
    texts, images = [], []
    for block in blocks:
        match block:
            case wire.TextContent():
                texts.append(block.text)
            case wire.ImageContent() if block.mime_type in _IMAGE_TYPES:
                images.append(Attachment(media_type=block.mime_type, data=block.data))
            case wire.ResourceLink():
                texts.append(f"[{block.name}]({block.uri})")
            case wire.EmbeddedResource(resource=wire.TextResourceContents() as resource):
                texts.append(resource.text)
            case wire.EmbeddedResource(resource=wire.BlobResourceContents() as file) if (
                file.mime_type in _IMAGE_TYPES
            ):
                images.append(Attachment(media_type=file.mime_type, data=file.blob))
            case _:
                texts.append(f"[{block.type} content that cannot be shown]")
    if any(texts) and data is not None and not _repeats(texts, data):
        texts.append(json.dumps(data, ensure_ascii=False))
    return Response(success=success, message="\n".join(texts), data=data, images=tuple(images))


def to_listing(offer: Offer, items: Sequence[BaseModel], cursor: str | None) -> Response:
    listed = [each.model_dump(mode="json", include=_LISTED, exclude_none=True) for each in items]
    # The cursor comes first, since a long result is cut.
    return Response(data={**({"cursor": cursor} if cursor else {}), offer: listed})


def _repeats(texts: list[str], data: Any) -> bool:
    """Whether the text holds the data. SDKs wrap a lone value, and give a list's items a block each."""
    values = [_parsed(text) for text in texts]
    lone = next(iter(data.values())) if isinstance(data, dict) and len(data) == 1 else data
    return data in values or lone in (*values, *texts, values, texts)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
