"""A session's conversation as Markdown: what was asked and answered, and a line for each call."""

import re

from agentevolver.agent import TaskSubmitted
from agentevolver.event import Event, Log, find_events, read_whole
from agentevolver.store import Transaction

from .search_text import one_line

MAX_SUBJECT_CHARS = 120


async def markdown_of(log: Log, name: str, event: Event) -> str:
    """Return what one event adds. A sub-agent's add nothing."""
    if event.branch is not None:
        return ""
    match event.type, event.payload:
        case "session.created", _:
            return f"# {' '.join(name.split()) or 'Untitled session'}\n"
        case "task.started", _:  # A queued request belongs where its answer begins.
            return await log.store.read(lambda tx: _request(tx, event))
        case "task.steered", {"content": content}:
            return _said(content)
        case "message.completed", {"message": {"parts": parts}}:
            texts = (part["text"] for part in parts if part["type"] == "text" and part["text"])
            return "".join(f"\n{text}\n" for text in texts)
        case "message.discarded", {"text": text} if text:
            return f"\n{text}\n"
        case "tool.started", {"name": tool, "arguments": arguments, **rest} if "parent_call_id" not in rest:
            subject = next((value for value in arguments.values() if isinstance(value, str)), "")
            return f"\n- {_code(f'{tool} {subject}')}\n"
        case "approval.resolved", {"comment": comment} if comment:
            return _said(comment)
        case "task.failed", {"error": error}:
            return f"\n*The task failed:* {_code(error)}\n"
        case "task.cancelled", _:
            return "\n*A task was stopped.*\n"
    return ""


def _request(tx: Transaction, started: Event) -> str:
    (found,) = find_events(
        tx,
        started.stream,
        [TaskSubmitted.type],
        before_seq=started.seq_no,
        task_id=started.task_id,
        newest_first=True,
        limit=1,
    )
    (whole,) = read_whole(tx, started.stream, found.seq_no - 1, found.seq_no + 1, ())
    return _said(whole.payload["content"])


def _said(content: str) -> str:
    return f"\n## User\n\n{content}\n\n## Agent\n"


def _code(text: str) -> str:
    line = one_line(text, MAX_SUBJECT_CHARS)
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"`{line}`" if ticks == "`" else f"{ticks} {line} {ticks}"
