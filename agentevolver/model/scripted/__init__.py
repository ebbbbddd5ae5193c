"""A model server that says what a script tells it to, for tests, benchmarks and the tour."""

from .prompt import Prompt
from .server import ScriptedServer
from .turn import Call, HttpError, Turn

__all__ = ["Call", "HttpError", "Prompt", "ScriptedServer", "Turn"]
