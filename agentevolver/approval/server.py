"""Asking a person, and waiting for the answer."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import aclosing, suppress

from agentevolver.capability import (
    AgentEvolverError,
    Conflict,
    Context,
    Forbidden,
    NotFound,
    User,
    waiting_for_a_person,
)
from agentevolver.config import Config
from agentevolver.event import (
    RUNTIME_STREAM,
    Event,
    Journal,
    Log,
    encode,
    find_events,
    oldest_events,
    timestamp,
)
from agentevolver.store import Row, Transaction, new_id, now_ms
from agentevolver.tool import Ready, ToolCompleted, ToolStarted

from .modes import Modes
from .types import ApprovalRequested, ApprovalResolved, ApprovalSettings, Ask, Decision, Mode, Waiting

MAX_WAITING = 200
# It stays in the prompt after the plan is accepted, so it must be true then too.
PLAN_BRIEFING = (
    "While you have submit_plan you are in plan mode: look, but change nothing. "
    "Call it when you know what to do."
)
NOW_PLAN = "The session was switched to plan mode."


class Approvals:
    def __init__(self, log: Log, config: Config) -> None:
        self.modes = Modes(log, config)
        self._log = log
        self._store = log.store
        self._config = config

    async def briefing(self, ctx: Context) -> str:
        return PLAN_BRIEFING if await self.modes.get(ctx.session_id) == "plan" else ""

    async def set_mode(self, session_id: str, mode: Mode) -> None:
        """Change a session's mode. `plan` withdraws each waiting request that would lead to an effect."""

        def write(tx: Transaction) -> None:
            self.modes.record(tx, session_id, mode)
            if mode != "plan":
                return
            rows = tx.all("SELECT * FROM approvals WHERE stream = ? AND answer IS NULL", (session_id,))
            unanswered = {row["seq_no"]: row for row in rows}
            for event in oldest_events(tx, [(session_id, seq_no) for seq_no in unanswered], len(rows)):
                if event.parse(ApprovalRequested).mutates:
                    row = unanswered[event.seq_no]
                    answer = ApprovalResolved(approval_id=row["id"], decision="cancelled", comment=NOW_PLAN)
                    self._resolve(tx, row, answer)

        await self._store.write(write)

    async def refuse_in_plan(self, name: str, ctx: Context) -> Mode:
        """Raise `Forbidden` if the session may have no effect now. Otherwise return its mode."""
        mode = await self.modes.get(ctx.session_id)
        if mode == "plan":
            raise Forbidden(f"{name} may change things, so it was not run. {PLAN_BRIEFING}")
        return mode

    async def authorize(self, ready: Ready, reason: str | None, ctx: Context) -> None:
        """Return once the call may run, or raise `Forbidden`."""
        tool = ready.tool
        mode = await self.refuse_in_plan(tool.name, ctx) if tool.mutates else "auto"
        if reason is None and mode == "auto":
            return
        ordinary = f"{tool.name}@{tool.digest or ''}"
        subject = f"{ordinary}!{hashlib.sha256(ascii(reason).encode()).hexdigest()}" if reason else ordinary
        prefixes = tool.approval_prefixes(ready.arguments)
        for covering in (subject, *(_with_prefix(subject, each) for each in prefixes)):
            if await self.modes.allows(ctx.session_id, covering):
                return
        covers = "" if tool.batch is None else f" One answer covers a whole batch of {tool.batch:,} calls."
        ask = Ask(
            kind="tool",
            prompt=(reason or f"{tool.name} {tool.effect}.") + covers,
            name=tool.name,
            arguments=ready.call.arguments,
            prefix=prefixes[-1] if prefixes else "",
            diff=await _diff_of(ready, ctx),
            mutates=tool.mutates,
        )
        await self.require(ask, subject, ctx, f"{tool.name} needs approval and was not run.", also=[ordinary])

    async def require(
        self, ask: Ask, subject: str, ctx: Context, refusal: str, *, also: Sequence[str] = ()
    ) -> None:
        """Return once a person allows it, now or earlier for all of `subject`. Else raise `Forbidden`.

        `also` names the lesser subjects that allowing it for the session includes.
        """
        if await self.modes.allows(ctx.session_id, subject):
            return
        answer = await self.ask(ask, ctx)
        if ask.mutates:  # The switch may have come just before the request, or just after its answer.
            await self.refuse_in_plan(ask.name, ctx)
        if not answer.allowed:
            raise Forbidden(f"{refusal} {answer.refusal}")
        if ctx.session_id is None:
            return
        for each in dict.fromkeys((subject, *also)):
            if answer.decision == "allow_session":
                await self.modes.allow(ctx.session_id, each)
            elif answer.decision == "allow_prefix" and ask.prefix:
                await self.modes.allow(ctx.session_id, _with_prefix(each, ask.prefix))

    async def ask(self, ask: Ask, ctx: Context, *, resumable: bool = True) -> ApprovalResolved:
        """Put a request in the context's journal and wait, within the time limit, for its answer.

        One that is not `resumable` is withdrawn if this is cancelled, since nothing will come back for it.
        """
        journal = ctx.require(Journal)
        await journal.flush()
        row = await self._store.write(lambda tx: self._open(tx, ask, ctx, journal))
        try:
            async with waiting_for_a_person():
                with suppress(TimeoutError):
                    async with asyncio.timeout((row["expires_ms"] - now_ms()) / 1000):
                        await self._resolution(row)
        except asyncio.CancelledError:
            # A task's request outlives a shutdown, and is withdrawn when the task ends.
            if ctx.task_id is None or not resumable:
                await self._store.write(lambda tx: self._withdraw(tx, "id = ?", row["id"]))
            raise
        return await self._store.write(lambda tx: self._collect(tx, row["id"], journal))

    async def respond(self, approval_id: str, decision: Decision, comment: str, user: User) -> None:
        """Answer a request. Only the session's owner and operators can see it."""

        def write(tx: Transaction) -> None:
            row = tx.one("SELECT * FROM approvals WHERE id = ?", (approval_id,))
            if row is None or not (user.is_operator or row["owner"] == user.name):
                raise NotFound("No such approval is waiting.")
            if row["operator_only"] and not user.is_operator:
                raise Forbidden("Only an operator can answer this.")
            answer = ApprovalResolved(
                approval_id=approval_id, decision=decision, comment=comment, by=user.name
            )
            if not self._resolve(tx, row, answer):
                raise Conflict("This approval has been answered already.")

        await self._store.write(write)

    async def waiting(self, user: User, session_id: str | None = None) -> list[Waiting]:
        """Return the unanswered requests that this user can see, oldest first. Large ones are previews."""
        filters = {"owner": None if user.is_operator else user.name, "stream": session_id}
        given = {column: value for column, value in filters.items() if value is not None}

        def read(tx: Transaction) -> list[Event]:
            rows = tx.all(
                "SELECT stream, seq_no FROM approvals WHERE answer IS NULL AND expires_ms > ?"
                + "".join(f" AND {column} = ?" for column in given),
                (now_ms(), *given.values()),
            )
            return oldest_events(tx, [(row["stream"], row["seq_no"]) for row in rows], MAX_WAITING)

        return [
            Waiting(
                session_id=None if event.stream == RUNTIME_STREAM else event.stream,
                task_id=event.task_id,
                seq_no=event.seq_no,
                request=event.parse(ApprovalRequested),
            )
            for event in await self._store.read(read)
        ]

    def withdraw(self, tx: Transaction, task_id: str) -> None:
        """Resolve, as `cancelled`, what a task that is ending still waits for."""
        self._withdraw(tx, "task_id = ?", task_id)

    def withdraw_for_calls(self, tx: Transaction, events: Sequence[Event]) -> None:
        """Resolve, as `cancelled`, what the calls in these events still wait for. A grant waits for none."""
        for event in events:
            if event.type == ApprovalRequested.type and event.payload["kind"] != "grant":
                self._withdraw(tx, "id = ?", event.payload["approval_id"])

    def _withdraw(self, tx: Transaction, condition: str, value: str) -> None:
        for row in tx.all(f"SELECT * FROM approvals WHERE {condition}", (value,)):
            self._resolve(tx, row, ApprovalResolved(approval_id=row["id"], decision="cancelled"))
        tx.execute(f"DELETE FROM approvals WHERE {condition}", (value,))

    def _open(self, tx: Transaction, ask: Ask, ctx: Context, journal: Journal) -> Row:
        """Return the request's row, which exists already if the task is being resumed."""
        asker = (journal.stream, ctx.task_id, journal.branch, ctx.call_id, ask)
        fingerprint = hashlib.sha256(ascii(asker).encode()).hexdigest()
        if row := tx.one("SELECT * FROM approvals WHERE fingerprint = ?", (fingerprint,)):
            if not _was_used(tx, row, ctx, journal):
                return row
            tx.execute("DELETE FROM approvals WHERE id = ?", (row["id"],))
        self._withdraw_reworded(tx, ask, ctx, journal)
        timeout_s = self._config.section(ApprovalSettings).timeout_s if ctx.attended else 0
        expires_ms = now_ms() + round(timeout_s * 1000)
        request = ApprovalRequested(
            **dict(ask), approval_id=new_id("a"), call_id=ctx.call_id, expires_at=timestamp(expires_ms)
        )
        (event,) = journal.record(tx, request)
        (row,) = tx.all(
            "INSERT INTO approvals (id, fingerprint, stream, seq_no, task_id, branch, owner, operator_only, "
            "expires_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
            (
                *(request.approval_id, fingerprint, event.stream, event.seq_no, event.task_id, event.branch),
                *(ctx.user.name, int(ask.operator_only), expires_ms),
            ),
        )
        return row

    def _withdraw_reworded(self, tx: Transaction, ask: Ask, ctx: Context, journal: Journal) -> None:
        """Withdraw what a resumed call asked in other words, as before an upgrade. Nothing waits for that."""
        if ctx.task_id is None or ctx.call_id is None:
            return
        rows = tx.all(
            "SELECT seq_no, branch FROM approvals WHERE stream = ? AND task_id = ? AND answer IS NULL",
            (journal.stream, ctx.task_id),
        )
        places = [(journal.stream, row["seq_no"]) for row in rows if row["branch"] == journal.branch]
        for event in oldest_events(tx, places, len(places)):
            old = event.parse(ApprovalRequested)
            if (old.call_id, old.kind, old.name, old.scope) == (ctx.call_id, ask.kind, ask.name, ask.scope):
                self._withdraw(tx, "id = ?", old.approval_id)

    async def _resolution(self, row: Row) -> None:
        # The log, not a future, is what wakes us, so the answer may be given on another machine.
        async with aclosing(self._log.follow(row["stream"], row["seq_no"])) as batches:
            async for batch in batches:
                for event in batch:
                    if event.type == ApprovalResolved.type and event.payload["approval_id"] == row["id"]:
                        return

    def _collect(self, tx: Transaction, approval_id: str, journal: Journal) -> ApprovalResolved:
        """Take the answer, so that it is used once, after expiring the request if it has none."""
        self._log.hold(tx, journal.stream, journal.fence)
        if row := tx.one("SELECT * FROM approvals WHERE id = ?", (approval_id,)):
            self._resolve(tx, row, ApprovalResolved(approval_id=approval_id, decision="expired"))
        if row and row["task_id"] and journal.fence is not None:
            sql = "UPDATE approvals SET taken_by = ? WHERE id = ? RETURNING answer"
            taken = tx.one(sql, (journal.fence, approval_id))
        else:
            taken = tx.one("DELETE FROM approvals WHERE id = ? RETURNING answer", (approval_id,))
        if taken is None:
            return ApprovalResolved(approval_id=approval_id, decision="cancelled")
        return ApprovalResolved.model_validate_json(taken["answer"])

    def _resolve(self, tx: Transaction, row: Row, answer: ApprovalResolved) -> bool:
        """Record the answer, unless another came first."""
        self._log.hold(tx, row["stream"])
        text = encode(answer, self._config.redactor)
        if not tx.execute(
            "UPDATE approvals SET answer = ? WHERE id = ? AND answer IS NULL", (text, row["id"])
        ):
            return False
        self._log.record(tx, row["stream"], answer, task_id=row["task_id"], branch=row["branch"])
        return True


def _was_used(tx: Transaction, row: Row, ctx: Context, journal: Journal) -> bool:
    """An answer still stands if the worker that took it died before the call went any further."""
    if row["taken_by"] is None:
        return False
    types = [ToolStarted.type, ToolCompleted.type]
    since = find_events(tx, row["stream"], types, after_seq=row["seq_no"], task_id=row["task_id"])
    return row["taken_by"] == journal.fence or any(
        each.payload.get("call_id") == ctx.call_id for each in since
    )


def _with_prefix(subject: str, prefix: str) -> str:
    return f"{subject} {prefix}"


async def _diff_of(ready: Ready, ctx: Context) -> str:
    # A call that is going to fail gives its reason when it runs, and its request may be waiting already.
    with suppress(AgentEvolverError, OSError, ValueError):
        return await ready.tool.approval_diff(ready.arguments, ctx) or ""
    return ""
