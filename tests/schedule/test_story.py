"""A chore from a chat message to a daily run, through a crash and its repair."""

import re
import time

import pytest

from agentevolver.model import Call, Turn
from agentevolver.sandbox import Sandbox
from tests.channel.conftest import chat, loopback_only, on, service  # noqa: F401
from tests.extension.support import Evolved, proposing
from tests.support.waiting import eventually

from .support import Scheduled, having, ms

SOURCE = '''
import csv

def sales_total(path: str):
    """Add up the day's sales in a CSV file."""
    with open(path, newline="") as file:
        return f"Total: {{sum(int({amount}) for row in csv.DictReader(file))}}"
'''


def case(text, total):
    return {"arguments": {"path": "sales.csv"}, "files": {"sales.csv": text}, "expect": f"Total: {total}"}


CASES = [case("amount\n1\n2\n", 3), case("amount\n5\n", 5), case("amount\n", 0)]


@pytest.mark.slow
@on("telegram")
async def test_a_chat_sets_up_a_daily_tool_which_breaks_and_is_repaired(chat, service, monkeypatch):  # noqa: F811
    served, model = chat.served, chat.served.model
    if served.runtime.require(Sandbox).level == "process":
        pytest.skip("No confining sandbox works here.")
    await chat.set("examiner", "off")
    tool = Evolved(served.client, "sales_total")
    await tool.ship(SOURCE.format(amount="row['amount']"), CASES)
    daily = {"name": "Sales", "cron": "0 8 * * *", "timezone": "Europe/Berlin", "repair": True}
    call = Call("schedule", daily | {"tool": "sales_total", "arguments": {"path": "sales.csv"}})
    model.play(lambda prompt: prompt.results[0].content if prompt.step else Turn(calls=[call]))

    asked = await chat.ask("Every morning at 8, total sales.csv and send me the result.")
    assert re.search(r"At 08:00 every day \(Europe/Berlin\).*first on \w+day .* at 08:00, then", asked)
    assert (await served.client.call("schedule.list"))["schedules"] == []
    assert "Scheduled as" in await chat.ask(re.search(r"/allow_\w+", asked)[0])
    (saved,) = (await served.client.call("schedule.list"))["schedules"]
    schedule, real = Scheduled(served.client, saved), time.time_ns
    sales = served.runtime.config.home / "workspaces" / saved["session_id"] / "sales.csv"

    async def next_morning(text):
        sales.write_text(text)
        ahead_ns = ms((await schedule.ask("get"))["next_at"]) * 10**6 - real()
        monkeypatch.setattr(time, "time_ns", lambda: real() + ahead_ns)
        await schedule.ask("update")  # Any change has the clock look at the time.
        return (await service.next()).text

    model.prompts.clear()
    assert await next_morning("amount\n10\n20\n") == "Sales\n\nTotal: 30"
    assert not model.prompts

    fix = SOURCE.format(amount="row.get('amount') or row['total']")
    model.play([proposing(fix, [*CASES, case("total\n7\n", 7)], "sales_total"), Turn("Fixed.")])
    told = await next_morning("total\n7\n")
    assert "Sales failed" in told and "KeyError" in told and "A repair is starting" in told
    await eventually(lambda: len(model.prompts) == 2)
    assert "sales.csv" in model.prompts[0].text and "KeyError" in model.prompts[0].text
    waiting = (await served.client.call("extension.inbox"))["entries"]
    (entry,) = (each for each in waiting if each["version"] == 2)
    assert "repair" not in await next_morning("total\n8\n")  # The fix is not live, and is not paid for twice.

    await tool.ask("promote", digest=entry["digest"])
    assert await next_morning("total\n40\n2\n") == "Sales\n\nTotal: 42"
    runs = await schedule.until(having("completed", 2))
    assert [run["status"] for run in runs] == ["completed", "failed", "failed", "completed"]
    assert [bool(run["repair_session_id"]) for run in runs] == [False, True, False, False]
    assert len(model.prompts) == 2 and (await schedule.ask("get"))["usage"]["input_tokens"] == 0
    assert [each["name"] for each in (await tool.ask("withdraw"))["affected"]] == ["Sales"]

    def delete_it(prompt):
        calls = [
            Call("list_schedules"),
            Call("change_schedule", {"schedule_id": schedule.id, "action": "delete"}),
        ]
        return Turn(calls=[calls[prompt.step]]) if prompt.step < 2 else prompt.results[0].content

    model.play(delete_it)
    asked = await chat.ask("Stop that.")
    assert schedule.id in model.prompts[-1].results[0].content and 'delete the schedule "Sales"' in asked
    assert await chat.ask(re.search(r"/allow_\w+", asked)[0]) == "It is deleted."
    assert (await served.client.call("schedule.list"))["schedules"] == [] and sales.exists()
