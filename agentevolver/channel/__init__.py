"""Chat apps and email."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .adapter import Channel as Channel
    from .adapter import channel_manager as channel_manager
    from .adapter import is_refusal as is_refusal
    from .results import ChannelInfo as ChannelInfo
    from .results import ChannelList as ChannelList
    from .results import ChannelSaved as ChannelSaved
    from .sender import Outgoing as Outgoing
    from .sender import Sender as Sender
    from .sender import connected as connected
    from .server import Channels as Channels
    from .tables import chat_of as chat_of
    from .types import SEND_FILE as SEND_FILE
    from .types import Incoming as Incoming
    from .types import IncomingFile as IncomingFile
    from .types import Quote as Quote
else:
    __getattr__ = lazy_exports(__name__)
