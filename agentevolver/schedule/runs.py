"""Taking each schedule's runs, one at a time, from accepted to ended.

Every gateway does so for every schedule. Each step is a transaction that does nothing the second time.
"""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import dataclass
from pathlib import Path

from agentevolver.agent import TERMINAL
from agentevolver.approval import ApprovalRequested, Approvals
from agentevolver.capability import AgentEvolverError, NotFound
from agentevolver.channel import Sender
from agentevolver.config import Config
from agentevolver.event import Event, Log, timestamp
from agentevolver.gateway import UsageLimits
from agentevolver.session import SCHEDULED, Sessions, Tasks, is_barred
from agentevolver.store import Outage, Store, Transaction, now_ms
from agentevolver.workspace import Workspace

from . import tables
from .bodies import body_path, needs_a_file, request_for
from .checks import Checks
from .outcomes import MTIME_SLACK_MS, Outcome, Outcomes, record
from .pruning import Pruning
from .types import Message, Run, Schedule
from .waking import Jobs, Wakeups


@dataclass
class Runs:
    store: Store
    log: Log
    config: Config
    sessions: Sessions
    tasks: Tasks
    approvals: Approvals
    limits: UsageLimits
    sender: Sender
    checks: Checks
    outcomes: Outcomes
    pruning: Pruning
    wakeups: Wakeups

    async def keep_running(self) -> None:
        jobs = Jobs(self.wakeups, "schedule.runs")

        async def take_up() -> None:
            rows = await self.store.all(
                "SELECT DISTINCT schedule_id FROM schedule_runs WHERE status = 'running'"
            )
            jobs.start((row["schedule_id"] for row in rows), self._advance)

        try:
            await self.wakeups.repeat("schedule.runs", take_up)
        finally:
            await jobs.cancel()

    async def _advance(self, schedule_id: str) -> None:
        with suppress(NotFound):  # It is being deleted.
            while runs := await self.store.read(lambda tx: tables.open_runs(tx, schedule_id)):
                await (self._follow(runs[0]) if runs[0].task_id else self._start(runs[0]))
                self.pruning.soon(schedule_id)

    async def _start(self, run: Run) -> None:
        schedule, body = await self.store.read(
            lambda tx: (tables.find(tx, run.schedule_id), tables.body_of(tx, run.id))
        )
        definition, owner = schedule.definition, schedule.owner
        try:
            await self.sender.require_listed(owner)
            if definition.content:
                await self.limits.admit_task(owner)
        except Outage:
            raise
        except AgentEvolverError as refusal:
            await self._end(run, Outcome("skipped", refusal.message))
            return
        try:
            request = await asyncio.to_thread(request_for, definition, run.id, body)
            folder = await asyncio.to_thread(self._prepare_folder, schedule, run, body)
        except (AgentEvolverError, OSError) as error:
            await self._end(run, Outcome("failed", self.config.redactor.redact(str(error))))
            return
        if definition.delivery:
            # Or a file that was saved just before the run would pass for one that the run wrote.
            await asyncio.sleep((MTIME_SLACK_MS + 2) / 1000)

        def write(tx: Transaction) -> None:
            now = tables.locked(tx, schedule.id)
            if now.definition != definition or tables.find_run(tx, run.id) != run:
                return
            if is_barred(tx, owner.name):
                tables.revoke(tx, schedule.id)
                return
            session = self.sessions.create_in(tx, owner, definition.name, SCHEDULED, folder)
            if definition.mode:
                self.approvals.modes.record(tx, session.id, definition.mode)
            self.approvals.modes.record_hosts(tx, session.id, definition.allow_hosts)
            task_id = self.tasks.submit_in(tx, session, request)
            tables.change_run(tx, run.id, session_id=session.id, task_id=task_id, started_ms=now_ms())

        await self.store.write(write)

    def _prepare_folder(self, schedule: Schedule, run: Run, body: bytes | None) -> Path:
        folder = self.checks.folder(schedule.definition, schedule.owner, schedule.folder)
        folder.mkdir(parents=True, exist_ok=True)
        if body is not None and needs_a_file(schedule.definition):
            Workspace(folder, self.config.home).write(body_path(run.id), body)
        return folder

    async def _follow(self, run: Run) -> None:
        session_id = run.session_id or ""
        await self.tasks.queue.wake(session_id)
        ending = await self._ending(run, session_id)
        schedule = await self.store.read(lambda tx: tables.find(tx, run.schedule_id))
        outcome = await self.outcomes.read(schedule, run, ending)
        await self.sessions.release(session_id)  # Or each run that is kept would keep its processes too.
        await self._end(run, outcome)

    async def _ending(self, run: Run, session_id: str) -> Event | None:
        """Pass on what the run asks, and return its terminal event, or None if its session was deleted."""
        async with aclosing(self.log.follow(session_id, 0)) as batches:
            async for batch in batches:
                for event in (each for each in batch if each.task_id == run.task_id):
                    if event.type in TERMINAL and event.branch is None:
                        return await self._whole(event)
                    if event.type == ApprovalRequested.type:
                        await self._pass_on(run, await self._whole(event))
        return None

    async def _whole(self, event: Event) -> Event:
        found = await self.log.read(event.stream, after_seq=event.seq_no - 1, before_seq=event.seq_no + 1)
        return found[0] if found else event

    async def _pass_on(self, run: Run, request: Event) -> None:
        schedule = await self.store.read(lambda tx: tables.find(tx, run.schedule_id))
        if (delivery := schedule.definition.delivery) is None:
            return
        text = await self.sender.word_request(delivery.channel, schedule.owner, request.payload)
        message = Message(
            status="waiting", run_id=run.id, due_at=timestamp(run.due_ms), text=text, output=request.payload
        )

        def write(tx: Transaction) -> None:
            tables.locked(tx, run.schedule_id)
            tables.post(tx, run, "request", message.model_dump_json(), request.payload["approval_id"])
            self.wakeups.announce(tx, "schedule.outbox")

        await self.store.write(write)

    async def _end(self, run: Run, outcome: Outcome) -> None:
        def write(tx: Transaction) -> None:
            schedule = tables.locked(tx, run.schedule_id)
            if tables.find_run(tx, run.id) == run and record(tx, schedule, run, outcome):
                self.wakeups.announce(tx, "schedule.outbox")

        await self.store.write(write)
