"""Describing schedules and their runs."""

from agentevolver.approval import waits_for_a_person
from agentevolver.capability import User
from agentevolver.component import fitting
from agentevolver.event import timestamp
from agentevolver.store import Transaction, placeholders

from .results import DeliveryState, RunInfo, RunPage, ScheduleInfo, SchedulePage
from .tables import open_runs
from .times import in_words
from .types import Run, Schedule


def describe(tx: Transaction, schedule: Schedule) -> ScheduleInfo:
    last = tx.one(
        "SELECT * FROM schedule_runs WHERE schedule_id = ? AND status IN ('completed', 'failed') "
        "ORDER BY number DESC LIMIT 1",
        (schedule.id,),
    )
    shown = next(iter(open_runs(tx, schedule.id)), None if last is None else Run.from_row(last))
    return ScheduleInfo(
        **dict(schedule.definition),
        schedule_id=schedule.id,
        owner=schedule.owner.name,
        created_at=timestamp(schedule.created_ms),
        when=in_words(schedule.definition),
        paused=schedule.paused is not None,
        paused_reason=schedule.paused,
        next_at=_time(schedule.next_ms),
        hook_path=f"/hooks/{schedule.id}" if schedule.definition.webhook else None,
        failures=schedule.failures,
        delivery_error=schedule.delivery_error,
        usage=schedule.usage,
        last_run=describe_run(tx, shown) if shown else None,
    )


def describe_run(tx: Transaction, run: Run) -> RunInfo:
    delivery = None
    sql = "SELECT next_ms, attempts, error FROM schedule_outbox WHERE run_id = ? AND kind = 'result'"
    if sent := tx.one(sql, (run.id,)):
        delivery = DeliveryState(
            status="pending" if sent["next_ms"] else "failed" if sent["error"] else "sent",
            attempts=sent["attempts"],
            error=sent["error"],
        )
    return RunInfo(
        run_id=run.id,
        cause=run.cause,
        due_at=timestamp(run.due_ms),
        due_count=run.due_count,
        status=run.status,
        waiting=run.status == "running" and waits_for_a_person(tx, run.task_id or ""),
        session_id=run.session_id,
        task_id=run.task_id,
        started_at=_time(run.started_ms),
        finished_at=_time(run.finished_ms),
        result=run.result,
        usage=run.usage,
        delivery=delivery,
        repair_session_id=run.repair_session_id,
    )


def list_schedules(
    tx: Transaction, user: User, cursor: str | None, limit: int, *, needing_attention: bool = False
) -> SchedulePage:
    time_ms, _, last_id = (cursor or f"{2**62}:").partition(":")
    where, values = "deleting = 0 AND (created_ms, id) < (?, ?)", [int(time_ms), last_id]
    if not user.is_operator:
        where, values = f"{where} AND owner = ?", [*values, user.name]
    if needing_attention:
        going = tx.all("SELECT schedule_id, task_id FROM schedule_runs WHERE status = 'running'")
        asking = [row["schedule_id"] for row in going if waits_for_a_person(tx, row["task_id"] or "")]
        where += f" AND (failures > 0 OR delivery_error IS NOT NULL OR id IN ({placeholders(asking)}))"
        values += asking
    rows = tx.all(
        f"SELECT * FROM schedules WHERE {where} ORDER BY created_ms DESC, id DESC LIMIT ?",
        (*values, limit + 1),
    )
    page = fitting(describe(tx, Schedule.from_row(row)) for row in rows[:limit])
    last = rows[len(page) - 1] if len(page) < len(rows) else None
    return SchedulePage(schedules=page, next_cursor=f"{last['created_ms']}:{last['id']}" if last else None)


def list_runs(tx: Transaction, schedule: Schedule, cursor: str | None, limit: int) -> RunPage:
    rows = tx.all(
        "SELECT * FROM schedule_runs WHERE schedule_id = ? AND number < ? ORDER BY number DESC LIMIT ?",
        (schedule.id, int(cursor or 2**62), limit + 1),
    )
    page = fitting(describe_run(tx, Run.from_row(row)) for row in rows[:limit])
    return RunPage(
        runs=page, next_cursor=str(rows[len(page) - 1]["number"]) if len(page) < len(rows) else None
    )


def _time(time_ms: int | None) -> str | None:
    return None if time_ms is None else timestamp(time_ms)
