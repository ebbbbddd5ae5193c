"""Finding earlier work: a person's search and an agent's, on the index of either database."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from agentevolver.model import Call, Turn
from agentevolver.session import Deletions, Sessions, hide_tasks, passages
from agentevolver.store import DATABASE_FILE, back_up
from tests.support.gateway import WAIT_S, run_task, serving

from .support import calling, new_session
from .test_deleting import files_holding
from .test_sessions import found

SCRIPT = "import csv\nprint('reconciled', 40 + 2)\n"


async def chore(served, client, request, answer="Done.", script=SCRIPT):
    served.model.play([calling("write_file", path="tally.py", content=script), answer])
    session_id = await new_session(client)
    return session_id, await run_task(client, session_id, request)


async def searched(client, query, session_id=None):
    arguments = {"query": query}
    return await client.call("tool.call", name="search_sessions", arguments=arguments, session_id=session_id)


async def task_ids(client, query, session_id=None):
    return [each["task_id"] for each in (await searched(client, query, session_id))["data"]]


@pytest.mark.slow
@pytest.mark.usefixtures("either_database")
async def test_an_agent_finds_its_own_users_requests_answers_and_scripts(served, monkeypatch):
    analyst = await served.connect_as("analyst")
    padded = "Straße " * 300 + "The café in Łódź owes 42."
    session_id, events = await chore(served, analyst, "Tally the March invoices", padded)
    _, other = await chore(served, analyst, "Plan a walk in March", script="print('walk')")
    _, operators = await chore(served, served.client, "Tally the operator's invoices")
    task_id = events[0].task_id

    served.model.play([calling("search_sessions", query="how did we tally invoices in march?"), "Found."])
    asked = await run_task(analyst, await new_session(analyst), "Tally the invoices in March again")

    (result,) = [each.payload for each in asked if each.type == "tool.completed"]
    assert [each["task_id"] for each in result["data"]] == [task_id, other[0].task_id]
    assert SCRIPT in result["message"] and "operator's" not in result["message"]
    assert await task_ids(served.client, "invoices") == [operators[0].task_id]
    assert padded in (await searched(analyst, task_id))["message"]
    assert not (await searched(served.client, task_id))["success"]

    wrote = next(each.seq_no for each in events if each.type == "tool.started")
    for limit in (passages.MAX_CANDIDATES, 1):  # With 1, every word is too common for the index.
        monkeypatch.setattr(passages, "MAX_CANDIDATES", limit)
        (script,), (answer,) = await found(analyst, "econcil csv"), await found(analyst, "LODZ cafe")
        assert (script["session"]["session_id"], script["seq_no"]) == (session_id, wrote)
        assert answer["seq_no"] == events[-1].seq_no and answer["excerpt"].endswith("Łódź owes 42.")
        assert await task_ids(analyst, "lodz") == [task_id]
        assert await found(analyst, "invoicesmarch") == await found(analyst, 'NEAR("a" *') == []


@pytest.mark.slow
@pytest.mark.usefixtures("either_database")
async def test_a_hidden_task_is_kept_from_one_session_with_its_sub_agents_code_and_forks(served):
    client = served.client
    origin, secret = await chore(served, client, "Tally the May invoices", "May comes to 977.")
    _, shown = await chore(served, client, "Tally the June invoices", "June comes to 12.")
    hidden, author = secret[0].task_id, await new_session(client)
    await client.call("session.fork", session_id=origin)
    await served.runtime.store.write(lambda tx: hide_tasks(tx, author, [hidden]))
    code = "from agentevolver import tools\nprint(tools.call('search_sessions', query='invoices'))"
    delegation = Call("delegate", {"agent": "default", "request": "Look."})
    served.model.play(
        [
            calling("python_run", code=code),
            Turn(calls=[delegation]),
            calling("search_sessions", query="invoices"),
            *("Looked.", "Done."),
        ]
    )

    events = await run_task(client, author, "Look around.")

    results = [each.payload for each in events if each.type == "tool.completed"]
    searches = [str(each) for each in results if each["name"] == "search_sessions"]
    assert len(searches) == 2 and all("June comes" in each and "May" not in each for each in searches)
    assert any(each.branch and each.type == "tool.completed" for each in events)
    assert hidden in await task_ids(client, "invoices")
    fork = (await client.call("session.fork", session_id=author))["session_id"]
    await client.call("session.delete", session_id=origin)
    for session_id in (author, fork):
        assert await task_ids(client, "tally 977", session_id) == [shown[0].task_id]
        assert not (await searched(client, hidden, session_id))["success"]


async def test_deleted_words_leave_the_index_and_a_backup_made_before_the_scrub(served, tmp_path):
    # The index keeps runs of three characters, and drops the start that one shares with the last.
    client, home, word = served.client, served.runtime.config.home, "𐌰𐌱𐌲"
    if served.runtime.store.shared:
        pytest.skip("PostgreSQL's files are not in the home.")
    kept, _ = await chore(served, client, "Something to keep")
    session_id, _ = await chore(served, client, word)
    session = await served.runtime.require(Sessions).get(session_id)
    await served.runtime.require(Deletions).delete(session, scrub=False)
    assert files_holding(home, word)

    (backup := tmp_path / "backup").mkdir()
    back_up(home, backup)
    await served.runtime.store.scrub()

    assert files_holding(home, word) == files_holding(backup, word) == []
    assert [each["session"]["session_id"] for each in await found(client, "keep")] == [kept]


@pytest.mark.slow
async def test_what_the_first_release_stored_is_indexed_with_its_scripts(tmp_path, monkeypatch):
    async with serving(tmp_path, environ={"AGENTEVOLVER_DATABASE_URL": ""}) as served:
        done = [await chore(served, served.client, f"Café bill {number}") for number in range(3)]
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE)) as database:
        database.executescript("""
            DROP TRIGGER passage_added; DROP TRIGGER passage_changed; DROP TRIGGER passage_deleted;
            DROP TABLE passage_index; DROP TABLE unindexed_sessions; DROP TABLE hidden_tasks;
            DROP INDEX passages_by_number;
            ALTER TABLE passages DROP COLUMN number; ALTER TABLE passages DROP COLUMN task_id;
            DELETE FROM passages WHERE folded LIKE 'tally.py%';
            UPDATE passages SET folded = REPLACE(folded, 'cafe', 'café');
            DELETE FROM module_migrations WHERE module = 'session' AND number = 4;
        """)
    monkeypatch.setattr(passages, "SESSIONS_PER_BATCH", 1)

    async with serving(tmp_path, environ={"AGENTEVOLVER_DATABASE_URL": ""}) as served:
        assert len(await found(served.client, "bill")) == 3
        async with asyncio.timeout(WAIT_S):
            while await served.runtime.store.all("SELECT 1 FROM unindexed_sessions"):
                await asyncio.sleep(0.01)
        assert len(await found(served.client, "cafe")) == 3
        assert {*await task_ids(served.client, "reconciled")} == {events[0].task_id for _, events in done}
