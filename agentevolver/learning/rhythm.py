"""Whether some work comes at regular times. No I/O."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise
from statistics import median_low

MAX_DAYS = 9
MIN_FITTING = 0.75
LAPSE = 3
"""Work that has missed this many of its times has stopped."""


def cron_for(times: Sequence[datetime], now: datetime) -> str | None:
    """Return the daily, weekly or monthly `cron` that these local times keep to, if they do."""
    firsts = {time.date(): time for time in sorted(times, reverse=True)}
    days = sorted(firsts)[-MAX_DAYS:]
    if len(days) < 3:
        return None
    gaps, silence = [(later - day).days for day, later in pairwise(days)], (now.date() - days[-1]).days
    at = f"0 {median_low(firsts[day].hour for day in days)}"

    def keeps_to(fitting: int, period: int) -> bool:
        return fitting >= MIN_FITTING * len(gaps) and silence <= LAPSE * period

    if all(day.weekday() < 5 for day in days):
        if keeps_to(sum(later == _next_weekday(day) for day, later in pairwise(days)), 2):
            return f"{at} * * MON-FRI"
    elif keeps_to(gaps.count(1), 1):
        return f"{at} * * *"
    if keeps_to(sum(6 <= gap <= 8 for gap in gaps), 7):
        ((weekday, _),) = Counter(day.weekday() for day in reversed(days)).most_common(1)
        return f"{at} * * {('MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT', 'SUN')[weekday]}"
    if keeps_to(sum(26 <= gap <= 35 for gap in gaps), 31):
        of_month = median_low(day.day for day in days)
        return f"{at} {of_month if of_month <= 28 else 'L'} * *"
    return None


def _next_weekday(day: date) -> date:
    return day + timedelta(days=3 if day.weekday() == 4 else 1)
