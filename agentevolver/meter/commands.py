"""Reports of what models have cost, and the export."""

import json
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from agentevolver.capability import Forbidden, InvalidRequest, NotFound, User
from agentevolver.config import Config
from agentevolver.event import timestamp
from agentevolver.gateway import Gateway, LimitSettings
from agentevolver.protocol import MAX_INTEGER, Call, Commands, command
from agentevolver.store import Store, Transaction

from .export import as_csv
from .ledger import KEY, Dimension, entries, spent, spent_by, spent_over_time
from .periods import PeriodParams, midnight_ms
from .results import CapStanding, UsageInPeriod, UsageReport, UsageRows, UsageShare
from .server import Meter
from .types import Purpose, Selection, Spent

MAX_SHARES = 1000
PAGE_ROWS = 1000

_Name = Annotated[str, Field(max_length=1024, pattern=r"^[^\x00]*$")]
_Key = tuple[Annotated[int, Field(ge=0, le=MAX_INTEGER)], _Name, _Name, _Name, _Name, _Name, _Name, _Name]


class UsageFilterParams(PeriodParams):
    user: _Name | None = None
    """Only an operator may name another user."""
    model: _Name | None = None
    agent: _Name | None = None
    purpose: Purpose | None = None
    task_id: _Name | None = None


class UsageExportParams(UsageFilterParams):
    cursor: str | None = Field(None, max_length=16_384)


@dataclass
class UsageCommands(Commands):
    config: Config
    gateway: Gateway
    meter: Meter
    store: Store

    @command(role="user")
    async def _command_usage_report(self, params: UsageFilterParams, call: Call) -> UsageReport:
        """Give your tokens and cost by user, model, agent and purpose. An operator gets everyone's."""
        starts_ms = params.starts_ms()
        chosen = await self._selection(params, call.user, starts_ms.start)
        caps = await self._standings(call.user, chosen.owner)

        def read(tx: Transaction) -> UsageReport:
            def shares(dimension: Dimension) -> list[UsageShare]:
                costliest = [*spent_by(tx, dimension, chosen).items()][:MAX_SHARES]
                return [UsageShare(name=name, **dict(each)) for name, each in costliest]

            periods = zip(starts_ms, spent_over_time(tx, chosen, starts_ms), strict=True)
            return UsageReport(
                total=spent(tx, chosen),
                periods=[UsageInPeriod(start=timestamp(ms), **dict(each)) for ms, (_, each) in periods],
                by_user=shares("owner"),
                by_model=shares("model"),
                by_agent=shares("agent"),
                by_purpose=shares("purpose"),
                caps=caps,
            )

        return await self.store.read(read)

    @command(role="user")
    async def _command_usage_export(self, params: UsageExportParams, call: Call) -> UsageRows:
        """Give the same as CSV: a row for each quarter of an hour, task, purpose, model and agent."""
        chosen = await self._selection(params, call.user, params.starts_ms().start)
        try:
            after = TypeAdapter(_Key).validate_json(params.cursor) if params.cursor else None
        except ValidationError:
            raise InvalidRequest("cursor: give the next_cursor of the page before.") from None

        def read(tx: Transaction) -> UsageRows:
            rows = entries(tx, chosen, after, PAGE_ROWS)
            cursor = json.dumps([rows[-1][column] for column in KEY]) if len(rows) == PAGE_ROWS else None
            return UsageRows(text=as_csv(rows, headings=after is None), next_cursor=cursor)

        return await self.store.read(read)

    async def _standings(self, caller: User, only: str | None) -> list[CapStanding]:
        today = await self.store.read(lambda tx: spent_by(tx, "owner", Selection(midnight_ms(), only)))
        holders = await self.gateway.tokens.holders() if caller.is_operator else [caller]
        users = {name: User(name) for name in [*today][:MAX_SHARES]} | {each.name: each for each in holders}
        capped = self.config.section(LimitSettings).daily_spend_usd is not None
        standings = [
            CapStanding(
                user=name,
                spent_today_usd=today.get(name, Spent()).usage.cost_usd or 0.0,
                cap_usd=(cap_usd := self.meter.cap_usd(user)),
                exempt=capped and cap_usd is None,
            )
            for name, user in users.items()
            if only in (None, name)
        ]
        return sorted(standings, key=lambda each: (-each.spent_today_usd, each.user))

    async def _selection(self, params: UsageFilterParams, caller: User, since_ms: int) -> Selection:
        if not caller.is_operator and params.user not in (None, caller.name):
            raise Forbidden("Only an operator may see what another user has spent.")
        own = None if caller.is_operator else caller.name
        if (
            params.task_id
            and not (await self.meter.spent(Selection(owner=own, task_id=params.task_id))).requests
        ):
            raise NotFound("No request to a model is on record for this task.")
        owner = own or params.user
        return Selection(since_ms, owner, params.purpose, params.model, params.agent, params.task_id)
