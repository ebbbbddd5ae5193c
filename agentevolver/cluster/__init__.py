"""The task queue on Temporal, for several machines."""

from .server import Node, count_workers
from .types import SessionResources
from .volume import check_volume

__all__ = ["Node", "SessionResources", "check_volume", "count_workers"]
