"""Delivering results and requests, and starting repairs. One gateway does it, and tries each again."""

import base64
import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn
from urllib.parse import urlsplit

from agentevolver.agent import DEFAULT_AGENT, TaskSubmitted
from agentevolver.approval import Approvals, waits_for_a_person
from agentevolver.capability import (
    AgentEvolverError,
    Forbidden,
    InvalidRequest,
    NotFound,
    RateLimited,
    Unavailable,
)
from agentevolver.channel import Outgoing, Sender, is_refusal
from agentevolver.component import Components, Permits, UsageMeter
from agentevolver.config import Config
from agentevolver.event import Log, timestamp
from agentevolver.extension import plan_repair
from agentevolver.gateway import UsageLimits
from agentevolver.session import Sessions, Tasks, is_barred
from agentevolver.settings import Sealer
from agentevolver.store import Outage, Row, Store, Transaction, now_ms
from agentevolver.tool import post

from . import tables
from .bodies import call_id, fenced
from .checks import Checks, private_address
from .secrets import LOST_URL, opened
from .signatures import signed_headers
from .types import Delivery, Message, Run, Schedule, ScheduleSettings
from .waking import Jobs, Wakeups, back_off

logger = logging.getLogger(__name__)

AT_ONCE = 16
FIRST_PAUSE_S = 1
MAX_PAUSE_S = 3600
POST_TIMEOUT_S = 30
MAX_CHAT_CHARS = 1_000_000
_HEADLINES = {"completed": "", "failed": " failed.", "waiting": " is waiting for you."}


@dataclass
class Outbox:
    store: Store
    log: Log
    config: Config
    sender: Sender
    checks: Checks
    sessions: Sessions
    tasks: Tasks
    approvals: Approvals
    limits: UsageLimits
    components: Components
    permits: Permits
    meter: UsageMeter
    wakeups: Wakeups
    sealer: Sealer

    async def keep_sending(self) -> NoReturn:
        jobs = Jobs(self.wakeups, "schedule.outbox")

        async def take_up() -> int | None:
            rows = await self.store.all(
                "SELECT schedule_id, MIN(next_ms) AS next_ms FROM schedule_outbox WHERE next_ms IS NOT NULL "
                "GROUP BY schedule_id ORDER BY MIN(next_ms) LIMIT ?",
                (2 * AT_ONCE,),
            )
            idle, time_ms = [row for row in rows if row["schedule_id"] not in jobs.running], now_ms()
            due = [row["schedule_id"] for row in idle if row["next_ms"] <= time_ms]
            jobs.start(due[: AT_ONCE - len(jobs.running)], self._attempt)
            return next((row["next_ms"] for row in idle if row["next_ms"] > time_ms), None)

        while True:
            try:
                async with self.store.exclusive("schedule outbox"):
                    try:
                        await self.wakeups.repeat("schedule.outbox", take_up)
                    finally:
                        await jobs.cancel()
            except Unavailable as outage:
                await back_off(outage)

    async def _attempt(self, schedule_id: str) -> None:
        """Try the entry of a schedule's that has been due for longest."""
        entry = await self.store.one(
            "SELECT * FROM schedule_outbox WHERE schedule_id = ? AND next_ms <= ? ORDER BY next_ms LIMIT 1",
            (schedule_id, now_ms()),
        )
        if entry is None:
            return
        error, pause_s = None, None
        try:
            await self._carry_out(entry)
        except Outage:
            raise
        except Exception as failure:
            error = tables.storable(self.config.redactor.redact(str(failure) or type(failure).__name__))
            attempts = self.config.section(ScheduleSettings).delivery_attempts
            if entry["attempts"] + 1 < attempts and not _is_final(failure):
                asked_s = failure.details["retry_after_s"] if isinstance(failure, RateLimited) else 0
                pause_s = max(min(FIRST_PAUSE_S * 4 ** entry["attempts"], MAX_PAUSE_S), asked_s)
            logger.warning("The %s of run %s did not go out. %s", entry["kind"], entry["run_id"], error)
        with suppress(NotFound):
            await self.store.write(lambda tx: _note_attempt(tx, entry, error, pause_s))

    async def _carry_out(self, entry: Row) -> None:
        def read(tx: Transaction) -> tuple[Schedule, Run, bool]:
            schedule, run = tables.find(tx, entry["schedule_id"]), tables.find_run(tx, entry["run_id"])
            if schedule.revoked or is_barred(tx, schedule.owner.name):
                raise Forbidden(tables.REVOKED)
            return schedule, run, waits_for_a_person(tx, run.task_id or "")

        schedule, run, waiting = await self.store.read(read)
        await self.sender.require_listed(schedule.owner)
        if entry["kind"] == "repair":
            return await self._start_repair(schedule, run)
        if (delivery := schedule.definition.delivery) is None or (entry["kind"] == "request" and not waiting):
            return None
        message = Message.model_validate_json(entry["content"])
        if delivery.url:
            sealed = schedule.delivery_url
            url = opened(self.sealer, sealed, LOST_URL) if sealed else delivery.url
            return await self._post(schedule, url, entry["id"], message)
        return await self._send(schedule, delivery, entry, message)

    async def _send(self, schedule: Schedule, delivery: Delivery, entry: Row, message: Message) -> None:
        async def progress(parts_sent: int) -> None:
            sql = "UPDATE schedule_outbox SET parts_sent = ? WHERE id = ?"
            await self.store.execute(sql, (parts_sent, entry["id"]))

        if not schedule.owner.name.startswith(f"{delivery.channel}:"):
            self.checks.require_listed(delivery, schedule.owner)
        name = schedule.definition.name
        files = [(each, base64.b64decode(data)) for each, data in message.files.items()]
        text = _chat_text(name, message, from_a_tool=schedule.definition.tool is not None)
        outgoing = Outgoing(delivery.channel or "", delivery.chat or "", name, text, files)
        await self.sender.send(outgoing, entry["parts_sent"], progress)

    async def _post(self, schedule: Schedule, url: str, message_id: str, message: Message) -> None:
        data = {"schedule_id": schedule.id, "name": schedule.definition.name, **message.model_dump()}
        event = {"type": f"run.{message.status}", "timestamp": timestamp(now_ms()), "data": data}
        body, host = json.dumps(event).encode(), urlsplit(url).hostname or ""
        secret = opened(self.sealer, schedule.delivery_secret)
        headers = signed_headers(secret, message_id, body) | {"content-type": "application/json"}
        try:
            status = await post(
                url, headers, body, self.checks.private_hosts(url, schedule.owner), POST_TIMEOUT_S
            )
        except Forbidden:
            raise Forbidden(private_address(host)) from None
        if not 200 <= status < 300:
            raise Unavailable(f"{host} answered {status}.")

    async def _start_repair(self, schedule: Schedule, run: Run) -> None:
        owner, definition, key = schedule.owner, schedule.definition, f"repair of {run.id}"
        await self.limits.admit_task(owner)
        await self.meter.flush()
        repair = await plan_repair(self.log, self.components, self.permits, run.session_id, call_id(run.id))
        session = await self.sessions.create(owner, name=repair.title, key=key)
        if not await self.sessions.overview.tasks(owner, session_id=session.id):
            await repair.lay_out(session.workspace)
            if definition.mode:
                await self.approvals.modes.set(session.id, definition.mode)
            request = TaskSubmitted(
                content=repair.request,
                agent=DEFAULT_AGENT,
                model=definition.model,
                generated=True,
                # The time that a tool may take says nothing of how long its repair needs.
                budget=definition.budget and definition.budget.model_copy(update={"max_time_s": None}),
            )
            # In `auto` it needs nobody: a draft or a grant that it is not given is decided at the review.
            attended = await self.approvals.modes.get(session.id) != "auto"
            await self.tasks.submit(session, request, attended=attended)
        await self.store.write(lambda tx: tables.change_run(tx, run.id, repair_session_id=session.id))


