"""What answers `POST /hooks/<id>`."""

import re
from contextlib import suppress
from dataclasses import dataclass

from agentevolver.capability import NotFound
from agentevolver.config import Config
from agentevolver.http_api import HttpRequest, HttpRoutes, route
from agentevolver.settings import Sealer

from .secrets import opened
from .server import Schedules
from .signatures import verify
from .types import ScheduleSettings


@dataclass
class Hooks(HttpRoutes):
    schedules: Schedules
    config: Config
    sealer: Sealer

    @property
    def max_body_bytes(self) -> int:
        return self.config.section(ScheduleSettings).max_body_bytes

    @route("POST", "/{hook_id}", role="anyone", status=202)
    async def receive(self, request: HttpRequest) -> dict[str, object]:
        hook_id, schedule = request.path["hook_id"], None
        with suppress(NotFound):
            schedule = await self.schedules.get(hook_id) if re.fullmatch(r"\w{1,64}", hook_id) else None
        if schedule is None or not schedule.definition.webhook:
            raise NotFound("There is no such webhook.")
        key = verify(opened(self.sealer, schedule.secret), request.headers, request.body)
        run_id, repeated = await self.schedules.trigger(schedule, "webhook", request.body, key)
        return {"run_id": run_id, "repeated": repeated}
