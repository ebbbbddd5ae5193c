"""Talking with an agent in a terminal - the commands chat and run."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .calls import render_checklist as render_checklist
    from .composer import completer_for as completer_for
    from .composer import open_history as open_history
    from .conversation import Conversation as Conversation
    from .server import farewell as farewell
    from .server import greet as greet
    from .server import obey as obey
    from .transcript import Transcript as Transcript
    from .typed_lines import INTERRUPT as INTERRUPT
    from .typed_lines import TypedLines as TypedLines
    from .types import Request as Request
else:
    __getattr__ = lazy_exports(__name__)
