"""Three chores, a suggestion, and a tool that is proven on the past."""

import json

import pytest

from agentevolver.capability import NotFound, NotVerified
from agentevolver.model import Call, Turn
from agentevolver.session import Sessions
from tests.extension.support import Evolved, check, results
from tests.support.gateway import run_cli

from .support import (
    FAULTY,
    MONTHS,
    RIGHT,
    SCRIPT,
    chore,
    do,
    events_until,
    proposal,
    suggestions,
    three_chores,
)

pytestmark = pytest.mark.slow


async def test_only_the_hidden_run_catches_a_faulty_first_proposal(served):
    client, model, tool = served.client, served.model, Evolved(served.client, "region_totals")
    done = [await chore(served, "january"), await chore(served, "february")]
    assert await suggestions(client) == []
    done.append(await chore(served, "march"))

    (found,) = await suggestions(client)
    assert (found["kind"], found["task_ids"]) == ("repeated_work", [each.task_id for each in done])
    assert (found["steps"], found["usage"]["input_tokens"]) == (9, 900)
    assert len(model.prompts) == 9  # Noticing asked nothing.
    *_, answer, made = await events_until(client, done[2].session_id, "suggestion.made")
    assert (answer.type, made.payload["suggestion_id"]) == ("task.completed", found["suggestion_id"])

    model.prompts.clear()
    search = Turn(calls=[Call("search_sessions", {"query": "region"})])
    model.play([search, proposal(FAULTY), proposal(RIGHT), "It is written."])
    accepted = await client.call("suggestion.accept", suggestion_id=found["suggestion_id"])
    assert await client.call("suggestion.accept", suggestion_id=found["suggestion_id"]) == accepted
    searched, first, second = results(await events_until(client, accepted["session_id"], "task.completed"))

    assert "january" in searched["message"] and "sum_february.py" in model.prompts[0].text
    workspace = (await served.runtime.require(Sessions).get(accepted["session_id"])).workspace
    seen = b"".join(
        [*(each.raw for each in model.prompts), *(each.read_bytes() for each in workspace.rglob("*.*"))]
    )
    assert not any(secret in seen for secret in (b"march", b"quokka", b"1,200", b"1200"))
    assert (first["data"]["verdict"], second["data"]["verdict"]) == ("disputed", "passed")
    faulty = (await tool.ask("review", digest=first["data"]["digest"]))["verification"]
    held_out = check(faulty, "held_out_cases")
    assert check(faulty, "own_cases")["status"] == "passed"
    assert [(each["origin"], each["status"]) for each in held_out["cases"]] == [
        ("hidden_run", "disputed"),
        *[("earlier_run", "passed")] * 2,
    ]
    assert "west 1200.0" in held_out["cases"][0]["detail"] and "examiner" not in held_out["detail"]
    with pytest.raises(NotVerified):
        await tool.ask("promote", digest=first["data"]["digest"])

    right = (await tool.ask("review", digest=second["data"]["digest"]))["verification"]
    assert (
        check(right, "held_out_cases")["detail"] == "Reproduces 3 earlier runs; 1 was hidden from its author."
    )
    assert right["evidence"] == "independent" and await tool.live() is None
    await tool.ask("promote", digest=right["digest"])
    assert await suggestions(client) == []
    assert (await suggestions(client, decided=True))[0]["components"] == ["tool/region_totals"]

    model.prompts.clear()
    for _ in range(3):
        await chore(served, "april")
    assert "region_totals was written for it" in model.prompts[0].system
    assert [each["title"] for each in await suggestions(client)] == [
        "region_totals keeps being worked around"
    ]


async def test_an_earlier_output_that_was_wrong_can_be_dismissed(served):
    client, tool = served.client, Evolved(served.client, "region_totals")
    await three_chores(served)
    (found,) = await suggestions(client)
    served.model.play(["I cannot."])
    first = await client.call("suggestion.accept", suggestion_id=found["suggestion_id"])
    await events_until(client, first["session_id"], "task.completed")
    assert len(await suggestions(client)) == 1  # Nothing came of it, so it is offered again.

    served.model.play([proposal(FAULTY), "Written."])
    accepted = await client.call("suggestion.accept", suggestion_id=found["suggestion_id"])
    (proposed,) = results(await events_until(client, accepted["session_id"], "task.completed"))
    digest = proposed["data"]["digest"]
    disputed = (await tool.evidence(digest, "held_out_cases"))["cases"][0]
    await tool.ask("cases.settle", case_id=disputed["case_id"], ruling="dismiss")
    detail = (await tool.evidence(digest, "held_out_cases"))["detail"]
    assert detail == "Reproduces 2 earlier runs; none was hidden from its author."
    assert (await tool.ask("promote", digest=digest))["live"] == digest


