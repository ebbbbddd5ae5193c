"""The registered kinds of component."""

from agentevolver.capability import Manager

from .types import ComponentKind

kind_manager = Manager("kind of component", ComponentKind, described=False)
