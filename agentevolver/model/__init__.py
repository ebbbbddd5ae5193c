"""Models: one way to talk to every provider."""

from typing import TYPE_CHECKING

from agentevolver.capability import lazy_exports

from .checking import check_model_setting
from .endpoints import destination_for, find_address
from .provider import Provider
from .server import Models, provider_manager, provider_of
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
    from .scripted import Call, HttpError, Prompt, ScriptedServer, Turn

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
    "ScriptedServer",
    "Stop",
    "Text",
    "Thinking",
    "ToolCall",
    "ToolResult",
    "ToolSchema",
    "Turn",
    "Usage",
    "check_model_setting",
    "destination_for",
    "find_address",
    "provider_manager",
    "provider_of",
]

if not TYPE_CHECKING:
    # A real server never loads the scripted one.
    __getattr__ = lazy_exports(__name__, "scripted")
