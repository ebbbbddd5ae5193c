"""The ordered log, its writers and its followers."""

from .encoding import encode
from .journal import Journal
from .queries import (
    copy_events,
    find_events,
    has_event,
    last_numbers,
    oldest_events,
    stream_exists,
    streams_before,
)
from .server import Log, read_whole
from .types import PROTOCOL_VERSION, RUNTIME_STREAM, Event, Fenced, Payload, payload_types, timestamp

__all__ = [
    "PROTOCOL_VERSION",
    "RUNTIME_STREAM",
    "Event",
    "Fenced",
    "Journal",
    "Log",
    "Payload",
    "copy_events",
    "encode",
    "find_events",
    "has_event",
    "last_numbers",
    "oldest_events",
    "payload_types",
    "read_whole",
    "stream_exists",
    "streams_before",
    "timestamp",
]
