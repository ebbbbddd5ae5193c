"""Models: one way to talk to every provider."""

from importlib import import_module
from typing import TYPE_CHECKING

from .provider import Provider
from .server import Models, provider_manager
from .types import (
    Api,
    DeltaPart,
    Endpoint,
    ErrorKind,
    Image,
    Message,
    Model,
    ModelError,
    ModelSettings,
    OnDelta,
    Opaque,
    Part,
    Probe,
    ProviderInfo,
    Reply,
    Request,
    Stop,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSchema,
    Usage,
)

if TYPE_CHECKING:
    from .scripted import Call, HttpError, Prompt, Script, ScriptedServer, Turn

__all__ = [
    "Api",
    "Call",
    "DeltaPart",
    "Endpoint",
    "ErrorKind",
    "HttpError",
    "Image",
    "Message",
    "Model",
    "ModelError",
    "ModelSettings",
    "Models",
    "OnDelta",
    "Opaque",
    "Part",
    "Probe",
    "Prompt",
    "Provider",
    "ProviderInfo",
    "Reply",
    "Request",
    "Script",
    "ScriptedServer",
    "Stop",
    "Text",
    "Thinking",
    "ToolCall",
    "ToolResult",
    "ToolSchema",
    "Turn",
    "Usage",
    "provider_manager",
]


def __getattr__(name: str) -> object:
    # Only the scripted server's names are still missing here; a real server never loads it.
    if name in __all__:
        return getattr(import_module("agentevolver.model.scripted"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
