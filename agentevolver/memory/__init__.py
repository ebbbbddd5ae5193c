"""What agents remember from one session to the next."""

from .conformance import check_memory_store
from .page import current, line_of, today
from .pages import Action, Revision
from .server import Memories, memory_manager
from .types import MAX_FACT_CHARS, Fact, FactsExtracted, MemoryFilter, MemoryScope, MemoryStore

__all__ = [
    "MAX_FACT_CHARS",
    "Action",
    "Fact",
    "FactsExtracted",
    "Memories",
    "MemoryFilter",
    "MemoryScope",
    "MemoryStore",
    "Revision",
    "check_memory_store",
    "current",
    "line_of",
    "memory_manager",
    "today",
]
