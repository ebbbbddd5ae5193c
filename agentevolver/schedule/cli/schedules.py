"""`agentevolver schedule`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agentevolver.terminal import (
    AsJson,
    ask,
    asynchronous,
    connect,
    pages,
    print_json,
    print_table,
    remark,
    request,
    say,
)

from . import options

if TYPE_CHECKING:
    from agentevolver.client import Client

    from ..results import RunInfo, SavedSchedule, ScheduleInfo

app = typer.Typer(name="schedule", help="Run work by the clock or by a webhook.", no_args_is_help=True)

POLL_S = 0.2

Which = Annotated[str, typer.Argument(metavar="SCHEDULE", help="Its name, or the start of its id.")]


@app.command()
@options.with_shared
@asynchronous
async def create(name: Annotated[str, typer.Argument(help="What to call it.")], **given: Any) -> None:
    """Create a schedule. Say when with --cron, --every, --at or --webhook; what with --content or --tool."""
    await _save(None, given | {"name": name})


@app.command()
@options.with_shared
@asynchronous
async def update(
    which: Which, name: Annotated[str | None, typer.Option(help="A new name.")] = None, **given: Any
) -> None:
    """Change what you give, and keep the rest."""
    await _save(which, given | {"name": name})


@app.command("list")
@asynchronous
async def list_(as_json: AsJson = False) -> None:
    """List the schedules, with their next times."""
    async with connect() as client:
        schedules = await _all(client)
    if as_json:
        return print_json({"schedules": schedules})
    rows = [
        [each.schedule_id, each.name, each.when, _local(each.next_at), _state(each), _cost(each)]
        for each in schedules
    ]
    empty = "There are no schedules. Make one with: agentevolver schedule create"
    return print_table(["id", "name", "when", "next", "state", "cost"], rows, empty)


@app.command()
@asynchronous
async def runs(
    which: Which,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List a schedule's runs, newest first."""
    from ..results import RunPage

    async with connect() as client:
        schedule_id = (await _find(client, which)).schedule_id
        page = await ask(client, RunPage, "schedule.runs", schedule_id=schedule_id, limit=limit)
    if as_json:
        return print_json(page)
    rows = [
        [
            *(_local(each.due_at), _status(each), each.delivery and each.delivery.status),
            *(_cost(each), each.session_id, each.result[:80]),
        ]
        for each in page.runs
    ]
    return print_table(
        ["due", "status", "delivery", "cost", "session", "result"], rows, "It has not run yet."
    )


