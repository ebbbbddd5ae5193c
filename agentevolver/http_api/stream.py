"""One task's events, as the body of one response."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import aclosing, suppress
from http import HTTPStatus
from typing import Any

from pydantic import ValidationError
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agentevolver.capability import (
    AgentEvolverError,
    InvalidRequest,
    NotFound,
    Unavailable,
    User,
    describe_invalid,
)
from agentevolver.event import has_event
from agentevolver.gateway import Gateway, Transport
from agentevolver.protocol import CLOSE_REVOKED, Unauthorized
from agentevolver.store import Transaction

from .text_stream import leaving
from .types import Accepted, HttpSettings, StreamPosition, error_frame, framed, heartbeat

logger = logging.getLogger(__name__)

FAREWELL_TIMEOUT_S = 2
_ENDINGS = ("task.completed", "task.failed", "task.cancelled")


class TaskStream(Response, Transport):
    """Call `submit` or `resume`, and serve what it returns. A client that leaves does not stop the task.

    While it is served it is one of the gateway's peers, so it counts as a connection, and ends when
    its token is revoked or the server stops.
    """

    def __init__(self, gateway: Gateway, user: User, token: str | None, media_type: str) -> None:
        self.status_code, self.media_type = HTTPStatus.OK, media_type
        self.init_headers({"X-Accel-Buffering": "no"})
        self._gateway = gateway
        self._user = user
        self._token = token
        self._format = media_type
        self._ended: asyncio.Future[AgentEvolverError | None] = asyncio.get_running_loop().create_future()

    async def submit(self, params: dict[str, Any]) -> Response:
        """Start a task, in a new session unless `params` name one."""
        if params.get("session_id") is not None:
            submitted = await self._gateway.call(self._user, "task.submit", params)
            return await self.resume(StreamPosition(submitted["task_id"], 0))
        key = {"idempotency_key": params.pop("idempotency_key", None)}
        _, submit = self._gateway.commands.find("task.submit")
        try:
            submit.params.model_validate(params | {"session_id": "new"})  # A slip should leave no session.
        except ValidationError as error:
            raise InvalidRequest(describe_invalid(error)) from None
        session = await self._gateway.call(self._user, "session.create", {"source": "http"} | key)
        named = {"session_id": session["session_id"]}
        try:
            submitted = await self._gateway.call(self._user, "task.submit", params | key | named)
        except AgentEvolverError as error:
            error.details |= named
            raise
        return await self.resume(StreamPosition(submitted["task_id"], 0), new_session=True)

    async def resume(self, position: StreamPosition, *, new_session: bool = False) -> Response:
        """Follow a task from just past `position`."""
        task = await self._gateway.call(self._user, "task.get", {"task_id": position.task_id})
        self._accepted = Accepted(
            session_id=task["session_id"], task_id=position.task_id, new_session=new_session
        )
        self._after_seq = max(position.seq_no, task["seq_no"] - 1)
        if self._after_seq > await self._gateway.runtime.log.head(task["session_id"]):
            raise InvalidRequest(f"Last-Event-ID: the session has no event {position.seq_no}.")
        if task["finished_at"] and not await self._gateway.runtime.store.read(self._ending_lies_ahead):
            return Response(status_code=HTTPStatus.NO_CONTENT)  # It tells an EventSource to stop.
        return self

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send = send
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        try:
            error = await self._serve(receive)
        except Unavailable as stopping:
            error = stopping
        last = (
            framed(self._format, error_frame(self._gateway.dispatcher.encode_error(error))) if error else b""
        )
        with suppress(TimeoutError, OSError):
            async with asyncio.timeout(FAREWELL_TIMEOUT_S):
                await send({"type": "http.response.body", "body": last})

    async def send(self, frames: Sequence[bytes]) -> None:
        await self._send({"type": "http.response.body", "body": b"".join(frames), "more_body": True})

    def disconnect(self, code: int, reason: str) -> None:
        self._end(Unauthorized(reason) if code == CLOSE_REVOKED else Unavailable(reason, stopping=True))

    def _ending_lies_ahead(self, tx: Transaction) -> bool:
        session_id, task_id = self._accepted.session_id, self._accepted.task_id
        return has_event(
            tx, session_id, _ENDINGS, after_seq=self._after_seq, task_id=task_id, main_branch=True
        )

    async def _serve(self, receive: Receive) -> AgentEvolverError | None:
        peer = self._gateway.connect(self._user, self, self._token)
        helpers = [
            asyncio.create_task(each)
            for each in (self._forward_events(), self._send_heartbeats(), self._watch(receive))
        ]
        try:
            return await self._ended
        finally:
            for helper in helpers:
                helper.cancel()
            await peer.close()
            await asyncio.gather(*helpers, return_exceptions=True)

    async def _forward_events(self) -> None:
        # As on a WebSocket, a slow client holds one batch, and the rest waits in the log.
        session_id, task_id = self._accepted.session_id, self._accepted.task_id
        try:
            accepted = self._accepted.model_dump_json().encode()
            await self.send([framed(self._format, accepted, StreamPosition(task_id, self._after_seq))])
            async with aclosing(self._gateway.runtime.log.follow(session_id, self._after_seq)) as batches:
                async for batch in batches:
                    frames = []
                    for event in (each for each in batch if each.task_id == task_id):
                        frames.append(
                            framed(self._format, event.frame, StreamPosition(task_id, event.seq_no))
                        )
                        if event.type in _ENDINGS and event.branch is None:
                            await self.send(frames)
                            return self._end(None)
                    await self.send(frames)
            self._end(NotFound("The session was deleted."))
        except OSError:
            self._end(None)
        except Exception:
            logger.exception("A stream failed", extra={"session_id": session_id})
            self._end(Unavailable("The stream failed. Resume it with Last-Event-ID."))

    async def _send_heartbeats(self) -> None:
        while True:
            await asyncio.sleep(self._gateway.runtime.config.section(HttpSettings).heartbeat_s)
            await self.send([heartbeat(self._format)])

    async def _watch(self, receive: Receive) -> None:
        await leaving(receive)
        self._end(None)

    def _end(self, error: AgentEvolverError | None) -> None:
        if not self._ended.done():
            self._ended.set_result(error)
