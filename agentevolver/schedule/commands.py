"""Work that runs by the clock or by a webhook."""

from dataclasses import dataclass
from itertools import islice

from pydantic import Field

from agentevolver.capability import InvalidRequest, compute_in_thread
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.store import Store, now_ms

from . import tables
from .overview import describe, describe_run, list_runs, list_schedules
from .pruning import Pruning
from .results import Preview, RunInfo, RunPage, SavedSchedule, ScheduleInfo, SchedulePage
from .server import Schedules
from .times import due_times, in_words, local_time, parse_time
from .types import Definition, Fields, Name, Secret

_SECRETS = ("secret", "delivery_secret")


class _Written(Fields, Params, extra="forbid"):
    secret: Secret | None = None
    """What a webhook's sender signs with. By default the server makes one."""
    delivery_secret: Secret | None = None
    """What signs deliveries to a `url`. By default the server makes one."""

    @property
    def secrets(self) -> dict[str, str]:
        return {name: value for name in _SECRETS if (value := getattr(self, name))}

    @property
    def given(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.model_fields_set & {*Definition.model_fields}}


class CreateScheduleParams(_Written):
    name: Name


class UpdateScheduleParams(_Written):
    schedule_id: Id
    name: Name | None = None


class ScheduleParams(Params):
    schedule_id: Id


class PauseScheduleParams(ScheduleParams):
    paused: bool = True
    """False resumes it."""


class RunScheduleParams(ScheduleParams):
    body: str | None = None
    """For a webhook's schedule, what a sender would have posted."""


class ListSchedulesParams(Params):
    needing_attention: bool = False
    """Only those whose last run or delivery failed, or whose run waits for a person."""
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,15}:\w{1,64}$")
    """The `next_cursor` of the page before."""
    limit: int = Field(100, ge=1, le=1000)


class ListRunsParams(ScheduleParams):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,15}$")
    """The `next_cursor` of the page before."""
    limit: int = Field(500, ge=1, le=1000)


class PreviewParams(Params):
    cron: Id
    timezone: Id = "UTC"
    after: Id | None = None
    """In ISO 8601. Default: now."""
    count: int = Field(5, ge=1, le=1000)


@dataclass
class ScheduleCommands(Commands):
    store: Store
    schedules: Schedules
    pruning: Pruning

    @command(role="user", changes=True, repeatable=True)
    async def _command_schedule_create(self, params: CreateScheduleParams, call: Call) -> SavedSchedule:
        """Have an agent or a tool run at certain times, or at each webhook, with your rights."""
        definition = Definition.model_validate(params.given)
        return await self.schedules.create(
            call.user, definition, secrets=params.secrets, key=call.key, receipt=call.receipt
        )

    @command(role="user", changes=True, repeatable=True)
    async def _command_schedule_update(self, params: UpdateScheduleParams, call: Call) -> SavedSchedule:
        """Change the fields that you give. Null clears one. A new timing or work replaces the old."""
        if params.given.get("name", "") is None:
            raise InvalidRequest("A schedule needs a name.")
        return await self.schedules.update(
            call.user, params.schedule_id, params.given, params.secrets, call.receipt
        )

    @command(role="user")
    async def _command_schedule_get(self, params: ScheduleParams, call: Call) -> ScheduleInfo:
        """Describe one schedule."""
        return await self.store.read(lambda tx: describe(tx, tables.find(tx, params.schedule_id, call.user)))

    @command(role="user")
    async def _command_schedule_list(self, params: ListSchedulesParams, call: Call) -> SchedulePage:
        """List your schedules, newest first. An operator sees everyone's."""
        return await self.store.read(
            lambda tx: list_schedules(
                tx, call.user, params.cursor, params.limit, needing_attention=params.needing_attention
            )
        )

    @command(role="user", changes=True, repeatable=True)
    async def _command_schedule_pause(self, params: PauseScheduleParams, call: Call) -> ScheduleInfo:
        """Pause a schedule, or resume it. A run that has started goes on."""
        return await self.schedules.pause(call.user, params.schedule_id, params.paused)

    @command(role="user", changes=True, repeatable=True)
    async def _command_schedule_run(self, params: RunScheduleParams, call: Call) -> RunInfo:
        """Start a run now, even of a paused schedule. It is `skipped` if another is going."""
        schedule = await self.schedules.get(params.schedule_id, call.user)
        body = None if params.body is None else params.body.encode()
        run_id, _ = await self.schedules.trigger(schedule, "manual", body, call.key)
        return await self.store.read(lambda tx: describe_run(tx, tables.find_run(tx, run_id)))

    @command(role="user")
    async def _command_schedule_runs(self, params: ListRunsParams, call: Call) -> RunPage:
        """List a schedule's runs, newest first, with the times that were missed or skipped."""
        return await self.store.read(
            lambda tx: list_runs(
                tx, tables.find(tx, params.schedule_id, call.user), params.cursor, params.limit
            )
        )

    @command(role="user", changes=True)
    async def _command_schedule_delete(self, params: ScheduleParams, call: Call) -> None:
        """Stop a schedule's run, and erase it with its history and its own folder."""
        await self.pruning.delete(call.user, params.schedule_id)

    @command(role="user")
    async def _command_schedule_preview(self, params: PreviewParams, call: Call) -> Preview:
        """Give the next times of a cron expression."""
        when = Fields(cron=params.cron, timezone=params.timezone)
        after_ms = parse_time(params.after, params.timezone) if params.after else now_ms()
        times = await compute_in_thread(lambda: list(islice(due_times(when, 0, after_ms), params.count)))
        return Preview(
            times=[local_time(each, params.timezone).isoformat() for each in times], when=in_words(when)
        )
