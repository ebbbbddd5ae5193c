"""A model server that says what a script tells it to, for tests, benchmarks and the tour."""

from agentevolver.model.scripted.prompt import Prompt
from agentevolver.model.scripted.server import Script, ScriptedServer
from agentevolver.model.scripted.turn import Call, HttpError, Turn

__all__ = ["Call", "HttpError", "Prompt", "Script", "ScriptedServer", "Turn"]