async def test_a_suggestion_is_its_users_own_and_follows_their_tasks(served):
    client, model, other = served.client, served.model, await served.connect_as("guest")
    first, second = await chore(served, "january"), await chore(served, "february")
    await chore(served, "march", client=other)
    assert await suggestions(client) == await suggestions(other) == []

    third = await chore(served, "march")
    (found,) = await suggestions(client)
    with pytest.raises(NotFound):
        await other.call("suggestion.accept", suggestion_id=found["suggestion_id"])
    await client.call("task.undo", task_id=second.task_id)
    assert await suggestions(client) == []
    await client.call("task.undo", task_id=second.task_id, redo=True)
    assert await suggestions(client) == [found]

    await do(served, "Total the sales by region in may.csv.", client=other)
    assert "DictReader" not in model.prompts[-1].system
    await do(served, "What is the capital of Peru?")
    assert "DictReader" not in model.prompts[-1].system
    fourth = await chore(served, "april")
    assert 'open("march.csv")' in model.prompts[-1].system

    await client.call("session.delete", session_id=first.session_id)
    (left,) = await suggestions(client)
    assert left["task_ids"] == [second.task_id, third.task_id, fourth.task_id]
    assert "january" in found["title"] and "january" not in json.dumps(left)
    for table in ("learning_tasks", "learning_signs", "learning_keys"):
        assert not await served.runtime.store.all(
            f"SELECT 1 FROM {table} WHERE task_id = ?", (first.task_id,)
        )

    cli = (served.runtime.config.home, "--url", served.url, "suggestion")
    status, listed, errors = await run_cli(*cli, "list")
    assert status == 0 and left["suggestion_id"] in listed and "9 steps" in listed, errors
    assert (await run_cli(*cli, "dismiss", left["suggestion_id"]))[0] == 0
    await chore(served, "january")
    assert await suggestions(client) == [] and "DictReader" not in model.prompts[-1].system
    model.play(["No."])
    assert "--resume s_" in (await run_cli(*cli, "accept", left["suggestion_id"]))[1]


async def test_accepting_needs_no_id_for_the_only_suggestion_and_waiting_reports_a_failure(served):
    accept = (served.runtime.config.home, "--url", served.url, "suggestion", "accept", "--wait")
    status, _, errors = await run_cli(*accept)
    assert status == 1 and "no suggestion to accept" in errors

    await three_chores(served)
    served.model.play([])
    status, _, errors = await run_cli(*accept)
    assert status == 1 and "no more turns" in errors


async def shown_to_the_author(served, name, spelled):
    """Do a chore three times on files that a command names, and return what an author is given."""
    for month in ("january", "february", "march"):
        script = SCRIPT.format(month=month).replace(f'"{month}.csv"', "__import__('sys').argv[1]")
        call = Call("shell", {"command": f"python3 - {spelled.format(month)} <<'END'\n{script}END"})
        files = {name.format(month): f"region,amount\n{MONTHS[month][1]}"}
        await do(served, "Total the sales by region.", call, files=files)
    (found,) = await suggestions(served.client)
    served.model.play(["No."])
    accepted = await served.client.call("suggestion.accept", suggestion_id=found["suggestion_id"])
    workspace = (await served.runtime.require(Sessions).get(accepted["session_id"])).workspace
    return [each.name for each in workspace.glob("run-1/before/*")]


@pytest.mark.parametrize(
    ("name", "spelled"), [("Bob's {}.csv", '"Bob\'s {}.csv"'), ("{} (1).csv", r"{}\ \(1\).csv")]
)
async def test_a_runs_input_is_found_however_its_name_was_quoted(served, name, spelled):
    assert await shown_to_the_author(served, name, spelled) == [name.format("january")]


async def test_a_runs_input_may_have_a_wide_space_in_its_name(served):
    assert await shown_to_the_author(served, "売上\u3000{}.csv", "'売上\u3000{}.csv'") == [
        "売上\u3000january.csv"
    ]
