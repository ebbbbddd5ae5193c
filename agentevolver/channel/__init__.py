"""Chat apps and email."""

from typing import TYPE_CHECKING

from agentevolver.capability import lazy_exports

from .types import Channel, Incoming, IncomingFile, channel_manager

if TYPE_CHECKING:
    from .server import Channels, connected

__all__ = ["Channel", "Channels", "Incoming", "IncomingFile", "channel_manager", "connected"]

if not TYPE_CHECKING:
    # Every runtime imports this package for `send_file`, and most have no gateway.
    __getattr__ = lazy_exports(__name__, "server")
