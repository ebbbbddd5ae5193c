"""The session that the chat is in, kept up to date from its log."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from agentevolver.agent import TaskSubmitted
from agentevolver.approval import ApprovalRequested, ApprovalResolved, ModeChanged
from agentevolver.capability import AgentEvolverError, Conflict, NotFound
from agentevolver.client import Client
from agentevolver.component import ExtensionVerified, Verification
from agentevolver.protocol import Envelope
from agentevolver.session import (
    ENDINGS,
    Cancelled,
    EventPage,
    SessionInfo,
    Submitted,
    recent_cursor,
    whole_event,
    whole_events,
)
from agentevolver.terminal import Canvas, ask, plain, read_payload

from .granting import WaitingGrant, unset_secrets
from .mentions import read_mentions
from .transcript import Transcript
from .types import Request

REPLAYED_EVENTS = 200
KEYS = (
    "Enter sends · Alt-Enter or \\ Enter adds a line · ↑ and Ctrl-R recall · Ctrl-C cancels · Ctrl-D leaves"
)


class Conversation:
    """Shows only what the log says, so what is said on the dashboard appears here too."""

    def __init__(
        self, client: Client, canvas: Canvas, *, folder: str | None, model: str | None, agent: str | None
    ) -> None:
        self.client = client
        self.canvas = canvas
        self.folder = folder
        """Where a new session works. None gives each a fresh workspace."""
        self.model = model
        self.agent = agent
        self.keys = KEYS
        """As `/help` lists them."""
        self.replayed_events = REPLAYED_EVENTS
        self.default_model = ""
        self._kept_model = ""
        self.session_id = ""
        self.mode = ""
        self.transcript = Transcript(canvas)
        self.reviewed: Verification | None = None
        """The version whose evidence was shown last, and so the only one that may be promoted."""
        self.waiting_grant: WaitingGrant | None = None
        self.on_change: Callable[[], None] = lambda: None
        self._requests: dict[str, Request] = {}
        self._submitted: str | None = None
        self._last_ended: str | None = None
        self._follower: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()

    @property
    def next_model(self) -> str:
        return self.model or self._kept_model or self.default_model

    @property
    def request(self) -> Request | None:
        """The request that the next line answers: the newest, which is nearest the prompt."""
        if self.waiting_grant:
            return self.waiting_grant.request
        return next(reversed(self._requests.values()), None)

    async def enter(self, session: SessionInfo) -> None:
        """Move to a session, show its latest part, and follow it from there."""
        cursor = await recent_cursor(self.client, session.session_id, self.replayed_events)
        earlier = await self._outstanding(session.session_id, cursor) if cursor else []
        stream = await self.client.subscribe(session.session_id, cursor)
        await self.close()
        if self.session_id:
            self.canvas.clear()
        self.session_id, self.mode, self._kept_model = session.session_id, session.mode, ""
        self.transcript, self._requests, self._submitted = Transcript(self.canvas), {}, None
        place = f"{session.name} · " * bool(session.name) + session.workspace
        self.canvas.print(plain(f"{self.session_id} · {place}", "dim"))
        if cursor:
            self.canvas.print(plain("Earlier messages are on the dashboard.", "dim"), gap=True)
        for event in earlier:
            self._read(event)
        self.on_change()

        async def follow() -> None:
            reason = "This session was deleted. /new starts another."
            try:
                async with stream:
                    async for event in whole_events(self.client, stream):
                        self._read(event)
            except AgentEvolverError as error:
                reason = error.message
            self.canvas.print(plain(reason, "red"), gap=True)

        self._follower = asyncio.create_task(follow())
        self._follower.add_done_callback(lambda _: self._changed.set())
        await self._until(lambda: stream.cursor >= stream.last_seq)

    async def close(self) -> None:
        if follower := self._follower:
            self._follower = None
            follower.cancel()
            with suppress(asyncio.CancelledError):
                await follower

    async def say(self, text: str) -> None:
        """Answer the waiting request, or run a `!command`, or steer the running task, or start a task."""
        if waiting := self.waiting_grant:
            await self.client.call("secret.set", name=waiting.secrets[0], value=text)
            await self._wait_for_secrets(waiting.secrets[1:], waiting.finish)
            return
        if request := self.request:
            answer = request.answer(text)
            respond = partial(self._respond, answer)
            is_granted = request.kind == "grant" and answer["decision"] != "reject"
            await (self.grant(request.arguments, respond) if is_granted else respond())
            return
        if text.startswith("!") and (command := text[1:].strip()):
            await self.submit("session.shell", command=command)
            return
        mentioned = await read_mentions(self.client, self.session_id, text)
        await self.submit(
            "task.submit", content=text, model=self.model, agent=self.agent, steer=True, attachments=mentioned
        )

    async def grant(self, version: dict[str, Any], finish: Callable[[], Awaitable[None]]) -> None:
        """Call `finish`, which grants a version, once the next lines have given its unset secrets."""
        await self._wait_for_secrets(await unset_secrets(self.client, version), finish)

    def abandon_grant(self) -> None:
        self.waiting_grant = None
        self.on_change()

    async def submit(self, method: str, **params: Any) -> None:
        """Send a command that gives the session a task."""
        submitted = await ask(self.client, Submitted, method, session_id=self.session_id, **params)
        # Its ending can overtake the response.
        self._submitted = None if submitted.task_id == self._last_ended else submitted.task_id

    async def cancel(self) -> bool:
        """Stop the session's tasks, and say whether there were any."""
        # The newest first, or a queued task would start as soon as the running one stops.
        unfinished = dict.fromkeys(filter(None, [self._submitted, *reversed(self.transcript.tasks)]))
        return any(
            [
                (await ask(self.client, Cancelled, "task.cancel", task_id=each)).cancelled
                for each in unfinished
            ]
        )

    async def wait_for_turn(self) -> None:
        """Return once the session's tasks have ended, whoever began them, or one asks something."""
        await self._until(lambda: self.request is not None or not (self._submitted or self.transcript.tasks))

    async def _outstanding(self, session_id: str, cursor: int) -> list[Envelope]:
        """Return the unanswered requests and the checklist that a replay from `cursor` would miss."""
        where = {"session_id": session_id, "before_seq": cursor + 1}
        events = (await ask(self.client, EventPage, "session.outstanding", **where)).events
        return [await whole_event(self.client, each) for each in events if not each.type.startswith("task.")]

    async def _respond(self, answer: dict[str, str]) -> None:
        with suppress(Conflict, NotFound):  # Someone answered on the dashboard.
            await self.client.call("approval.respond", answer)
        await self._until(lambda: answer["approval_id"] not in self._requests)

    async def _wait_for_secrets(self, secrets: list[str], finish: Callable[[], Awaitable[None]]) -> None:
        self.waiting_grant = WaitingGrant(secrets, finish) if secrets else None
        self.on_change()
        if not secrets:
            await finish()

    def _read(self, event: Envelope) -> None:
        self.transcript.read(event)
        match read_payload(event):
            case ApprovalRequested() as asked:
                self._requests[asked.approval_id] = Request.of(asked)
            case ApprovalResolved() as answer:
                self._requests.pop(answer.approval_id, None)
                if self.request and not self.waiting_grant and self.request != self.transcript.last_request:
                    self.transcript.put(self.request)
            case ModeChanged() as change:
                self.mode = change.mode
            case TaskSubmitted() as task if task.model:
                self._kept_model = task.model  # A session keeps the last one named.
            case ExtensionVerified() as verified if verified.verdict != "failed":
                self.canvas.print(plain(f"  /review {verified.name} shows the evidence.", "dim"))
            case _ if event.type in ENDINGS and event.branch is None:
                self._last_ended = event.task_id
                if self._submitted == event.task_id:
                    self._submitted = None
        self._changed.set()
        self.on_change()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition() and self._follower and not self._follower.done():
            self._changed.clear()
            await self._changed.wait()
