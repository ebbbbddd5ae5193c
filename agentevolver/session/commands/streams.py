"""Reading and following the log."""

from dataclasses import dataclass
from itertools import accumulate

from pydantic import Field

from agentevolver.capability import Forbidden, InvalidRequest, NotFound
from agentevolver.event import RUNTIME_STREAM, Log
from agentevolver.protocol import Call, Commands, Envelope, Id, Params, command

from ..look_back import still_open
from ..results import EventPage, PayloadChunk, Subscribed, Unsubscribed
from ..server import Sessions

DEFAULT_PAGE_EVENTS = 200
MAX_OPEN_BYTES = 800_000
PAYLOAD_CHUNK_CHARS = 128_000
"""Small enough for a frame even if every character needs four bytes."""


class StreamParams(Params):
    session_id: Id | None
    """Null names the runtime's stream, which only operators may read."""


class SubscribeParams(StreamParams):
    after_seq: int = Field(0, ge=0)
    """The last event that you have. 0 starts from the beginning."""


class EventsParams(StreamParams):
    after_seq: int | None = Field(None, ge=0)
    before_seq: int | None = Field(None, ge=0)
    """Given alone, the page is the one that ends just before it."""
    limit: int = Field(DEFAULT_PAGE_EVENTS, ge=1)
    """A page also ends at 1,000 events, or when it would not fit in a frame."""
    deltas: bool = True
    """False leaves out `message.delta`, whose text `message.completed` repeats."""


class OpenEventsParams(Params):
    session_id: Id
    before_seq: int = Field(ge=1)


class PayloadParams(StreamParams):
    seq_no: int = Field(ge=1)
    offset: int = Field(0, ge=0)


@dataclass
class StreamCommands(Commands):
    log: Log
    sessions: Sessions

    @command(role="user", ordered=True)
    async def _command_session_subscribe(self, params: SubscribeParams, call: Call) -> Subscribed:
        """After the response, receive every event past `after_seq`, once and in order.

        Subscribing again replaces the subscription. If the session is deleted, the frame
        `{"kind": "end", "session_id": …}` ends it.
        """
        stream = await self._stream(params, call)
        last_seq = await self._require_cursor(stream, params.after_seq)
        call.connection.subscribe(stream, params.after_seq)
        return Subscribed(last_seq=last_seq)

    @command(role="user", ordered=True)
    async def _command_session_unsubscribe(self, params: StreamParams, call: Call) -> Unsubscribed:
        """End a subscription. None of its events follows the response."""
        return Unsubscribed(unsubscribed=call.connection.unsubscribe(params.session_id or RUNTIME_STREAM))

    @command(role="user")
    async def _command_session_events(self, params: EventsParams, call: Call) -> EventPage:
        """Read one page of a stream, forwards or backwards."""
        stream = await self._stream(params, call)
        page = await self.log.page(
            stream,
            after_seq=params.after_seq,
            before_seq=params.before_seq,
            limit=params.limit,
            skip=() if params.deltas else ("message.delta",),
        )
        if params.after_seq and not page.events:
            await self._require_cursor(stream, params.after_seq)
        events = [Envelope.model_validate_json(event.frame) for event in page.events]
        return EventPage(events=events, has_more=page.has_more)

    @command(role="user")
    async def _command_session_outstanding(self, params: OpenEventsParams, call: Call) -> EventPage:
        """Read the earlier events that still hold at `before_seq`, to show a session from there on.

        They are unanswered requests for approval, the last result of `todo`, the running task's
        `task.started`, and each queued task's `task.submitted`. `has_more` says that not all would fit.
        """
        session = await self.sessions.get(params.session_id, call.user)
        found = await self.log.store.read(lambda tx: still_open(tx, session.id, params.before_seq))
        count = sum(size <= MAX_OPEN_BYTES for size in accumulate(len(event.frame) for event in found))
        events = [Envelope.model_validate_json(event.frame) for event in found[:count]]
        return EventPage(events=sorted(events, key=lambda each: each.seq_no), has_more=count < len(found))

    @command(role="user")
    async def _command_session_payload(self, params: PayloadParams, call: Call) -> PayloadChunk:
        """Read the whole payload of an event that is marked `truncated`, a piece at a time."""
        stream = await self._stream(params, call)
        found = await self.log.read(stream, after_seq=params.seq_no - 1, before_seq=params.seq_no + 1)
        if not found:
            raise NotFound(f"There is no event {params.seq_no} in this stream.")
        whole, end = found[0].payload_json, params.offset + PAYLOAD_CHUNK_CHARS
        return PayloadChunk(text=whole[params.offset : end], next_offset=end if end < len(whole) else None)

    async def _stream(self, params: StreamParams, call: Call) -> str:
        if params.session_id is not None:
            await self.sessions.get(params.session_id, call.user)
            return params.session_id
        if not call.user.is_operator:
            raise Forbidden("Only an operator may read the runtime's stream.")
        return RUNTIME_STREAM

    async def _require_cursor(self, stream: str, after_seq: int) -> int:
        last_seq = await self.log.head(stream)
        if after_seq > last_seq:
            # As after a restore from a backup: the client holds events that the log does not.
            raise InvalidRequest(
                f"after_seq is {after_seq}, but the stream ends at {last_seq}. Read it again from 0.",
                last_seq=last_seq,
            )
        return last_seq