@app.command()
@asynchronous
async def run(
    which: Which,
    body: Annotated[str | None, typer.Option(help="For a webhook, what a sender would have posted.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run a schedule now, wait for it, and print the start of its result. Exits 1 unless it completed."""
    import asyncio

    from agentevolver.capability import NotFound

    from ..results import RunInfo, RunPage

    async with connect() as client:
        schedule_id = (await _find(client, which)).schedule_id
        started = await ask(client, RunInfo, "schedule.run", schedule_id=schedule_id, body=body)
        while started.status == "running":
            await asyncio.sleep(POLL_S)
            page = await ask(client, RunPage, "schedule.runs", schedule_id=schedule_id)
            if not (found := [each for each in page.runs if each.run_id == started.run_id]):
                raise NotFound("The run has ended, and is no longer kept.")
            before, started = started, found[0]
            if started.waiting and not before.waiting:
                remark(f"It waits for an answer. Give it with: agentevolver chat -r {started.session_id}")
    if as_json:
        print_json(started)
    elif started.status == "completed":
        say(started.result)
    else:
        remark(f"{started.status}: {started.result}")
    raise typer.Exit(int(started.status != "completed"))


@app.command()
@asynchronous
async def pause(which: Which) -> None:
    """Pause a schedule. A run that has started goes on."""
    say(f"Paused {(await _set_paused(which, True)).name}.")


@app.command()
@asynchronous
async def resume(which: Which) -> None:
    """Resume a schedule. The times that passed meanwhile are not run."""
    schedule = await _set_paused(which, False)
    say(f"Resumed {schedule.name}.{_next(schedule)}")


@app.command()
@asynchronous
async def delete(which: Which) -> None:
    """Erase a schedule, with its history and its own folder."""
    from agentevolver.protocol import Result

    async with connect() as client:
        schedule = await _find(client, which)
        await ask(client, Result, "schedule.delete", schedule_id=schedule.schedule_id)
    say(f"Deleted {schedule.name}.")


@app.command()
def preview(
    cron: Annotated[str, typer.Argument(help='Five fields, such as "0 8 * * MON-FRI".')],
    timezone: options.Timezone = None,
    after: Annotated[str | None, typer.Option(help="A time to start from. Default: now.")] = None,
    count: Annotated[int, typer.Option(help="How many times.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Print the next times of a cron expression."""
    from ..results import Preview
    from ..times import local_zone

    found = request(
        Preview, "schedule.preview", cron=cron, timezone=timezone or local_zone(), after=after, count=count
    )
    if as_json:
        print_json(found)
    else:
        remark(found.when)
        say("\n".join(found.times))


async def _save(which: str | None, given: dict[str, Any]) -> None:
    from agentevolver.capability import InvalidRequest

    from ..results import SavedSchedule
    from ..times import local_zone

    fields = options.plain_fields(given)
    async with connect() as client:
        before = None if which is None else await _find(client, which)
        fields |= options.budget(given, before) | options.delivery(given, before)
        if fields.keys() & {"cron", "at"} and not (before and (before.cron or before.at)):
            fields["timezone"] = fields.get("timezone") or local_zone()
        try:
            if before:
                saved = await ask(
                    client, SavedSchedule, "schedule.update", schedule_id=before.schedule_id, **fields
                )
            else:
                saved = await ask(client, SavedSchedule, "schedule.create", **fields)
        except InvalidRequest as error:
            raise InvalidRequest(options.in_flags(error.message)) from None
    if given["as_json"]:
        print_json(saved)
    else:
        _tell(saved)


def _tell(saved: "SavedSchedule") -> None:
    say(f"Saved {saved.name} as {saved.schedule_id}. {saved.when}.{_next(saved)}")
    if saved.hook_path:
        say(f"POST to {saved.hook_path} on the HTTP port, which `agentevolver serve --http-port` opens.")
    for purpose, secret in (
        ("Its sender signs with", saved.secret),
        ("Deliveries are signed with", saved.delivery_secret),
    ):
        if secret:
            say(f"{purpose} this secret, which is not shown again: {secret}")


async def _set_paused(which: str, paused: bool) -> "ScheduleInfo":
    from ..results import ScheduleInfo

    async with connect() as client:
        schedule_id = (await _find(client, which)).schedule_id
        return await ask(client, ScheduleInfo, "schedule.pause", schedule_id=schedule_id, paused=paused)


async def _all(client: "Client") -> list["ScheduleInfo"]:
    from ..results import SchedulePage

    return [each async for page in pages(client, SchedulePage, "schedule.list") for each in page.schedules]


async def _find(client: "Client", which: str) -> "ScheduleInfo":
    from agentevolver.capability import Conflict, NotFound

    schedules = await _all(client)
    found = [each for each in schedules if each.name == which]
    if which.startswith("sch_"):
        found = [each for each in schedules if each.schedule_id.startswith(which)] or found
    if len(found) > 1:
        ids = ", ".join(each.schedule_id for each in found[:5])
        raise Conflict(f"That fits several schedules. Give one of their ids: {ids}.")
    if not found:
        raise NotFound(f"There is no schedule {which!r}. See: agentevolver schedule list")
    return found[0]


def _state(schedule: "ScheduleInfo") -> str:
    if schedule.paused_reason:
        return schedule.paused_reason
    last = _status(schedule.last_run) if schedule.last_run else "new"
    return f"{last}, not delivered: {schedule.delivery_error}" if schedule.delivery_error else last


def _status(run: "RunInfo") -> str:
    return "waiting" if run.waiting else run.status + f" ({run.due_count:,} times)" * (run.due_count > 1)


def _next(schedule: "ScheduleInfo") -> str:
    return f" Next: {_local(schedule.next_at)}." if schedule.next_at else ""


def _local(time: str | None) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S %Z}" if time else ""


def _cost(of: "ScheduleInfo | RunInfo") -> str:
    tokens = of.usage.input_tokens + of.usage.output_tokens
    return f"{tokens:,} tokens" if tokens and of.usage.cost_usd is None else f"${of.usage.cost_usd or 0:.4f}"
