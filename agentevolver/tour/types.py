"""The steps of the tour."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from agentevolver.event import Payload

TOOL = {"kind": "tool", "name": "region_totals"}
STEPS = 10

Send = Callable[[str, Mapping[str, Any]], Awaitable[dict[str, Any]]]
"""Runs one of the gateway's commands as an operator."""


class Step(Payload):
    """What a tour is about to do. It appears only on the runtime's stream of a tour."""

    type = "demo.stepped"

    step: int
    steps: int = STEPS
    title: str
    text: str
    path: str
    """The dashboard's page on which it happens."""
    session_id: str | None = None
    """The session in which it happens."""
    digest: str | None = None
    """The version whose evidence it is about."""
    command: str | None = None
    """How one would do it in a terminal."""
