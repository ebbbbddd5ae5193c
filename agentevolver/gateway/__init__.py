"""The protocol's server and its Python client.

Names load on first use, so that a client does not pay for importing the server.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .client import Client as Client
    from .dashboard import missing_dashboard as missing_dashboard
    from .dispatch import Call as Call
    from .dispatch import Commands as Commands
    from .dispatch import command as command
    from .http.app import HttpApp as HttpApp
    from .http.listener import HttpListener as HttpListener
    from .link import Link as Link
    from .local import Address as Address
    from .logs import configure_logs as configure_logs
    from .schema import render_schema as render_schema
    from .server import Gateway as Gateway
    from .stdio import serve_stdio as serve_stdio
    from .subscription import Subscription as Subscription
    from .tokens import revoke_token as revoke_token
    from .types import Envelope as Envelope
    from .types import GatewaySettings as GatewaySettings
    from .types import HttpSettings as HttpSettings
    from .types import Params as Params
    from .types import Result as Result
    from .websocket import Listener as Listener

_HOMES = {
    "Address": "local",
    "Call": "dispatch",
    "Client": "client",
    "Commands": "dispatch",
    "Envelope": "types",
    "Gateway": "server",
    "GatewaySettings": "types",
    "HttpApp": "http.app",
    "HttpListener": "http.listener",
    "HttpSettings": "types",
    "Link": "link",
    "Listener": "websocket",
    "Params": "types",
    "Result": "types",
    "Subscription": "subscription",
    "command": "dispatch",
    "configure_logs": "logs",
    "missing_dashboard": "dashboard",
    "render_schema": "schema",
    "revoke_token": "tokens",
    "serve_stdio": "stdio",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
