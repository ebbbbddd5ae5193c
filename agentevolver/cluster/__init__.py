"""The task queue on Temporal, for several machines."""

from .server import Node, count_workers
from .types import Holdings
from .volume import check_volume

__all__ = ["Holdings", "Node", "check_volume", "count_workers"]
