"""Keeping the mask that stands for a secret out of files, and out of whatever else a call can change."""

import asyncio

from agentevolver.capability import AgentEvolverError, Context, InvalidRequest
from agentevolver.config import REDACTED, Redactor, count_masks, decode_text
from agentevolver.event import RUNTIME_STREAM, Event, Journal
from agentevolver.model import ToolCall
from agentevolver.workspace import Workspace

MAX_COMPARED_BYTES = 16 * 1024 * 1024
REFUSAL = (
    f"The call was not run. {REDACTED} stands for a secret that you were not shown, and writing it would "
    "destroy or fake the real value. Leave those lines as they are and use edit_file on the others, or "
    "refer to the secret by its variable's name."
)


async def refuse_masks(call: ToolCall, ctx: Context, redactor: Redactor) -> None:
    """Raise `InvalidRequest` unless each `[redacted]` in a call is plain text, and stands for no secret.

    It is plain text if the file being changed has it already, or if the session was never shown a mask.
    """
    arguments = call.arguments
    if call.name == "edit_file":
        before = await asyncio.to_thread(_text_at, ctx.require(Workspace), arguments.get("path"))
        old = str(arguments.get("old"))
        if REDACTED in old and old.replace("\r\n", "\n") not in before and redactor.redact(before) != before:
            raise InvalidRequest(REFUSAL)
        if count_masks(arguments.get("new")) <= count_masks(old):
            return  # `old` has to be in the file.
    elif call.name == "write_file":
        before = await asyncio.to_thread(_text_at, ctx.require(Workspace), arguments.get("path"))
        content = str(arguments.get("content"))
        if REDACTED in content and _loses_a_secret(before, content, redactor):
            raise InvalidRequest(REFUSAL)
        if count_masks(content) <= count_masks(before):
            return
    if await _was_shown_a_mask(ctx.require(Journal)):
        raise InvalidRequest(REFUSAL)


def _text_at(workspace: Workspace, path: object) -> str:
    try:
        return decode_text(workspace.read(str(path), max_bytes=MAX_COMPARED_BYTES))
    except AgentEvolverError:
        return ""


def _loses_a_secret(before: str, after: str, redactor: Redactor) -> bool:
    def secrets(text: str) -> int:
        return count_masks(redactor.redact(text)) - count_masks(text)

    return secrets(after) < secrets(before)


async def _was_shown_a_mask(journal: Journal) -> bool:
    await journal.flush()
    before_seq = await journal.log.head(journal.stream) + 1
    while True:
        page = await journal.log.page(journal.stream, before_seq=before_seq)
        if any(map(_has_a_mask, page.events)):
            return True
        # Calls that have no session share a stream without end, of which only the last page counts.
        if not page.has_more or journal.stream == RUNTIME_STREAM:
            return False
        before_seq = page.events[0].seq_no


def _has_a_mask(event: Event) -> bool:
    if event.type == "history.imported":  # It was masked, if at all, in another session.
        return REDACTED in event.payload_json
    return '"masked"' in event.payload_json and event.payload.get("masked") is True
