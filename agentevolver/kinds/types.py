"""What a kind of component declares."""

from collections.abc import Callable
from typing import ClassVar

from agentevolver.capability import Capability, Kind
from agentevolver.gate import Family


class ComponentKind(Capability):
    """A kind of component, registered under its `name`."""

    wire: ClassVar[Callable[..., Family]]
    """Adds the kind's versions to their catalogue, and returns its `Family`. Each parameter is a service."""


class Families(dict[Kind, Family]):
    """The family of each kind, in one runtime."""
