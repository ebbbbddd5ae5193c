"""Completing a slash command and its argument."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from agentevolver.capability import AgentEvolverError
from agentevolver.terminal import printable

from ..conversation import Conversation
from .registry import COMMANDS


class SlashCompleter(Completer):
    def __init__(self, chat: Conversation) -> None:
        self._chat = chat

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        return ()  # The choices come from the gateway, so only the asynchronous form has any.

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        name, space, begun = document.text_before_cursor.partition(" ")
        choices: dict[str, str] = {}
        if name.startswith("/") and not space:
            choices, begun = {each: found.summary for each, found in COMMANDS.items()}, name
        elif name in COMMANDS and (source := COMMANDS[name].choices):
            with suppress(AgentEvolverError):
                choices = await source(self._chat)
        for choice, note in choices.items():
            if choice.startswith(begun):
                yield Completion(choice, -len(begun), display_meta=printable(" ".join(note.split())))
