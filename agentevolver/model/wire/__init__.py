"""The three wire formats. Everything here is pure: requests become bytes, and events become replies."""

from ..types import Api
from . import anthropic, chat, responses
from .dialect import Dialect, Target

DIALECTS: dict[Api, Dialect] = {
    "anthropic": Dialect("anthropic", "/v1/messages", "/v1/models/{name}", anthropic.build, anthropic.Reader),
    "chat": Dialect("openai", "/chat/completions", "/models", chat.build, chat.Reader),
    "responses": Dialect("openai", "/responses", "/models", responses.build, responses.Reader),
}

__all__ = ["DIALECTS", "Dialect", "Target"]
