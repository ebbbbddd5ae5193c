"""An agent, or a person at a terminal, as a node of a graph. No graph library is imported."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from agentevolver.agent import DEFAULT_AGENT, Agent
from agentevolver.model import Message
from agentevolver.tool import Tool

from .chat_format import from_chat, to_chat
from .files import note, noted_in
from .keyboard import read_line
from .server import converse
from .types import AgentLike, RunOptions

Update: TypeAlias = dict[str, list[dict[str, Any]]]

GO_ON = "Take your turn in this conversation."
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class AgentNode:
    """Takes a state with `messages`, and returns only those that it adds. See `run_agent` for the rest."""

    def __init__(
        self,
        agent: AgentLike = DEFAULT_AGENT,
        *,
        tools: Iterable[Tool | type[Tool]] = (),
        team: Iterable[Agent | type[Agent]] = (),
        model: str | None = None,
        workspace: str | Path | None = None,
        home: str | Path | None = None,
    ) -> None:
        agent = agent() if isinstance(agent, type) else agent
        self._name = agent if isinstance(agent, str) else agent.name
        self._setup = RunOptions(agent, tuple(tools), tuple(team), model, workspace, home)

    # LangGraph hands its writer only to a parameter that has its own type for one, or none.
    async def __call__(self, state: Any, writer=None) -> Update:  # type: ignore[no-untyped-def]
        """Answer the conversation. `writer` is given each event as it happens. Raises `TaskError`."""
        earlier = _messages_in(state)
        request = earlier.pop() if earlier and earlier[-1].role == "user" else Message.user(GO_ON)
        # The conversation names its folder, since one node may serve many people's.
        options = (
            replace(self._setup, workspace=noted_in(earlier)) if self._setup.is_temporary else self._setup
        )
        outcome, work = await converse(options, earlier, request, writer)
        entries = [entry for message in work for entry in to_chat(message, self._name)]
        if self._setup.is_temporary and outcome.workspace and entries:
            entries[-1]["content"] += f"\n{note(outcome.workspace)}"  # Not in the answer, which may be JSON.
        return {"messages": [*entries, {"role": "assistant", "name": self._name, "content": outcome.text}]}


class UserNode:
    """Shows the last answer and reads a line. At the end of input, or on Ctrl-C, it returns no messages."""

    def __init__(self, prompt: str = "> ") -> None:
        self._prompt = prompt

    async def __call__(self, state: Any) -> Update:
        messages = _messages_in(state)
        if messages and messages[-1].role == "assistant":
            # A model's text may hold escape sequences, which a terminal would obey.
            print(_CONTROLS.sub("", messages[-1].text))
        line: str | None = ""
        while line is not None and not line.strip():
            line = await read_line(self._prompt)
        return {"messages": [] if line is None else [{"role": "user", "content": line.strip()}]}


def _messages_in(state: Any) -> list[Message]:
    messages = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", None)
    if not isinstance(messages, list | tuple):
        raise ValueError("The state needs `messages`, a list.")
    return [from_chat(entry) for entry in messages]