def _is_final(failure: Exception) -> bool:
    if isinstance(failure, AgentEvolverError):
        return isinstance(failure, Forbidden | InvalidRequest | NotFound)
    return is_refusal(failure)


def _note_attempt(tx: Transaction, entry: Row, error: str | None, pause_s: float | None) -> None:
    tables.locked(tx, entry["schedule_id"])
    next_ms = None if pause_s is None else now_ms() + round(pause_s * 1000)
    tx.execute(
        "UPDATE schedule_outbox SET attempts = attempts + 1, error = ?, next_ms = ?, content = ? "
        "WHERE id = ?",
        (error, next_ms, entry["content"] if next_ms else "", entry["id"]),
    )
    if next_ms is not None:
        return
    if error and entry["kind"] == "result":  # Nobody heard it, so the same result is still a change.
        tables.change(tx, entry["schedule_id"], last_result=None)
    if entry["kind"] != "repair":
        tables.change(tx, entry["schedule_id"], delivery_error=error)
    elif error:
        tables.change(tx, entry["schedule_id"], repaired=None)
        result = f"The repair could not start. {error}\n\n{tables.find_run(tx, entry['run_id']).result}"
        tables.change_run(tx, entry["run_id"], result=tables.storable(result))


def _chat_text(name: str, message: Message, *, from_a_tool: bool) -> str:
    text, notes = message.text[:MAX_CHAT_CHARS], [*message.notes]
    if text != message.text:
        notes.append(f"Only its first {MAX_CHAT_CHARS:,} characters are sent.")
    # An agent writes Markdown. A traceback or JSON would lose its stars and underscores if read as that.
    if message.status == "failed" or (
        from_a_tool and message.status == "completed" and text.startswith(("{", "["))
    ):
        text = fenced(text)
    return "\n\n".join(filter(None, [f"{name}{_HEADLINES[message.status]}", *notes, text]))
