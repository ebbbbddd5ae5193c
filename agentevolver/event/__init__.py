"""The ordered log, its writers and its followers."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .encoding import encode as encode
    from .journal import Journal as Journal
    from .queries import copy_events as copy_events
    from .queries import expire_events as expire_events
    from .queries import find_events as find_events
    from .queries import has_event as has_event
    from .queries import last_kept_seq as last_kept_seq
    from .queries import last_numbers as last_numbers
    from .queries import oldest_events as oldest_events
    from .queries import stream_exists as stream_exists
    from .queries import streams_before as streams_before
    from .server import Log as Log
    from .server import read_whole as read_whole
    from .types import PROTOCOL_VERSION as PROTOCOL_VERSION
    from .types import RUNTIME_STREAM as RUNTIME_STREAM
    from .types import Event as Event
    from .types import Fenced as Fenced
    from .types import Payload as Payload
    from .types import payload_types as payload_types
    from .types import timestamp as timestamp
else:
    __getattr__ = lazy_exports(__name__)
