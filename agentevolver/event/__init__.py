"""The ordered log, its writers and its followers."""

from .encoding import encode
from .journal import Journal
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
    "encode",
    "payload_types",
    "read_whole",
    "timestamp",
]
