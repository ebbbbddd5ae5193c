"""Talking with an agent in a terminal - the commands chat and run."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .transcript import Transcript as Transcript
else:
    __getattr__ = lazy_exports(__name__)
