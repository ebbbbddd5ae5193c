"""Models: one way to talk to every provider."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .checking import check_model_setting as check_model_setting
    from .endpoints import destination_for as destination_for
    from .endpoints import find_address as find_address
    from .estimates import estimate as estimate
    from .json_replies import ask_for_json as ask_for_json
    from .own import OwnModel as OwnModel
    from .own import with_own_key as with_own_key
    from .provider import Provider as Provider
    from .results import ProviderList as ProviderList
    from .scripted import Call as Call
    from .scripted import HttpError as HttpError
    from .scripted import Prompt as Prompt
    from .scripted import ScriptedServer as ScriptedServer
    from .scripted import Turn as Turn
    from .server import Models as Models
    from .server import provider_manager as provider_manager
    from .server import provider_of as provider_of
    from .types import FILLER as FILLER
    from .types import DeltaPart as DeltaPart
    from .types import Endpoint as Endpoint
    from .types import ErrorKind as ErrorKind
    from .types import Image as Image
    from .types import Message as Message
    from .types import Model as Model
    from .types import ModelError as ModelError
    from .types import ModelSettings as ModelSettings
    from .types import OnDelta as OnDelta
    from .types import Opaque as Opaque
    from .types import Part as Part
    from .types import Probe as Probe
    from .types import Progress as Progress
    from .types import ProviderInfo as ProviderInfo
    from .types import Reply as Reply
    from .types import Request as Request
    from .types import Stop as Stop
    from .types import Text as Text
    from .types import Thinking as Thinking
    from .types import ToolCall as ToolCall
    from .types import ToolResult as ToolResult
    from .types import ToolSchema as ToolSchema
    from .types import Usage as Usage
    from .updates import update_message as update_message
else:
    __getattr__ = lazy_exports(__name__)
