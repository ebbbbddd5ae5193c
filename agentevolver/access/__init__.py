"""People's tokens: letting them in, and shutting them out."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .server import NamedTokens as NamedTokens
else:
    __getattr__ = lazy_exports(__name__)
