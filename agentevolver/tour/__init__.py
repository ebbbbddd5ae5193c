"""A tour of evolution that needs no key."""

from .server import Tour
from .types import TOOL, Step

__all__ = ["TOOL", "Step", "Tour"]
