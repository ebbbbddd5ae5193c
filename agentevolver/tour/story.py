"""What happens on the tour, in order."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any

from agentevolver.capability import Unavailable
from agentevolver.event import Log

from .script import CHORES, SALES, ScriptedAuthor
from .types import TOOL, Send, Step

_COMPONENT = "/components/tool/region_totals"
_MONTHLY = "0 8 1 * *"
_POLL_S = 0.05
_NOTICING_S = 30


async def tell(send: Send, log: Log, author: ScriptedAuthor) -> AsyncGenerator[Step, None]:
    """Yield each step just before it happens. It happens when the next one is asked for."""
    earlier = await _Session.open(send, log, "January and February (scripted model)")
    yield Step(
        step=1,
        title="You ask for a chore, twice",
        text="Only the model's lines are scripted: all else is real, in a throwaway home. "
        "Each month you ask for the sales by region, and each time the agent writes a script.",
        **earlier.place,
    )
    await earlier.do_chore("january")
    await earlier.do_chore("february")

    third = await _Session.open(send, log, "March (scripted model)")
    yield Step(
        step=2,
        title="The third time is noticed",
        text="The session, the file and the words are new, and the work is the same. Noticing asks no model.",
        **third.place,
    )
    await third.do_chore("march")
    suggestion_id = None
    with suppress(TimeoutError):
        async with asyncio.timeout(_NOTICING_S):
            suggestion_id = (await third.next("suggestion.made"))["suggestion_id"]
    _expect("a suggestion", suggestion_id is not None)

    yield Step(
        step=3,
        title="You accept the suggestion",
        text="An author gets January's and February's requests, scripts and files. March is kept from it.",
        path=third.place["path"],  # Not the inbox, which an accepted suggestion leaves at once.
        command=f"agentevolver suggestion accept {suggestion_id}",
    )
    accepted = await send("suggestion.accept", {"suggestion_id": suggestion_id})

    writing = _Session(send, log, accepted["session_id"])
    yield Step(
        step=4,
        title="The past catches a first attempt",
        text="It passes its author's cases, but skips March's 1,200. The author learns only the count.",
        **writing.place,
    )
    author.cues[0].set()
    _expect("the first attempt to be disputed", (await writing.verification())["verdict"] == "disputed")

    yield Step(
        step=5,
        title="The second attempt passes",
        text="It writes what all three runs wrote. Every case runs in a fresh sandboxed process.",
        **writing.place,
    )
    author.cues[1].set()
    passed = await writing.verification()
    _expect("the second attempt to pass", passed["verdict"] == "passed")
    await writing.next("task.completed")

    yield Step(
        step=6,
        title="You review the evidence",
        text="Nothing is live yet. The version is immutable, so what you read here is what will run.",
        path=f"/review/tool/region_totals/{passed['digest']}",
        digest=passed["digest"],
        command="agentevolver ext show region_totals",
    )

    yield Step(
        step=7,
        title="You promote it",
        text="Every session has the tool from now on, with no restart. Its code runs only in the sandbox.",
        path=_COMPONENT,
        command="agentevolver ext promote region_totals",
    )
    await send("extension.promote", TOOL | {"digest": passed["digest"]})

    await third.add_file("sales.csv", SALES["april"])
    work = {"tool": TOOL["name"], "arguments": {"path": "sales.csv", "out": "totals.txt"}}
    made = await send("schedule.create", {"name": "Sales", "cron": _MONTHLY, "session_id": third.id, **work})
    running = _Session(send, log, await _run_now(send, made["schedule_id"]))
    yield Step(
        step=8,
        title="A schedule takes over",
        text="On the first of each month the tool runs with no model, and costs no tokens. Here is April.",
        path=f"/schedules/{made['schedule_id']}",
        session_id=running.id,
        command=f'agentevolver schedule create Sales --cron "{_MONTHLY}" --tool region_totals --arguments …',
    )
    _expect("April's totals", (await running.next("tool.completed"))["data"] == {"south": 2090, "west": 310})
    await running.next("task.completed")

    yield Step(
        step=9,
        title="You can always take it back",
        text="A rollback needs no model and no gate, takes effect at the next call, and deletes nothing.",
        path=_COMPONENT,
        command="agentevolver ext rollback region_totals",
    )
    if (await send("extension.get", TOOL))["live"]:  # A visitor may have pressed the button.
        await send("extension.rollback", TOOL)
    _expect("the tool to be gone", not (await send("extension.get", TOOL))["live"])

    yield Step(
        step=10,
        title="Your turn",
        text="The tour leaves nothing behind. Set up a model and give it your own chores. "
        "What its tools save is measured as you go.",
        path=_COMPONENT,
        command="agentevolver onboard && agentevolver chat",
    )


class _Session:
    """One session of the story, read in order."""

    def __init__(self, send: Send, log: Log, session_id: str) -> None:
        self.id = session_id
        self.place: dict[str, Any] = {"session_id": session_id, "path": f"/chat/{session_id}"}
        self._send = send
        self._log = log
        self._cursor = 0

    @classmethod
    async def open(cls, send: Send, log: Log, name: str) -> "_Session":
        return cls(send, log, (await send("session.create", {"name": name}))["session_id"])

    async def add_file(self, name: str, text: str) -> None:
        workspace = (await self._send("session.get", {"session_id": self.id}))["workspace"]
        await asyncio.to_thread(Path(workspace, name).write_text, text)

    async def do_chore(self, month: str) -> None:
        await self.add_file(f"{month}.csv", SALES[month])
        await self._send("task.submit", {"session_id": self.id, "content": CHORES[month]})
        _expect("the agent's script to run", (await self.next("tool.completed"))["success"])
        await self.next("task.completed")

    async def verification(self) -> dict[str, Any]:
        while (found := await self.next("extension.verified"))["verdict"] == "needs_grant":
            pass
        return found

    async def next(self, wanted: str) -> dict[str, Any]:
        """Wait for the next event of a type, and return its payload."""
        async with aclosing(self._log.follow(self.id, self._cursor)) as batches:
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


async def _run_now(send: Send, schedule_id: str) -> str:
    """Start a schedule's run, and return its session. No event says that it has one."""
    run = await send("schedule.run", {"schedule_id": schedule_id})
    while run["session_id"] is None:
        _expect("the schedule to run", run["status"] == "running")
        await asyncio.sleep(_POLL_S)
        (run,) = (await send("schedule.runs", {"schedule_id": schedule_id, "limit": 1}))["runs"]
    return str(run["session_id"])


def _expect(what: str, happened: bool) -> None:
    if not happened:
        raise Unavailable(f"The tour stopped: it expected {what}. `agentevolver doctor` checks the sandbox.")
