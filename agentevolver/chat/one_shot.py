"""Following one task to its end, for `run`."""

import asyncio
import json
import signal
import sys
from contextlib import suppress
from typing import Any

from agentevolver.agent import CUT_SHORT_NOTICE, TaskCompleted, TaskFailed
from agentevolver.approval import ApprovalRequested, ApprovalResolved
from agentevolver.capability import AgentEvolverError, Conflict, NotFound
from agentevolver.client import Client
from agentevolver.protocol import Envelope
from agentevolver.session import ENDINGS, Submitted, recent_cursor, whole_events
from agentevolver.terminal import Canvas, ask, printable, read_payload, remark, say

from .granting import unset_secrets
from .transcript import Transcript
from .types import Request

EXIT_FAILED = 1
EXIT_CANCELLED = 130
APPROVABLE = ("tool", "plan")
NOBODY_HERE = "This run is unattended, so nobody can answer."


class OneShot:
    """The answer, or the events, go to standard output. Everything else goes to standard error."""

    def __init__(
        self, client: Client, session_id: str, *, auto_approve: bool, as_json: bool, quiet: bool
    ) -> None:
        self._client = client
        self._session_id = session_id
        self._auto_approve = auto_approve
        self._asks = not auto_approve and bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()
        self._as_json = as_json
        self._silent = quiet or as_json
        self._transcript = Transcript(Canvas(stderr=True), conversation=False)
        self._interrupted = asyncio.Event()
        self._answering: dict[str, asyncio.Task[None]] = {}
        self._keyboard = asyncio.Lock()

    async def run(self, **request: Any) -> int:
        """Submit the task, and return the exit status that its ending calls for."""
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._interrupt)
        cursor = await recent_cursor(self._client, self._session_id)
        submitted = await ask(self._client, Submitted, "task.submit", session_id=self._session_id, **request)
        task_id = submitted.task_id
        canceller = asyncio.create_task(self._cancel_on_interrupt(task_id))
        try:
            async with self._client.subscribe(self._session_id, cursor) as stream:
                async for event in whole_events(self._client, stream):
                    if event.task_id == task_id:
                        self._read(event)
                        if event.type in ENDINGS and event.branch is None:
                            return self._conclude(event)
        finally:
            for helper in (helpers := [canceller, *self._answering.values()]):
                helper.cancel()
            await asyncio.gather(*helpers, return_exceptions=True)
        raise NotFound("The session was deleted before the task ended.")

    def _interrupt(self) -> None:
        if self._interrupted.is_set():
            raise KeyboardInterrupt  # The second one does not wait for the gateway.
        self._interrupted.set()

    async def _cancel_on_interrupt(self, task_id: str) -> None:
        await self._interrupted.wait()
        await self._client.call("task.cancel", task_id=task_id)

    def _read(self, event: Envelope) -> None:
        if self._as_json:
            print(json.dumps(event.model_dump()), flush=True)
        if not self._silent:
            self._transcript.read(event)
        match read_payload(event) if event.type.startswith("approval.") else None:
            case ApprovalRequested() as asked:
                self._answering[asked.approval_id] = asyncio.create_task(self._answer(Request.of(asked)))
            case ApprovalResolved() as answer if answer.approval_id in self._answering:
                self._answering[answer.approval_id].cancel()

    async def _answer(self, request: Request) -> None:
        """Answer a request. If the gateway refuses what was typed, say why and ask again."""
        while True:
            try:
                return await self._respond(request)
            except AgentEvolverError as error:
                remark(f"error: {error.message}")
                if not self._asks:
                    return None

    async def _respond(self, request: Request) -> None:
        answer = {"approval_id": request.approval_id, "decision": "reject", "comment": NOBODY_HERE}
        if self._auto_approve:
            # A grant outlasts this run, so it is left for an operator who has read the code.
            answer = request.answer("yes") if request.kind in APPROVABLE else answer
        elif self._asks:
            if (typed := await self._ask(request)) is None:
                return
            answer = request.answer(typed)
        elif request.kind in APPROVABLE:
            refused = request.host or request.name
            option = f"--allow-host {request.host}" if request.host else "--auto-approve"
            remark(f"Refused {refused}, as there is no terminal to ask on. {option} allows it.")
        with suppress(Conflict, NotFound):  # Someone else has answered.
            await self._client.call("approval.respond", answer)

    async def _ask(self, request: Request) -> str | None:
        """Return what the person types, or None if they cancel the task instead."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        async with self._keyboard:
            if self._transcript.last_request != request:
                self._transcript.put(request)
            prompt = PromptSession[str](output=create_output(sys.stderr), interrupt_exception=EOFError)
            typed = ""
            try:
                while not typed.strip():
                    typed = await prompt.prompt_async(f"{printable(request.hint)}\n› ", handle_sigint=False)
                if request.kind == "grant" and request.answer(typed)["decision"] != "reject":
                    for name in await unset_secrets(self._client, request.arguments):
                        value, label = "", f"{name} is not set. Its value: "
                        while not value.strip():
                            value = await prompt.prompt_async(label, is_password=True, handle_sigint=False)
                        await self._client.call("secret.set", name=name, value=value)
            except EOFError:
                self._interrupted.set()
                return None
            return typed

    def _conclude(self, ending: Envelope) -> int:
        match read_payload(ending):
            case TaskCompleted() as completed:
                if not self._as_json:
                    say(completed.text.rstrip("\n"))
                    if completed.cut_short:
                        remark(f"warning: {CUT_SHORT_NOTICE}")
                return 0
            case TaskFailed() as failed:
                remark(f"error: {failed.error}")
                return EXIT_FAILED
            case _:
                return EXIT_CANCELLED
