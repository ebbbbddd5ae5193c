"""Tasks that append to a ledger, with and without approvals, and a schedule that does."""

import asyncio
import secrets
import time
from collections import Counter
from contextlib import suppress

from agentevolver.capability import Conflict, NotFound
from agentevolver.model import Call, Prompt, Turn
from agentevolver.protocol import Envelope
from tests.schedule.support import Scheduled, check_ticks, ms
from tests.session.support import payloads, stored
from tests.support.gateway import TERMINAL
from tests.support.requests import check_request

from .work import Work

GIVEN_UP = "The task was resumed 3 times without completing a step"
"""Kills in quick succession may end a task in this way, as the manual says."""


def answer(prompt: Prompt) -> Turn:
    """Each task streams, appends a line that no other call has to a ledger, and streams again."""
    check_request(prompt.api, prompt.body)
    if not prompt.tools:
        return Turn("[]")  # It is asked what to remember.
    line = f"call_{secrets.token_hex(8)}"
    calls = [] if prompt.step else [Call("shell", {"command": f"echo {line} >> ledger; sleep 0.05"}, line)]
    return Turn("Some words. " * 4, calls, chunks=4, interval_s=0.005)


class Tasks(Work):
    async def prepare(self) -> None:
        await super().prepare()
        self.seen: list[Envelope] = []
        self.submitted: list[str] = []
        self.stream = self.client.subscribe(self.session_id)

    async def step(self) -> None:
        for _ in range(count := self.chance.randint(1, 2)):
            submitted = await self.attempt("task.submit", session_id=self.session_id, content="Go.")
            self.submitted.append(submitted["task_id"])
        while count:
            with self.moment(self.seen[-1].type if self.seen else ""):
                self.seen.append(event := await anext(self.stream))
            count -= event.type in TERMINAL
            if event.type == "approval.requested":
                await self.respond(event.payload)

    async def respond(self, request: dict) -> None:
        raise AssertionError(f"Nothing should ask here: {request}")

    async def check(self) -> None:
        events = self.events = await stored(self.client, self.session_id)
        assert self.seen == [Envelope(**each) for each in events[: len(self.seen)]], "An event was lost."
        for kinds in (["task.submitted"], TERMINAL):
            ids = [event["task_id"] for event in events if event["type"] in kinds]
            assert ids == self.submitted, f"A task was lost or repeated: {kinds}."
        for failure in payloads(events, "task.failed"):
            assert failure["error"].startswith(GIVEN_UP), failure

        ledger = self.folder / "ledger"
        ran = self.ran = Counter(ledger.read_text().split() if ledger.exists() else ())
        assert all(count == 1 for count in ran.values()), f"A command ran twice: {ran.most_common(1)}."
        results = payloads(events, "tool.completed")
        succeeded = {result["call_id"] for result in results if result["success"]}
        unknown = {result["call_id"] for result in results if "Outcome unknown" in result["message"]}
        given_up = {event["task_id"] for event in events if event["type"] == "task.failed"}
        cut_off = {event["payload"].get("call_id") for event in events if event["task_id"] in given_up}
        assert succeeded <= ran.keys() <= succeeded | unknown | cut_off, "The ledger and the log disagree."
        called = Counter(event["task_id"] for event in events if event["type"] == "tool.completed")
        assert all(called[task] == 1 for task in {*self.submitted} - given_up), "A task's call was lost."
        self.unknown += len(unknown)


class Approvals(Tasks):
    async def prepare(self) -> None:
        await super().prepare()
        await self.client.call("session.mode.set", session_id=self.session_id, mode="ask")
        self.decisions: dict[str, str] = {}

    async def respond(self, request: dict) -> None:
        approval_id = request["approval_id"]
        decision = self.decisions[approval_id] = self.chance.choice(["allow_once", "allow_once", "reject"])
        with self.moment("waiting"):
            await asyncio.sleep(0.03)
        with suppress(Conflict, NotFound):  # An attempt whose outcome was unknown has answered it.
            while await self.attempt("approval.respond", approval_id=approval_id, decision=decision) is None:
                pass

    async def check(self) -> None:
        await super().check()
        requests = payloads(self.events, "approval.requested")
        asked = Counter(request["call_id"] for request in requests)
        assert all(count == 1 for count in asked.values()), (
            f"A person was asked twice: {asked.most_common(1)}."
        )
        resolved = [
            (each["approval_id"], each["decision"]) for each in payloads(self.events, "approval.resolved")
        ]
        assert resolved == [*self.decisions.items()], "An answer was lost or repeated."
        allowed = {each["call_id"] for each in requests if self.decisions[each["approval_id"]] != "reject"}
        assert self.ran.keys() <= allowed, "A command ran that nobody allowed."


class Schedules(Work):
    async def prepare(self) -> None:
        (folder := self.server.home.with_name("scheduled")).mkdir()
        self.ticks = folder / "ticks"
        self.ticks.touch()
        arguments = {"command": "echo tick >> ticks; sleep 0.05"}
        self.schedule = await Scheduled.create(
            self.client, every_s=1, tool="shell", arguments=arguments, workspace=str(folder)
        )

    async def step(self) -> None:
        await asyncio.sleep((ms(self.schedule.saved["next_at"]) / 1000 - time.time()) % 1)
        with self.moment("run"):
            await asyncio.sleep(0.05)
            while any(
                run["status"] == "running" for run in (await self.schedule.ask("runs", limit=1))["runs"]
            ):
                await asyncio.sleep(0.05)

    async def check(self) -> None:
        await self.schedule.ask("pause")
        runs = await check_ticks(self.schedule, self.ticks, ("Outcome unknown", GIVEN_UP))
        self.steps = sum(bool(run["started_at"]) for run in runs)
        self.unknown = sum(run["status"] == "failed" for run in runs)
