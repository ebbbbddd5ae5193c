"""What a wire format consists of, and the writing that all of them share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..types import Json, Request, ToolSchema
from .reading import StreamReader
from .text import encode


@dataclass(frozen=True, slots=True)
class TargetModel:
    """The model that a request is for, with its provider's departures from the API."""

    provider: str
    name: str
    max_tokens_field: str = "max_tokens"
    foreign_call_fields: Json | None = None
    sees_images: bool = True
    request_fields: Json | None = None
    assistant_fields: Json | None = None
    caches_automatically: bool = True
    adds_tools: bool = False
    """Whether a tool can be added in the middle of a conversation, in the API's own way."""
    refused: frozenset[str] = frozenset()
    """The options for thinking and effort that it does not take."""

    @property
    def id(self) -> str:
        return f"{self.provider}:{self.name}"


@dataclass(frozen=True, slots=True)
class WireFormat:
    """One API: the SDK that carries it, where it is served, and how it is written and read."""

    sdk: Literal["anthropic", "openai", "google.genai"]
    path: str
    models_path: str
    build: Callable[[Request, TargetModel], bytes]
    reader: Callable[[], StreamReader]
    added_tools_beta: str | None = None
    """The beta that adding a tool needs."""


def parameters_of(tool: ToolSchema) -> Json:
    return {"type": "object", "properties": {}} | tool.parameters


def encode_tools(tools: Sequence[ToolSchema], write: Callable[[ToolSchema, Json], Json]) -> list[bytes]:
    """Return each tool's JSON, encoding only those not seen before."""
    encoded = []
    for tool in tools:
        memo = tool.memo()
        if write not in memo:
            memo[write] = encode(write(tool, parameters_of(tool)))
        encoded.append(memo[write])
    return encoded


def encode_body(fields: Json, arrays: Mapping[bytes, Sequence[bytes]]) -> bytes:
    """Return one JSON object of the fields that are not None and the arrays that are not empty."""
    pieces = [encode({name: value for name, value in fields.items() if value is not None})[:-1]]
    for name, runs in arrays.items():
        if runs:
            pieces += (b',"%b":[' % name, b",".join(runs), b"]")
    return b"".join((*pieces, b"}"))
