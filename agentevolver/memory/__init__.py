"""What agents remember from one session to the next."""

from .conformance import check_memory_store
from .pages import Action, Revision
from .server import Memories, memory_manager
from .types import Fact, MemoryFilter, MemoryScope, MemoryStore

__all__ = [
    "Action",
    "Fact",
    "Memories",
    "MemoryFilter",
    "MemoryScope",
    "MemoryStore",
    "Revision",
    "check_memory_store",
    "memory_manager",
]
