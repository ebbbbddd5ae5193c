"""What agents remember from one session to the next."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .conformance import check_memory_store as check_memory_store
    from .server import Memories as Memories
    from .server import memory_manager as memory_manager
    from .types import Fact as Fact
    from .types import MemoryFilter as MemoryFilter
    from .types import MemoryScope as MemoryScope
    from .types import MemoryStore as MemoryStore
else:
    __getattr__ = lazy_exports(__name__)
