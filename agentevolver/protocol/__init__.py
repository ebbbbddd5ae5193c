"""What a command is, and what crosses the wire."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .declaring import Call as Call
    from .declaring import Command as Command
    from .declaring import Connection as Connection
    from .declaring import Receipt as Receipt
    from .declaring import command as command
    from .parsing import find_token as find_token
    from .parsing import has_too_many_values as has_too_many_values
    from .parsing import is_loopback as is_loopback
    from .parsing import parse_json as parse_json
    from .schema import render_schema as render_schema
    from .schema.document import Schema as Schema
    from .schema.document import name_of as name_of
    from .schema.document import protocol_schema as protocol_schema
    from .server import Commands as Commands
    from .server import Host as Host
    from .server import Router as Router
    from .server import builtin_areas as builtin_areas
    from .server import builtin_commands as builtin_commands
    from .types import CLOSE_GOING_AWAY as CLOSE_GOING_AWAY
    from .types import CLOSE_INTERNAL_ERROR as CLOSE_INTERNAL_ERROR
    from .types import CLOSE_REVOKED as CLOSE_REVOKED
    from .types import MAX_INCOMING_BYTES as MAX_INCOMING_BYTES
    from .types import MAX_INTEGER as MAX_INTEGER
    from .types import MAX_OUTGOING_BYTES as MAX_OUTGOING_BYTES
    from .types import PROTOCOL_VERSION as PROTOCOL_VERSION
    from .types import Constant as Constant
    from .types import Envelope as Envelope
    from .types import Id as Id
    from .types import InvalidCommand as InvalidCommand
    from .types import InvalidJson as InvalidJson
    from .types import Params as Params
    from .types import Result as Result
    from .types import Unauthorized as Unauthorized
    from .types import UnknownMethod as UnknownMethod
    from .types import UnsupportedProtocol as UnsupportedProtocol
    from .types import error_types as error_types
    from .types import explained as explained
else:
    __getattr__ = lazy_exports(__name__)
