from datetime import datetime
from itertools import islice, takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentevolver.capability import InvalidRequest
from agentevolver.schedule.times import due_times, in_words, local_time, next_time, overdue
from agentevolver.schedule.types import Fields

from .support import THINK, ms

CHANGES = [
    *(("America/New_York", day) for day in ("2027-03-14", "2027-11-07")),
    *(("Europe/Berlin", day) for day in ("2027-03-28", "2027-10-31")),
    *(("Australia/Lord_Howe", day) for day in ("2027-04-04", "2027-10-03")),
    *(("America/Havana", day) for day in ("2027-03-14", "2027-11-07")),
]


@pytest.mark.parametrize(("timezone", "day"), CHANGES)
@pytest.mark.parametrize("cron", ["30 0 * * *", "45 1 * * *", "15 2 * * *", "0 3 * * *"])
def test_a_daily_job_runs_once_on_the_night_that_the_clocks_change(timezone, day, cron):
    when, start_ms = Fields(cron=cron, timezone=timezone), ms(f"{day}T00:00Z") - 2 * 86_400_000

    times = [*islice(due_times(when, 0, start_ms), 4)]

    days = [local_time(each, timezone).date().toordinal() for each in times]
    assert days == list(range(days[0], days[0] + 4)) and datetime.fromisoformat(day).toordinal() in days
    for now_ms in range(start_ms, times[-1], 1_200_000):  # As after a restart at any moment of those nights.
        assert next_time(when, 0, now_ms) == min(each for each in times if each > now_ms)


@settings(max_examples=40)
@given(
    st.sampled_from([Fields(every_s=1), Fields(every_s=7.5), Fields(cron="* * * * *")]),
    st.integers(0, 10**12),
    st.integers(0, 9_000_000),
)
def test_downtime_accounts_for_each_due_time_once(when, anchor_ms, down_ms):
    first_ms = next_time(when, anchor_ms, anchor_ms)
    expected = [*takewhile(lambda each: each <= first_ms + down_ms, due_times(when, anchor_ms, anchor_ms))]

    found = overdue(when, anchor_ms, first_ms, first_ms + down_ms)

    assert found.latest == expected[found.earlier :] and len(found.latest) == min(len(expected), 101)
    assert found.next_ms == next_time(when, anchor_ms, expected[-1])


def test_timing_is_said_in_words():
    said = [
        in_words(Fields(**each)) for each in ({"every_s": 3600}, {"every_s": 90}, {"at": "2030-01-31T08:00"})
    ]

    assert said == ["Every hour", "Every 90 seconds", "Once, on Thursday 31 January 2030 at 08:00 (UTC)"]


async def test_a_preview_and_what_is_refused(served):
    call = served.client.call
    preview = await call(
        "schedule.preview", cron="30 2 * * *", timezone="America/New_York", after="2027-03-13T12:00", count=2
    )
    assert preview["times"] == ["2027-03-14T03:00:00-04:00", "2027-03-15T02:30:00-04:00"]

    for fields, complaint in [
        ({"cron": "61 * * * *"}, "Bad minute"),
        ({"cron": "* * * * * *"}, "five fields"),
        ({"cron": "0 0 30 2 *"}, "Bad day"),
        ({"cron": "@daily", "timezone": "../Mars"}, "not a time zone"),
        ({"at": "2001-01-01T00:00"}, "has passed"),
        ({"at": "tomorrow"}, "not a time"),
        ({"every_s": 0.5}, "every_s"),
        ({}, "exactly one"),
        ({"every_s": 5, "webhook": True}, "exactly one"),
        ({"every_s": 5, "content": "Both."}, "either"),
        ({"every_s": 5, "arguments": {}}, "lack thought"),
        ({"every_s": 5, "arguments": {"thought": "", "more": 1}}, "no argument more"),
        ({"every_s": 5, "allow_hosts": ["http://a/b"]}, "not a host"),
        ({"every_s": 5, "delivery": {"channel": "slack", "chat": "C1"}}, "No channel named"),
        ({"every_s": 5, "delivery": {"url": "results"}}, "http or https"),
        ({"every_s": 5, "evry": 1}, "evry"),
    ]:
        with pytest.raises(InvalidRequest, match=complaint):
            await call("schedule.create", name="Chore", **THINK | fields)
    assert (await call("schedule.list"))["schedules"] == []
