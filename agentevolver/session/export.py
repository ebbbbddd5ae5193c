"""A session as text, made from each event's whole payload and never from a preview."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from agentevolver.capability import InvalidRequest
from agentevolver.event import Event, Log

PIECE_CHARS = 200_000
"""Small enough for a frame even if every character needs four bytes."""


class ExportPosition(NamedTuple):
    """How far an export has come."""

    last_seq: int
    """Where the stream ended when the export began, so that a busy session's ends too."""
    after_seq: int = 0
    offset: int = 0
    """How much of the next line has been given."""


async def json_line(event: Event) -> str:
    return f"{event.frame.decode()}\n"


async def export_piece(
    log: Log, session_id: str, place: ExportPosition, render: Callable[[Event], Awaitable[str]]
) -> tuple[str, ExportPosition | None]:
    """Return the next piece and where to go on. Pieces end with a line unless one line is too long."""
    last_seq, after_seq, offset = place
    page = await log.page(session_id, after_seq=after_seq, before_seq=last_seq + 1)
    if not page.events:
        raise InvalidRequest("This cursor does not come from an export of this session.")
    lines: list[str] = []
    room = PIECE_CHARS
    for event in page.events:
        if event.truncated:
            if lines:
                break
            (event,) = await log.read(session_id, after_seq=after_seq, before_seq=event.seq_no + 1)
        line = (await render(event))[offset:]
        if len(line) > room:
            if lines:
                break
            return line[:room], ExportPosition(last_seq, after_seq, offset + room)
        lines.append(line)
        room, after_seq, offset = room - len(line), event.seq_no, 0
    return "".join(lines), ExportPosition(last_seq, after_seq) if after_seq < last_seq else None
