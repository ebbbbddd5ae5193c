"""People's tokens: letting them in, and shutting them out."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .server import NamedTokens as NamedTokens
    from .types import Authenticator as Authenticator
else:
    __getattr__ = lazy_exports(__name__)
