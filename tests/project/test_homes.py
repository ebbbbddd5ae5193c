"""A home written by any release opens whole, in another folder, and can be worked in."""

import asyncio
import json
import re
import signal
import sqlite3
import sys
from contextlib import closing
from importlib.metadata import version

import pytest

from agentevolver.channel import Channels
from agentevolver.embedded.conversations import session_of, user_of
from agentevolver.model import Call, Turn
from agentevolver.session.leftovers import Leftovers
from agentevolver.store import DATABASE_FILE
from tests.extension.support import Evolved, next_event, results
from tests.schedule.support import Scheduled, receiving
from tests.support.gateway import clean_environment, run_task, serving

from .home import HOMES, ask, restore
from .home_automated import SHOPPER, post_hooks
from .home_in_use import LONG_REQUEST, calling, serving_with_services

RELEASES = sorted(path.name for path in HOMES.glob("*"))
FIRST = "0.1.0"
each_release = pytest.mark.parametrize("release", RELEASES)
KILLED_WHILE_MIGRATING = """
import os, signal, sys
from agentevolver.cli import main
from agentevolver.store import schema

def half_of_them(whole=schema.migrations()):
    yield from whole[: len(whole) // 2]
    if sys._getframe(1).f_code is schema.migrate.__code__:
        os.kill(os.getpid(), signal.SIGKILL)
    yield from whole[len(whole) // 2 :]

schema.migrations = half_of_them
main()
"""


