"""The wire formats. Everything here is pure: requests become bytes, and events become replies."""

from ..types import Api
from . import anthropic, chat, responses
from .wire_format import TargetModel, WireFormat

WIRE_FORMATS: dict[Api, WireFormat] = {
    "anthropic": WireFormat(
        "anthropic",
        "/v1/messages",
        "/v1/models/{name}",
        anthropic.build,
        anthropic.Reader,
        anthropic.ADDED_TOOLS_BETA,
    ),
    "chat": WireFormat("openai", "/chat/completions", "/models", chat.build, chat.Reader),
    "responses": WireFormat("openai", "/responses", "/models", responses.build, responses.Reader),
}

__all__ = ["WIRE_FORMATS", "TargetModel", "WireFormat"]
