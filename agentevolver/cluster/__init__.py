"""The task queue on Temporal, for several machines."""

from .server import Node, count_workers
from .types import ClusterSettings, Holdings
from .volume import check_volume

__all__ = ["ClusterSettings", "Holdings", "Node", "check_volume", "count_workers"]
