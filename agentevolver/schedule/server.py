"""Creating, changing, pausing and triggering schedules."""

import asyncio
from functools import partial
from typing import Any

from agentevolver.capability import Conflict, Forbidden, InvalidRequest, RateLimited, TooLarge, User
from agentevolver.component import Dependent, Key
from agentevolver.config import Config
from agentevolver.protocol import Receipt
from agentevolver.session import barred_users, is_barred, next_task
from agentevolver.settings import Sealer
from agentevolver.store import Store, Transaction, new_id, now_ms

from . import tables
from .bodies import check_body
from .checks import Checks
from .overview import describe
from .results import SavedSchedule, ScheduleInfo
from .secrets import make_missing, seal_url, with_whole_url
from .times import next_time
from .types import Cause, Definition, Schedule, ScheduleSettings
from .waking import Wakeups

MAX_WAITING_RUNS = 100
MAX_NAMED = 1000
STILL_GOING = "The run before it was still going."


class Schedules:
    def __init__(
        self, store: Store, config: Config, checks: Checks, wakeups: Wakeups, sealer: Sealer
    ) -> None:
        self.kept_by_a_gateway = store.shared
        """Whether anything will run them. Under `run_agent` nothing does."""
        self._store = store
        self._config = config
        self._checks = checks
        self._wakeups = wakeups
        self._sealer = sealer

    async def get(self, schedule_id: str, user: User | None = None) -> Schedule:
        return await self._store.read(lambda tx: tables.find(tx, schedule_id, user))

    async def using(self, key: Key) -> list[Dependent]:
        """Return the schedules that run a tool or an agent, paused ones included."""
        rows = await self._store.all(
            "SELECT * FROM schedules WHERE uses = ? AND deleting = 0 ORDER BY created_ms LIMIT ?",
            (key.id, MAX_NAMED),
        )
        return [
            Dependent(kind="schedule", name=each.definition.name, id=each.id, owner=each.owner.name)
            for each in map(Schedule.from_row, rows)
        ]

    async def create(
        self,
        owner: User,
        definition: Definition,
        *,
        secrets: dict[str, str] | None = None,
        key: str | None = None,
        receipt: Receipt | None = None,
        own_chat: bool = False,
    ) -> SavedSchedule:
        """Store a schedule. A second call with the same `key` returns the first one's."""
        checked = await self._checks.checked(definition, owner, own_chat=own_chat)
        most = self._config.section(ScheduleSettings).max_per_user
        made, sealed = await self._secrets(checked, None, secrets or {})
        checked, url = await seal_url(self._sealer, checked, None)

        def write(tx: Transaction) -> SavedSchedule:
            tx.lock(f"schedules of {owner.name}")
            if earlier := tx.one("SELECT id FROM schedules WHERE request_key = ?", (key,)):
                return _saved(tx, earlier["id"], {}, receipt)
            if is_barred(tx, owner.name):
                raise Forbidden(tables.REVOKED)
            tables.require_free_name(tx, owner.name, checked.name)
            if not owner.is_operator:
                (owned,) = tx.all("SELECT COUNT(*) AS n FROM schedules WHERE owner = ?", (owner.name,))
                if owned["n"] >= most:
                    raise Conflict(f"You may have {most} schedules. Delete one first.")
            schedule_id, time_ms = new_id("sch"), now_ms()
            columns = {
                "id": schedule_id,
                "request_key": key,
                "created_ms": time_ms,
                "anchor_ms": time_ms,
                "delivery_url": url,
                **sealed,
                **_columns(schedule_id, checked, owner),
                "next_ms": _first_time(checked, time_ms),
            }
            marks = ", ".join("?" * len(columns))
            tx.execute(f"INSERT INTO schedules ({', '.join(columns)}) VALUES ({marks})", [*columns.values()])
            self._wakeups.announce(tx, "schedule.times")
            return _saved(tx, schedule_id, made, receipt)

        return await self._store.write(write)

    async def update(
        self,
        user: User,
        schedule_id: str,
        changes: dict[str, Any],
        secrets: dict[str, str] | None = None,
        receipt: Receipt | None = None,
    ) -> SavedSchedule:
        """Change a schedule, within its owner's rights. Its times move only if its timing is changed.

        With `secrets`, even none, each that is needed and cannot be read is made anew.
        """
        before = await self.get(schedule_id, user)
        if before.revoked and user.name != before.owner.name:
            raise Forbidden(f"{tables.REVOKED} Only they can take it up again, with a new one.")
        # A new token may carry fewer rights than the one under which the schedule was made.
        owner, vetted = (user, None) if before.revoked else (before.owner, before.definition)
        wanted = before.definition.changed(changes)
        if before.revoked:  # All of it is checked again, which takes the whole address.
            wanted = with_whole_url(self._sealer, wanted, before)
        checked = await self._checks.checked(wanted, owner, vetted)
        made, sealed = ({}, {}) if secrets is None else await self._secrets(checked, before, secrets)
        checked, url = await seal_url(self._sealer, checked, before)

        def write(tx: Transaction) -> SavedSchedule:
            tx.lock(f"schedules of {owner.name}")
            now = tables.locked(tx, schedule_id)
            relied_on = ("definition", "delivery_url", "revoked", *made)
            if any(getattr(now, name) != getattr(before, name) for name in relied_on):
                raise Conflict("Someone else has just changed this schedule. Look at it again.")
            if checked.name != now.definition.name:
                tables.require_free_name(tx, owner.name, checked.name)
            columns = _columns(schedule_id, checked, owner) | {"revoked": 0, "delivery_url": url}
            if checked.timing != now.definition.timing:
                time_ms = now_ms()
                next_ms = None if now.paused else _first_time(checked, time_ms)
                columns |= {"anchor_ms": time_ms, "next_ms": next_ms}
            if (checked.delivery, url) != (now.definition.delivery, now.delivery_url):
                columns |= {"delivery_error": None, "last_result": None}
            tables.change(tx, schedule_id, **columns | sealed)
            self._wakeups.announce(tx, "schedule.times")
            return _saved(tx, schedule_id, made, receipt)

        return await self._store.write(write)

    async def _secrets(
        self, definition: Definition, before: Schedule | None, given: dict[str, str]
    ) -> tuple[dict[str, str], dict[str, str]]:
        """Return the secrets that the server has made, and the sealed form of those and the given ones."""
        made = make_missing(self._sealer, definition, before, given)
        return made, {name: await self._sealer.seal(secret) for name, secret in (made | given).items()}

    async def pause(self, user: User, schedule_id: str, paused: bool) -> ScheduleInfo:
        """Pause a schedule or resume it. The times in between are neither run nor recorded."""
        if not paused and (await self.get(schedule_id, user)).revoked:
            await self.update(user, schedule_id, {})

        def write(tx: Transaction) -> ScheduleInfo:
            schedule = tables.locked(tx, schedule_id, user)
            if paused and schedule.paused is None:
                tables.pause(tx, schedule_id, f"Paused by {user.name}.")
            elif not paused and schedule.paused is not None and not schedule.revoked:
                next_ms = next_time(schedule.definition, schedule.anchor_ms, now_ms())
                tables.change(tx, schedule_id, paused=None, failures=0, next_ms=next_ms)
                self._wakeups.announce(tx, "schedule.times")
            return describe(tx, tables.find(tx, schedule_id))

        return await self._store.write(write)

    async def trigger(
        self, schedule: Schedule, cause: Cause, body: bytes | None, key: str | None
    ) -> tuple[str, bool]:
        """Add a run for now. Return its id, and whether it is an earlier one with the same `key`.

        A webhook's run waits for those before it. One that a person asks for is skipped instead.
        """
        if body is not None:
            if not schedule.definition.webhook:
                raise InvalidRequest("Only a webhook's schedule takes a body.")
            if len(body) > (most := self._config.section(ScheduleSettings).max_body_bytes):
                raise TooLarge(f"A body may be at most {most:,} bytes.")
        elif schedule.definition.webhook:
            body = b"{}" if schedule.definition.body_as == "json" else b""
        await asyncio.to_thread(check_body, schedule.definition, body)

        def write(tx: Transaction) -> tuple[str, bool]:
            now = tables.locked(tx, schedule.id)
            if earlier := tables.earlier_run(tx, schedule.id, key):
                return earlier, True
            if now.revoked or (now.paused and cause == "webhook"):
                raise Conflict(f"This schedule is paused. {now.paused}")
            if len(tables.open_runs(tx, schedule.id)) >= MAX_WAITING_RUNS:
                raise RateLimited(f"{MAX_WAITING_RUNS} runs are waiting already.", retry_after_s=10)
            if cause == "manual" and is_going(tx, schedule.id):
                run_id = tables.add_run(tx, schedule.id, cause, now_ms(), "skipped", STILL_GOING)
            else:
                run_id = tables.add_run(tx, schedule.id, cause, now_ms(), body=body)
            tables.remember_trigger(tx, schedule.id, key, run_id)
            self._wakeups.announce(tx, "schedule.runs")
            return run_id, False

        return await self._store.write(write)

    async def end_revoked(self) -> None:
        """Pause the schedules of everyone whose token was revoked."""

        def find(tx: Transaction) -> list[str]:
            sql = "SELECT id FROM schedules WHERE owner = ? AND revoked = 0 AND deleting = 0"
            return [row["id"] for name in barred_users(tx) for row in tx.all(sql, (name,))]

        def revoke(tx: Transaction, schedule_id: str) -> None:
            tx.lock(f"schedule:{schedule_id}")
            tables.revoke(tx, schedule_id)

        for schedule_id in await self._store.read(find):
            await self._store.write(partial(revoke, schedule_id=schedule_id))

    async def unfinished(self) -> bool:
        """Never: any gateway that takes this one's place goes on with them."""
        return False

    async def busy(self) -> bool:
        """Whether any schedule has a time to come, a run that is going, or something to deliver."""
        found = await self._store.one(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM schedules WHERE next_ms IS NOT NULL) "
            "OR EXISTS (SELECT 1 FROM schedule_runs WHERE status = 'running') "
            "OR EXISTS (SELECT 1 FROM schedule_outbox WHERE next_ms IS NOT NULL)"
        )
        return found is not None


def is_going(tx: Transaction, schedule_id: str) -> bool:
    """Whether a run is at work, or about to be. One whose task has ended only has its result to record."""
    runs = tables.open_runs(tx, schedule_id)
    return any(run.session_id is None or next_task(tx, run.session_id) for run in runs)


def _first_time(definition: Definition, time_ms: int) -> int | None:
    # An `at` was still to come when it was checked, and is owed its run even if it has passed since.
    return next_time(definition, time_ms, 0 if definition.at else time_ms)


def _columns(schedule_id: str, definition: Definition, owner: User) -> dict[str, object]:
    return {
        "owner": owner.name,
        "owner_role": owner.role,
        "tenant": owner.tenant,
        "name": definition.name,
        "definition": definition.model_dump_json(exclude_defaults=True),
        "uses": definition.uses,
        "folder": definition.session_id or schedule_id,
    }


def _saved(tx: Transaction, schedule_id: str, made: dict[str, str], receipt: Receipt | None) -> SavedSchedule:
    saved = SavedSchedule(**dict(describe(tx, tables.find(tx, schedule_id))))
    if receipt:
        receipt.settling(saved)(tx)  # The answer that is kept for a resend must hold no secret.
    return saved.model_copy(update=made)
