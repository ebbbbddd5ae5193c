"""Reading the ledger, from the protocol and the command line."""

import asyncio
import csv
from functools import partial

import pytest

from agentevolver.capability import Forbidden, InvalidRequest, User
from agentevolver.meter import Account, Charge, Meter, commands
from agentevolver.model import Usage
from tests.session.support import new_session, pages
from tests.support.gateway import run_cli, run_task, serving

from .support import MODEL, PRICED, costing, costs


async def spend(served):
    analyst = await served.connect_as("analyst")
    await served.connect_as("second", "operator")
    served.model.play([costing(0.1), costing(0.2), costing(0.25)])
    await run_task(analyst, await new_session(analyst))
    await run_task(analyst, await new_session(analyst), agent="coder")
    await run_task(served.client, await new_session(served.client), model="anthropic:unheard-of")
    return analyst


@pytest.mark.usefixtures("either_database")
async def test_a_report_is_filtered_and_exported_and_a_user_sees_only_their_own(tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "PAGE_ROWS", 2)
    async with serving(tmp_path, models=PRICED, limits={"daily_spend_usd": 5}) as served:
        operator, analyst = served.client, await spend(served)

        assert await costs(operator, "model") == {MODEL: 0.3, "anthropic:unheard-of": 0}
        assert await costs(operator, "agent", user="analyst") == {"coder": 0.2, "default": 0.1}
        assert await costs(operator, "user", agent="coder", model=MODEL) == {"analyst": 0.2}
        report = await operator.call("usage.report", count=2, agent="coder")
        assert [period["requests"] for period in report["periods"]] == [0, 1]
        assert [tuple(each.values()) for each in report["caps"]] == [
            ("analyst", pytest.approx(0.3), 5, False),
            ("operator", 0, None, True),
            ("second", 0, None, True),
        ]

        own = await analyst.call("usage.report")
        assert (own["total"]["requests"], [each["user"] for each in own["caps"]]) == (2, ["analyst"])
        assert "operator" not in (await analyst.call("usage.export"))["text"]
        for method in ("usage.report", "usage.export"):
            with pytest.raises(Forbidden):
                await analyst.call(method, user="operator")

        text = "".join([page["text"] async for page in pages(operator, "usage.export")])
        rows = [(row["user"], row["agent"], row["cost_usd"]) for row in csv.DictReader(text.splitlines())]
        assert sorted(rows) == [
            ("analyst", "coder", "0.20000000"),
            ("analyst", "default", "0.10000000"),
            ("operator", "default", ""),
        ]
        with pytest.raises(InvalidRequest, match="cursor"):
            await operator.call("usage.export", cursor="[1]")


async def test_no_name_in_the_export_is_a_formula(served):
    await served.runtime.require(Meter).charge(Charge(Account(User("=1+1"), "task"), "@a", Usage()))

    (row,) = csv.DictReader((await served.client.call("usage.export"))["text"].splitlines())

    assert (row["user"], row["model"]) == ("'=1+1", "'@a")


@pytest.mark.slow
async def test_the_command_line_prints_the_report_and_the_rows(tmp_path):
    async with serving(tmp_path, models=PRICED, limits={"daily_spend_usd": 5}) as served:
        await spend(served)
        usage = partial(run_cli, tmp_path, "--url", served.url, "usage")
        (_, table, errors), (_, rows, _) = await asyncio.gather(usage(), usage("--csv", "--agent", "coder"))

    lines = [" ".join(line.split()) for line in table.splitlines()]
    assert "agent coder 1 0 100 200 $0.20" in lines, errors
    assert "model anthropic:unheard-of 1 0 100 250 no price" in lines
    assert lines[-3:-1] == ["analyst $0.30 $5.00", "operator $0.00 exempt, as an operator"]
    assert [row["output_tokens"] for row in csv.DictReader(rows.splitlines())] == ["200"]