def as_far_as(now, then):
    """Return today's answer without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list):
        return [*map(as_far_as, now, then), *now[len(then) :]]
    return now


def test_this_release_has_a_kept_home():
    assert (HOMES / version("agentevolver")).is_dir(), "Run: make release-records"


@pytest.mark.parametrize("release", [each for each in RELEASES if each != FIRST])
def test_a_home_in_use_has_a_row_in_every_table_and_an_event_of_every_type(release):
    kept = HOMES / release / "in-use"
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript((kept / "database.sql").read_text(encoding="utf-8"))
        # The search index cannot be listed. It is made from `passages`.
        named = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'passage_index%'"
        tables = [name for (name,) in database.execute(named)]
        empty = {name for name in tables if not database.execute(f"SELECT 1 FROM {name}").fetchone()}
        stored = {name for (name,) in database.execute("SELECT type FROM events")}
    dump = (kept / "postgres.sql").read_text(encoding="utf-8")
    made, filled = (
        set(re.findall(rf"(?m)^{verb} public\.(\w+)", dump)) for verb in ("CREATE TABLE", "INSERT INTO")
    )
    answers = [each["answer"] for each in json.loads((kept / "answers.json").read_text(encoding="utf-8"))]
    # No row stands for an expired event, which is only ever read.
    read = {event["type"] for answer in answers for event in answer.get("events", ())}

    assert empty == {"commits"}, "Only PostgreSQL notes its commits."
    assert made == filled and "events" in made
    absent = set((kept / "event_types.txt").read_text(encoding="utf-8").split()) - stored - read
    assert absent == {"demo.stepped"}, "Only a tour has steps, and its home is thrown away."


@each_release
async def test_a_kept_home_gives_the_answers_that_its_own_release_gave(release, tmp_path):
    home = tmp_path / "home"
    questions = restore(HOMES / release, home)

    async with serving(home) as served:
        for question in questions:
            answer = as_far_as(await ask(served, question, home), question["answer"])

            assert answer == question["answer"], f"{question['method']} {question['params']} has changed"


@each_release
@pytest.mark.slow
async def test_work_goes_on_in_a_kept_home(release, tmp_path):
    questions = restore(HOMES / release, tmp_path / "home")
    theirs = next(each for each in questions if each["method"] == "workspace.read")
    calls = [
        Call("double", {"x": 4}),
        Call("counter_add", {"amount": 5}),
        Call("skill", {"name": "shouting"}),
        Call("delegate", {"agent": "crier", "request": "Shout five"}),
    ]
    tool = {"kind": "tool", "name": "double"}

    async with serving(tmp_path / "home") as served:
        call = served.client.call
        served.model.play([Turn(calls=calls), "FIVE", "Done."])
        await run_task(await served.connect(theirs["token"]), theirs["params"]["session_id"], "And back?")
        first, delegated, last = served.model.prompts[:3]

        assert "It costs 42 francs." in [message.text for message in first.messages]
        assert "Prefers the train." in first.raw.decode() and "Answer in capitals." in delegated.system
        assert [result.success for result in last.results] == [True] * 4, last.results

        (waiting,) = (await call("extension.inbox"))["entries"]
        source = await call("extension.source", **tool, digest=waiting["digest"])
        cases = [{"arguments": {"x": x}, "expect": x * 2} for x in (7, 8, 9)]
        again = await call("extension.propose", **tool, files=source["files"], cases=cases)

        assert again["digest"] == waiting["digest"], "The same source has a new name."
        unpassed = {
            check["name"]: check["status"] for check in again["checks"] if check["status"] != "passed"
        }
        assert unpassed == {"dependents": "skipped", "second_opinions": "skipped"}, again["checks"]
        await call("extension.promote", **tool, digest=again["digest"])
        assert (await call("extension.rollback", **tool))["live_version"] == 1

        await call("config.rollback", version=(await call("config.history"))["snapshots"][1]["version"])
        assert (await call("config.get", key="tasks.max_queued"))["value"] == 7


async def test_old_calls_without_a_session_outlast_the_upgrade_unless_a_limit_is_set(tmp_path):
    restore(HOMES / FIRST, home := tmp_path / "home")
    with closing(sqlite3.connect(home / DATABASE_FILE)) as database, database:
        database.execute("UPDATE streams SET last_seq = last_seq + 1 WHERE id = 'runtime'")
        database.execute(
            "INSERT INTO events SELECT id, last_seq, type, NULL, NULL, 0, size_bytes, truncated, payload "
            "FROM streams, events WHERE id = 'runtime' AND type = 'tool.completed' LIMIT 1"
        )

    async with serving(home) as served:

        async def calls_left():
            await served.runtime.store.execute("UPDATE events SET time_ms = 0 WHERE stream = 'runtime'")
            await served.runtime.require(Leftovers).reclaim()
            page = await served.client.call("session.events", session_id=None)
            return [event["type"] for event in page["events"] if event["type"].startswith("tool.")]

        await served.client.call("tool.call", name="think", arguments={"thought": "After the upgrade."})
        assert await calls_left() == ["tool.completed"]
        await served.client.call("config.set", key="workspaces.keep_calls_days", value=7)
        assert await calls_left() == []


def finishing(prompt):
    """A model that makes a call for the task that never began, and has nothing to add to the others."""
    if prompt.text.startswith("Then write") and not prompt.step:
        return calling("write_file", path="b.txt", content="B")
    return f"Finished, after {prompt.messages[0].text}"


async def events_of_tasks(client, session_id, count):
    events = []
    async with client.subscribe(session_id) as stream:
        async for event in stream:
            assert event.type not in ("task.failed", "task.cancelled"), event
            events.append(event)
            if sum(each.type == "task.completed" for each in events) == count:
                break
    return events


@each_release
@pytest.mark.slow
async def test_a_home_in_use_outlasts_a_killed_migration_and_finishes_its_work(
    release, tmp_path, either_database
):
    home = tmp_path / "home"
    questions = restore(HOMES / release / "in-use", home)
    killed = await asyncio.create_subprocess_exec(
        sys.executable, "-c", KILLED_WHILE_MIGRATING, "serve", "--port", "0", env=clean_environment(home)
    )
    assert await killed.wait() == -signal.SIGKILL

    async with serving_with_services(home, finishing) as (served, telegram), Channels(served.gateway):
        client = served.client
        for question in questions:
            answer = as_far_as(await ask(served, question, home), question["answer"])
            assert answer == question["answer"], f"{question['method']} {question['params']} has changed"
        ids = {each["name"]: each["session_id"] for each in (await client.call("session.list"))["sessions"]}

        sent = [await telegram.next() for _ in range(1 if release == FIRST else 3)]
        assert "My name is on the list." in next(each.text for each in sent if each.to == telegram.ana)

        (payment,) = results(await events_of_tasks(client, ids["Running"], 1))
        ledger = await client.call("workspace.read", session_id=ids["Running"], path="ledger.txt")
        assert "outcome unknown" in payment["message"].lower() and ledger["text"] == "paid\n"

        async with client.subscribe(ids["Asking"]) as stream:
            await next_event(stream, "approval.requested")
            waiting = await next_event(stream, "approval.requested")
        await client.call("approval.respond", approval_id=waiting["approval_id"], decision="allow_once")
        done = results(await events_of_tasks(client, ids["Asking"], 2))
        assert [(each["name"], each["success"]) for each in done] == [
            ("write_file", True),
            ("desk__write", True),
            ("write_file", True),
        ]

        for name in ("double", "remote", "saved", "drafted"):
            assert (await Evolved(client, name).call(ids["Tools"], x=21))["data"] == 42
        for name, earlier in (("Talk", "The minutes were reviewed."), ("Very long", LONG_REQUEST)):
            *_, ending = await run_task(client, ids[name], "And now?")
            assert ending.type == "task.completed" and earlier in served.model.prompts[-1].messages[0].text
        found = await client.call("session.search", query="mondays")
        assert [each["session"]["session_id"] for each in found["matches"]] == [ids["Facts"]]

        if release != FIRST:
            assert sum(each.to == telegram.ben and "Finished" in each.text for each in sent) == 2
            await check_schedules(served)
            await check_what_was_automated(served, ids)


async def check_schedules(served):
    """Both runs have ended, and the sealed secrets still check a webhook and sign a delivery."""
    saved = (await served.client.call("schedule.list"))["schedules"]
    schedules = {each["name"]: Scheduled(served.client, each) for each in saved}

    runs = await schedules["Hooked"].settled()
    assert [(run["status"], "second" in run["result"]) for run in runs] == [
        ("completed", False),
        ("completed", True),
    ]
    assert (await post_hooks(served, schedules["Hooked"].id, "first"))[0]["repeated"]
    async with receiving() as receiver:
        await schedules["Signed"].ask("update", delivery={"url": receiver.url})
        await schedules["Signed"].ask("run")
        assert (await receiver.next())["name"] == "Signed"


async def check_what_was_automated(served, ids):
    client = served.client
    totals = await Evolved(client, "region_totals").call(ids["April"], path="april.csv", out="again.txt")
    assert totals["data"] == 1

    await client.call("task.undo", session_id=ids["Undone"], redo=True)
    assert (await client.call("workspace.read", session_id=ids["Undone"], path="plan.txt"))[
        "text"
    ] == "after\n"
    found = await client.call("session.search", query="change the plan")
    assert [each["session"]["session_id"] for each in found["matches"]] == [ids["Undone"]]

    session = await session_of(
        served.runtime, user_of(SHOPPER["tenant"], SHOPPER["user"]), SHOPPER["conversation"]
    )
    assert "It has shipped." in json.dumps(await client.call("session.events", session_id=session.id))
    assert await served.runtime.store.all("SELECT 1 FROM reservations") == []
