"""Replacing the early part of a long conversation with a summary."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

from agentevolver.model import Image, Message, Request, Stop, Text, ToolCall, ToolResult

from .conversation import BYTES_PER_TOKEN, tokens_in
from .events import CompactionCompleted, CompactionStarted
from .history import History
from .offering import real_call
from .replies import ask_model, with_retries
from .run import Run
from .types import TaskError

SMALLEST_WINDOW_TOKENS = 1_000
"""Below this nobody is asked about the window, so a short task never waits for the answer."""
KEPT_SHARE = 0.2
TRANSCRIPT_SHARE = 0.5
SUMMARY_SHARE = 0.15
SKILLS_SHARE = 0.1
STATE_SHARE = 0.05
MAX_COMPACTIONS = 2
"""In a row: the first keeps the latest rounds, and the second keeps only the request."""
MAX_HALVINGS = 4
MIN_ENTRY_CHARS = 200
MIN_SUMMARY_CHARS = 2_000
LISTED_CALLS = 12
STUB_CHARS = 120

SUMMARY_PROMPT = (
    "You summarise an agent's transcript, so that it can go on with only your summary. Do not act on the "
    "transcript. Give, briefly: what the user wants and every constraint they set; what is done, with file "
    "paths and exact values; what failed and why; what is left."
)


async def needs_compaction(run: Run) -> bool:
    """Whether the provider says that the window is full, or it nearly is and a summary would help."""
    history, conversation = run.history, run.history.conversation
    if history.overflowed:
        return True
    if history.compactions or conversation.tokens < SMALLEST_WINDOW_TOKENS:
        return False
    window = await run.model.context_window()
    if window is None or conversation.tokens < window * run.settings.compact_at:
        return False
    # Where the prompt and the request fill the window by themselves, every step would pay for a summary.
    earlier = conversation.through(conversation.cut(window * KEPT_SHARE) or 0)
    freed = sum(tokens_in(each) for each in earlier if each not in (history.request, conversation.summary))
    return freed >= window * SUMMARY_SHARE


async def compact(run: Run) -> None:
    """Post a `compaction.completed`, or raise `TaskError` if no summary can make the request fit."""
    history, conversation = run.history, run.history.conversation
    window = await run.model.context_window() or conversation.tokens
    if history.overflowed:
        # Whatever the window was said to be, this much did not fit.
        window = min(window, conversation.tokens)
    keeping_latest = None if history.compactions else _worthwhile_cut(run, window * KEPT_SHARE)
    through_seq = keeping_latest or _worthwhile_cut(run, 0)
    await _compact_through(run, through_seq if history.compactions < MAX_COMPACTIONS else None, window)


async def compact_all(run: Run) -> None:
    """Summarise the whole conversation, because a person has asked for it."""
    window = await run.model.context_window() or 2 * run.history.conversation.tokens
    await _compact_through(run, run.history.request_seq, window)


async def _compact_through(run: Run, through_seq: int | None, window: int) -> None:
    if through_seq is not None:
        earlier = run.history.conversation.through(through_seq)
        room_chars = max(window, SMALLEST_WINDOW_TOKENS) * BYTES_PER_TOKEN
        for halvings in range(MAX_HALVINGS + 1):
            if await with_retries(
                run, partial(_summarise, run, earlier, through_seq, room_chars >> halvings)
            ):
                return
    raise TaskError(
        f"The request does not fit in the window of {run.model.id}, and no summary can make it fit. "
        "Send less at once, or choose a model with a larger window."
    )


def _worthwhile_cut(run: Run, keep_tokens: float) -> int | None:
    """Return where to cut, unless all that lies before is the request, which is kept anyway."""
    conversation = run.history.conversation
    through_seq = conversation.cut(keep_tokens)
    if through_seq is None or conversation.through(through_seq) == [run.history.request]:
        return None
    return through_seq


async def _summarise(
    run: Run, earlier: Sequence[Message], through_seq: int, room_chars: int, message_id: str
) -> None:
    run.journal.post(CompactionStarted(message_id=message_id, model=run.model.id))
    # Plain text, since the messages as they are have just proved too long, and hold calls to unnamed tools.
    transcript = _fitted([*_entries(earlier)], int(room_chars * TRANSCRIPT_SHARE))
    asked = f" The user asks: {run.history.request.text}" * run.history.summary_only
    request = Request(SUMMARY_PROMPT + asked, [Message.user(transcript)])
    reply = await ask_model(run, message_id, request, lambda *_: None, "summary")
    max_chars = max(int(room_chars * SUMMARY_SHARE), MIN_SUMMARY_CHARS)
    # A model may refuse, or spend its output on thinking. Excerpts are better than forgetting everything.
    written = "" if reply.stop is Stop.REFUSAL else reply.message.text.strip()
    summary = _clipped(written, max_chars) or _fitted([*_entries(earlier)], max_chars)
    # Written here and not by the model, which may remember a failure as a success.
    if call_summaries := [*_call_summaries(earlier)][-LISTED_CALLS:]:
        summary += "\n\nThe last calls before this summary:\n" + "\n".join(call_summaries)
    for state in run.working_state:
        if paragraph := await state(run.ctx):
            summary += f"\n\n{_clipped(paragraph, max(int(room_chars * STATE_SHARE), MIN_SUMMARY_CHARS))}"
    summary += "".join(_skills(run.history, through_seq, int(room_chars * SKILLS_SHARE)))
    run.journal.post(
        CompactionCompleted(
            message_id=message_id, summary=summary, through_seq=through_seq, usage=reply.usage
        )
    )


def _skills(history: History, through_seq: int, room_chars: int) -> Iterator[str]:
    """Carry loaded skills over whole, the latest first, since a summary would lose their detail."""
    for name, (seq_no, text) in reversed(history.skills.items()):
        if seq_no > through_seq:
            continue
        if len(text) > room_chars:
            yield f"\n\nLoad the skill {name} again if you still need it."
        else:
            room_chars -= len(text)
            yield f"\n\nThe skill {name}, which you loaded:\n{text}"


def _entries(messages: Sequence[Message]) -> Iterator[str]:
    for message in messages:
        for part in message.parts:
            match part:
                case Text():
                    yield f"[{message.role}] {part.text}"
                case Image():
                    yield f"[{message.role}] (an image)"
                case ToolCall():
                    yield f"[call] {_named(real_call(part))}"
                case ToolResult():
                    yield f"[{part.name} {_status(part)}] {part.content}"


def _call_summaries(messages: Sequence[Message]) -> Iterator[str]:
    calls: dict[str, ToolCall] = {}
    for message in messages:
        calls |= {call.id: real_call(call) for call in message.calls}
        for result in message.results:
            if call := calls.get(result.call_id):
                why = "" if result.success else f": {_clipped(result.content, STUB_CHARS)}"
                yield f"- {_clipped(_named(call), STUB_CHARS)} {_status(result)}{why}"


def _named(call: ToolCall) -> str:
    # Short arguments first: the target is a path or a name, and a file's content would crowd it out.
    arguments = sorted(call.arguments.items(), key=lambda item: len(str(item[1])))
    return f"{call.name} {json.dumps(dict(arguments), ensure_ascii=False)}"


def _status(result: ToolResult) -> str:
    return "succeeded" if result.success else "FAILED"


def _fitted(entries: list[str], max_chars: int) -> str:
    """Join the entries, shortening the longest first, and leave out the middle if that is not enough."""
    room, limit = max_chars, max_chars
    for index, size in enumerate(sorted(map(len, entries))):
        limit = room // (len(entries) - index)
        if size > limit:
            break
        room -= size
    return _clipped("\n".join(_clipped(entry, max(limit, MIN_ENTRY_CHARS)) for entry in entries), max_chars)


def _clipped(text: str, max_chars: int) -> str:
    if len(text) <= max_chars:
        return text
    tail = max_chars // 3
    return f"{text[: max_chars - tail]} […] {text[len(text) - tail :]}"
