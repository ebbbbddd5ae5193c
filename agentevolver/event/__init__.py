"""The ordered log, its writers and its followers."""

from .entry import encode
from .journal import Journal
from .server import Log, read_whole
from .types import PROTOCOL_VERSION, RUNTIME_STREAM, Event, Fenced, Page, Payload, payload_types, timestamp

__all__ = [
    "PROTOCOL_VERSION",
    "RUNTIME_STREAM",
    "Event",
    "Fenced",
    "Journal",
    "Log",
    "Page",
    "Payload",
    "encode",
    "payload_types",
    "read_whole",
    "timestamp",
]
