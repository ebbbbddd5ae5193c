"""Noticing work that recurs, suggesting a tool for it, and proving that tool on the earlier runs."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .results import Accepted as Accepted
    from .results import SuggestionList as SuggestionList
    from .types import SuggestionMade as SuggestionMade
else:
    __getattr__ = lazy_exports(__name__)
