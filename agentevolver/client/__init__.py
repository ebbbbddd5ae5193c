"""The Python client of the protocol, and how it finds a home's gateway."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .address import Address as Address
    from .address import Retired as Retired
    from .server import Client as Client
    from .subscription import Subscription as Subscription
    from .types import Link as Link
else:
    __getattr__ = lazy_exports(__name__)
