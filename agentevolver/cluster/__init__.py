"""The task queue on Temporal, for several machines."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .server import count_workers as count_workers
    from .volume import check_volume as check_volume
else:
    __getattr__ = lazy_exports(__name__)
