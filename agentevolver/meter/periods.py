"""The stretches of time that spending is summed over."""

from typing import Literal

from pydantic import Field

from agentevolver.protocol import Params
from agentevolver.store import now_ms

PERIOD_MS = 15 * 60 * 1000
"""The shortest. Midnight falls on a quarter of an hour in every time zone."""
DAY_MS = 86_400_000
_INTERVALS_MS = {"hour": 3_600_000, "day": DAY_MS}


def midnight_ms() -> int:
    """Return when the present UTC day began."""
    return now_ms() // DAY_MS * DAY_MS


class PeriodParams(Params):
    interval: Literal["hour", "day"] = "day"
    count: int = Field(30, ge=1, le=1000)
    """How many periods, the present one included."""
    utc_offset_minutes: int = Field(0, ge=-14 * 60, le=14 * 60, multiple_of=15)
    """Where days begin. East of Greenwich is positive."""

    def starts_ms(self) -> range:
        """Return when each period begins."""
        step, offset = _INTERVALS_MS[self.interval], self.utc_offset_minutes * 60_000
        present = (now_ms() + offset) // step * step - offset
        return range(present - (self.count - 1) * step, present + step, step)
