"""When a schedule is due, and how to say so. Times are milliseconds since the epoch."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count, islice
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from agentevolver.capability import InvalidRequest

from .types import Fields

MAX_LISTED_MISSES = 100
_YEARS = range(1971, 9000)
_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_UNITS_S = {"day": 86_400, "hour": 3600, "minute": 60}


@dataclass(frozen=True, slots=True)
class Overdue:
    """The due times that have come and have no run yet."""

    latest: list[int]
    """Oldest first. The last one is run."""
    earlier: int
    """How many came before those."""
    next_ms: int | None


def zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidRequest(f"{name[:64]!r} is not a time zone. Write one like Europe/Berlin.") from None


def local_zone() -> str:
    """Return the name of the time zone that this machine's clock follows."""
    now = datetime.now().astimezone()
    for place in (os.environ.get("TZ", "").removeprefix(":"), os.path.realpath("/etc/localtime"), "UTC"):
        with suppress(InvalidRequest):
            named = zone(place.rpartition("zoneinfo/")[2])
            if now.astimezone(named).utcoffset() == now.utcoffset():
                return named.key
    raise InvalidRequest(
        f"This machine's time zone, {now.tzname()}, has no full name. Give a timezone like Europe/Berlin."
    )


def parse_time(text: str, timezone: str) -> int:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if moment.year in _YEARS:
            return round(moment.replace(tzinfo=moment.tzinfo or zone(timezone)).timestamp() * 1000)
    raise InvalidRequest(f"{text[:64]!r} is not a time. Write one like 2030-01-31T08:00.")


def local_time(time_ms: int, timezone: str) -> datetime:
    return datetime.fromtimestamp(time_ms / 1000, zone(timezone))


def due_times(when: Fields, anchor_ms: int, after_ms: int) -> Iterator[int]:
    """Yield each due time past `after_ms`, in order."""
    if when.cron:
        for moment in _cron(when.cron, local_time(after_ms, when.timezone)):
            # In an hour that comes twice, cronsim answers with its first pass even from the second.
            if (time_ms := round(moment.timestamp() * 1000)) > after_ms:
                yield (after_ms := time_ms)
    elif when.every_s:
        step_ms = round(when.every_s * 1000)
        yield from count(anchor_ms + (max(after_ms - anchor_ms, 0) // step_ms + 1) * step_ms, step_ms)
    elif when.at and (time_ms := parse_time(when.at, when.timezone)) > after_ms:
        yield time_ms


def next_time(when: Fields, anchor_ms: int, after_ms: int) -> int | None:
    return next(due_times(when, anchor_ms, after_ms), None)


def overdue(when: Fields, anchor_ms: int, first_ms: int, now_ms: int) -> Overdue:
    """Return the due times from `first_ms`, which is one, to now."""
    passed = 0
    if when.every_s:  # Long downtime is stepped over, not counted through.
        step_ms = round(when.every_s * 1000)
        passed = max((now_ms - first_ms) // step_ms - MAX_LISTED_MISSES, 0)
        first_ms += passed * step_ms
    latest, passed = deque([first_ms], MAX_LISTED_MISSES + 1), passed + 1
    later = due_times(when, anchor_ms, first_ms)
    while (time_ms := next(later, None)) is not None and time_ms <= now_ms:
        latest.append(time_ms)
        passed += 1
    return Overdue([*latest], passed - len(latest), time_ms)


def in_words(when: Fields) -> str:
    if when.cron:
        return f"{_cron(when.cron, datetime.now()).explain()} ({when.timezone})"
    if when.every_s:
        return f"Every {_duration(when.every_s).removeprefix('1 ')}"
    if when.at:
        return f"Once, on {_date(parse_time(when.at, when.timezone), when.timezone)} ({when.timezone})"
    return "At each webhook"


def next_in_words(when: Fields, now_ms: int) -> str:
    """Word the first three times of a schedule that is yet to be made, as in "first on …, then on …"."""
    if when.every_s:
        times = [f"in {_duration(when.every_s * number)}" for number in (1, 2, 3)]
    else:
        times = [f"on {_date(each, when.timezone)}" for each in islice(due_times(when, now_ms, now_ms), 3)]
    return ", then ".join(times)


def _cron(expression: str, after: datetime) -> CronSim:
    expression = _ALIASES.get(expression.strip().lower(), expression)
    advice = "Give the minute, hour, day, month and weekday, as in `0 8 * * MON-FRI`."
    # A sixth field, for seconds, would get round the least interval and the rules for clock changes.
    if len(expression.split()) != 5:
        raise InvalidRequest(f"cron has five fields. {advice}")
    try:
        return CronSim(expression, after)
    except (CronSimError, ValueError) as error:
        raise InvalidRequest(f"cron: {error}. {advice}") from None


def _date(time_ms: int, timezone: str) -> str:
    moment = local_time(time_ms, timezone)
    return f"{moment:%A} {moment.day} {moment:%B %Y at %H:%M}"


def _duration(seconds: float) -> str:
    unit = next((unit for unit, size in _UNITS_S.items() if seconds % size == 0), "second")
    amount = seconds / _UNITS_S.get(unit, 1)
    return f"{amount:,.10g} {unit}{'s' * (amount != 1)}"
