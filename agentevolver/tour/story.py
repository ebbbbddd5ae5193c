"""What happens on the tour, in order."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from agentevolver.capability import NotFound, Unavailable
from agentevolver.event import Log

from .script import HELD_OUT, USE, WRITE, ScriptedAuthor, cases
from .types import TOOL, Send, Step

_COMPONENT = "/components/tool/leap_year"


async def tell(send: Send, log: Log, author: ScriptedAuthor) -> AsyncGenerator[Step, None]:
    """Yield each step just before it happens. It happens when the next one is asked for."""
    await send("extension.cases.add", TOOL | {"cases": cases(HELD_OUT)})
    yield Step(
        step=1,
        title="You hold some cases back",
        text="Only the model's lines are scripted: the gate and the sandbox are real, in a throwaway home. "
        "An agent will write leap_year. You hold back three cases: 1996 and 2000 leap, and 1900 does not.",
        path=_COMPONENT,
    )

    writing = await _Session.open(send, log, "Writing leap_year (scripted model)")
    yield Step(
        step=2,
        title="A first attempt is caught",
        text="It passes the agent's own cases and fails one of yours. The agent learns only the count.",
        **writing.place,
    )
    await writing.ask(WRITE)
    _expect("the first attempt to fail", (await writing.verification())["verdict"] == "failed")

    yield Step(
        step=3,
        title="The second attempt passes",
        text="Every case runs in a fresh sandboxed process. Passing makes a draft, for this session only.",
        **writing.place,
    )
    author.cue.set()
    passed = await writing.verification()
    _expect("the second attempt to pass", passed["verdict"] == "passed")
    await writing.next("task.completed")

    yield Step(
        step=4,
        title="You review the evidence",
        text="Nothing is live yet. The version is immutable, so what you read here is what will run.",
        path=f"/review/tool/leap_year/{passed['digest']}",
        digest=passed["digest"],
        command="agentevolver ext show leap_year",
    )

    yield Step(
        step=5,
        title="You promote it",
        text="Going live is one transaction. The code still runs only in the sandbox.",
        path=_COMPONENT,
        command="agentevolver ext promote leap_year",
    )
    await send("extension.promote", TOOL | {"digest": passed["digest"]})

    using = await _Session.open(send, log, "Using leap_year (scripted model)")
    yield Step(
        step=6,
        title="A new session uses it",
        text="Every session has the tool from now on, with no restart.",
        **using.place,
    )
    await using.ask(USE)
    _expect("the live tool to answer", (await using.next("tool.completed"))["data"] is False)
    await using.next("task.completed")

    yield Step(
        step=7,
        title="You roll it back",
        text="That needs no model and no gate, takes effect at the next call, and deletes nothing.",
        path=_COMPONENT,
        command="agentevolver ext rollback leap_year",
    )
    if (await send("extension.get", TOOL))["live"]:  # A visitor may have pressed the button.
        await send("extension.rollback", TOOL)
    _expect("the tool to be gone", not await _answers(send))

    yield Step(
        step=8,
        title="Your turn",
        text="The tour leaves nothing behind. Set up a model, and ask it for a tool that you need.",
        path=_COMPONENT,
        command="agentevolver onboard && agentevolver chat",
    )


class _Session:
    """One session of the story, read in order."""

    def __init__(self, send: Send, log: Log, session_id: str) -> None:
        self.place: dict[str, Any] = {"session_id": session_id, "path": f"/chat/{session_id}"}
        self._send = send
        self._log = log
        self._id = session_id
        self._cursor = 0

    @classmethod
    async def open(cls, send: Send, log: Log, name: str) -> "_Session":
        return cls(send, log, (await send("session.create", {"name": name}))["session_id"])

    async def ask(self, content: str) -> None:
        await self._send("task.submit", {"session_id": self._id, "content": content})

    async def verification(self) -> dict[str, Any]:
        while (found := await self.next("extension.verified"))["verdict"] == "needs_grant":
            pass
        return found

    async def next(self, wanted: str) -> dict[str, Any]:
        """Wait for the next event of a type, and return its payload."""
        async with aclosing(self._log.follow(self._id, self._cursor)) as batches:
            async for batch in batches:
                for event in batch:
                    self._cursor = event.seq_no
                    if event.type == wanted:
                        return event.payload
                    if event.type in ("task.completed", "task.failed", "task.cancelled"):
                        reason = event.payload.get("error", f"it saw {event.type} before {wanted}.")
                        raise Unavailable(f"The tour stopped: {reason}")
                    if event.type == "approval.requested":
                        # Without a confining sandbox, new code needs a yes. This code is the tour's own.
                        answer = {"approval_id": event.payload["approval_id"], "decision": "allow_once"}
                        await self._send("approval.respond", answer)
        raise Unavailable("The tour stopped: its session was deleted.")


async def _answers(send: Send) -> bool:
    try:
        return bool((await send("tool.call", {"name": TOOL["name"], "arguments": {"year": 2100}}))["success"])
    except NotFound:
        return False


def _expect(what: str, happened: bool) -> None:
    if not happened:
        raise Unavailable(f"The tour stopped: it expected {what}. `agentevolver doctor` checks the sandbox.")
