"""`@file` in a message: completing the path, and sending the file along."""

import re
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from agentevolver.capability import AgentEvolverError, InvalidRequest
from agentevolver.client import Client
from agentevolver.session import FileTree
from agentevolver.terminal import ask, printable
from agentevolver.tool import ToolAnswer

_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S+))')
_BEGUN = re.compile(r'(?<!\S)@("[^"\n]*|[^\s"]*)\Z')
_PUNCTUATION = ".,;:!?)"


async def read_mentions(client: Client, session_id: str, text: str) -> list[dict[str, str]]:
    """Return `attachments` for `task.submit`. A mention that names no file, such as `@property`, is left."""
    attachments = []
    for path in dict.fromkeys(quoted or bare.rstrip(_PUNCTUATION) for quoted, bare in _MENTION.findall(text)):
        if not (reader := await _reader_of(client, session_id, path)):
            continue
        # Through the model's own tool, which masks secrets and knows documents.
        read = await ask(
            client, ToolAnswer, "tool.call", name=reader, arguments={"path": path}, session_id=session_id
        )
        if not read.success:
            raise InvalidRequest(f"The message was not sent, and ↑ brings it back. {read.message}")
        attachments.append({"name": path, "text": read.message})
    return attachments


async def _reader_of(client: Client, session_id: str, path: str) -> str | None:
    with suppress(AgentEvolverError):
        await client.call("workspace.download", session_id=session_id, path=path, max_bytes=1)
        return "read_file"
    with suppress(AgentEvolverError):
        await client.call("workspace.tree", session_id=session_id, path=path)
        return "list_dir" if path else None
    return None


class PathCompleter(Completer):
    """Lists through the gateway, since the workspace may be on another machine."""

    def __init__(self, client: Client, session_id: Callable[[], str]) -> None:
        self._client = client
        self._session_id = session_id

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        return ()

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        if not (match := _BEGUN.search(document.text_before_cursor)):
            return
        begun = match[1].removeprefix('"')
        folder = begun.rpartition("/")[0] or "."
        try:
            tree = await ask(
                self._client, FileTree, "workspace.tree", session_id=self._session_id(), path=folder
            )
        except AgentEvolverError:
            return
        for entry in tree.entries:
            is_folder = entry.kind == "directory"
            path = entry.path + "/" * is_folder
            if path.startswith(begun) and printable(path) == path:
                # A folder's quote stays open, for the rest of the path.
                written = f'"{path}' + '"' * (not is_folder) if " " in path else path
                yield Completion(written, -len(match[1]), display=path)
