"""Creating, listing, searching and exporting sessions."""

import json

import pytest

from agentevolver.capability import Forbidden, InvalidRequest, NotFound, User
from agentevolver.model import Turn
from agentevolver.session import Sessions
from tests.support.gateway import run_task, serving

from .support import calling, new_session, pages, payloads, stalled, stored, submit, until


async def found(client, query):
    return (await client.call("session.search", query=query))["matches"]


async def test_a_session_reports_its_state_as_a_task_runs_waits_and_ends(served):
    client, thinking = served.client, stalled()
    served.model.play([calling("ask_user", question="Which?"), thinking])
    session_id = await new_session(client, source="telegram")
    await client.call("session.mode.set", session_id=session_id, mode="ask")
    task_id = await submit(client, session_id, "  Tidy\nthe reports  ")

    asked = await until(client, session_id, "approval.requested")
    waiting = await client.call("session.get", session_id=session_id)
    await client.call("approval.respond", approval_id=asked.payload["approval_id"], decision="allow_once")
    await until(client, session_id, "message.started", count=2)
    running = await client.call("session.get", session_id=session_id)
    thinking.pause.set()
    done = await until(client, session_id, "task.completed")
    (idle,) = (await client.call("session.list"))["sessions"]

    assert [each["status"] for each in (waiting, running, idle)] == ["waiting", "running", "idle"]
    assert [each["task_id"] for each in (waiting, running, idle)] == [task_id, task_id, None]
    assert [each["usage"]["input_tokens"] for each in (waiting, running, idle)] == [100, 100, 200]
    assert (idle["name"], idle["mode"], idle["source"]) == ("Tidy the reports", "ask", "telegram")
    assert idle["last_seq"] == done.seq_no


@pytest.mark.usefixtures("either_database")
async def test_pages_list_every_session_once_and_can_keep_to_one_source(served):
    made = [await new_session(served.client, source="slack" if index % 2 else "") for index in range(7)]

    listed = [
        each async for page in pages(served.client, "session.list", limit=3) for each in page["sessions"]
    ]
    from_slack = (await served.client.call("session.list", source="slack"))["sessions"]

    assert sorted(each["session_id"] for each in listed) == sorted(made)
    assert [each["updated_at"] for each in listed] == sorted((s["updated_at"] for s in listed), reverse=True)
    assert {each["session_id"] for each in from_slack} == set(made[1::2])


@pytest.mark.parametrize("role", ["operator", "user"])
async def test_listing_takes_no_more_work_with_ten_times_the_sessions(served, monkeypatch, role):
    client = await served.connect_as("analyst", role)
    owner = User("analyst", role)
    store, steps = served.runtime.store, []
    read = store.read

    def counted(work):
        def run(tx):
            tx._connection.set_progress_handler(lambda: steps.append(1), 10)
            try:
                return work(tx)
            finally:
                tx._connection.set_progress_handler(None, 0)

        return read(run)

    async def work_to_list(more):
        for _ in range(more):
            await served.runtime.require(Sessions).create(owner)
        steps.clear()
        assert len((await client.call("session.list", limit=10))["sessions"]) == 10
        return len(steps)

    monkeypatch.setattr(store, "read", counted)
    with_20, with_200 = await work_to_list(20), await work_to_list(180)

    assert 0 < with_200 < 1.3 * with_20


async def test_a_name_that_was_cut_from_a_long_request_says_so(served):
    served.model.play(["Done.", "Done."])
    names = []
    for request in (
        "Total  march.csv\nby region.",
        "Total march.csv by region with a script, into march-totals.txt.",
    ):
        session_id = await new_session(served.client)
        await run_task(served.client, session_id, request)
        names.append((await served.client.call("session.get", session_id=session_id))["name"])

    assert names == [
        "Total march.csv by region.",
        "Total march.csv by region with a script, into march-totals.…",
    ]


async def test_a_rename_is_an_event_and_replaces_the_old_name_in_searches(served):
    session_id = await new_session(served.client, name="Draft")

    renamed = await served.client.call("session.rename", session_id=session_id, name="Budget")

    assert renamed["name"] == "Budget"
    assert payloads(await stored(served.client, session_id), "session.renamed") == [{"name": "Budget"}]
    assert renamed == await served.client.call("session.get", session_id=session_id)
    with pytest.raises(NotFound):
        await served.client.call("session.rename", session_id="runtime", name="Not a session")
    assert [each["excerpt"] for each in await found(served.client, "budget")] == ["Budget"]
    assert await found(served.client, "draft") == []


@pytest.mark.usefixtures("either_database")
async def test_a_search_reads_requests_and_answers_as_text_in_any_case(served):
    client = served.client
    served.model.play(["filler " * 100 + 'The ÉCLAIR costs "100%" more.\nSee a_b.', "Nothing here: 100 axb."])
    first, second = await new_session(client, name="One"), await new_session(client, name="Two")
    answer = (await run_task(client, first, "Größe of the 报告?"))[-1]
    await run_task(client, second, "Another matter")

    for query in ("éclair", "e\u0301clair", '"100%"', "100%", "a_b", "MORE costs", "GRÖSSE", "报告"):
        assert [each["session"]["session_id"] for each in await found(client, query)] == [first], query
    for query in ("content", "usage", "éclair matter", "' OR 1=1 --", "\0x\\"):
        assert await found(client, query) == [], query
    (match,) = await found(client, "éclair")
    assert match["seq_no"] == answer.seq_no
    assert match["excerpt"].startswith("…") and 'ÉCLAIR costs "100%" more. See' in match["excerpt"]
    with pytest.raises(InvalidRequest, match="words"):
        await found(client, "  ")


async def test_an_export_has_every_event_whole_however_large(served):
    client, text = served.client, 'é\u2028"🙂\n' * 60_000
    served.model.play([Turn(text)])
    session_id = await new_session(client)
    done = (await run_task(client, session_id))[-1]

    pieces = [piece["text"] async for piece in pages(client, "session.export", session_id=session_id)]
    events = [json.loads(line) for line in "".join(pieces).removesuffix("\n").split("\n")]

    assert done.truncated and len(pieces) > 3
    assert [event["seq_no"] for event in events] == list(range(1, done.seq_no + 1))
    assert events[-1]["payload"]["text"] == text
    assert not any(event.get("truncated") for event in events)
    with pytest.raises(InvalidRequest, match="cursor"):
        await client.call("session.export", session_id=session_id, cursor="5:9:0")


@pytest.mark.usefixtures("either_database")
async def test_another_users_sessions_and_tasks_do_not_exist(served):
    analyst, reviewer = await served.connect_as("analyst"), await served.connect_as("reviewer")
    served.model.play(["Done."])
    session_id = await new_session(analyst, name="Private")
    task_id = (await run_task(analyst, session_id))[-1].task_id
    session, file = {"session_id": session_id}, {"session_id": session_id, "path": "a"}
    attempts = {f"session.{verb}": session for verb in ("get", "fork", "export", "delete")} | {
        "session.rename": session | {"name": "Mine"},
        "task.submit": session | {"content": "Go."},
        "task.list": session,
        "task.get": {"task_id": task_id},
        "task.cancel": {"task_id": task_id},
        "workspace.tree": session,
        "workspace.read": file,
        "workspace.download": file,
        "workspace.upload": file | {"data": ""},
    }

    for method, params in attempts.items():
        with pytest.raises(NotFound, match="no such"):
            await reviewer.call(method, params)
    assert (await reviewer.call("session.list"))["sessions"] == []
    assert (await reviewer.call("task.list"))["tasks"] == []
    assert (await reviewer.call("task.usage"))["total"]["input_tokens"] == 0
    assert await found(reviewer, "private") == []
    assert len(await found(analyst, "private")) == len(await found(served.client, "private")) == 1


async def test_users_reach_an_operators_folder_only_by_a_name_that_is_offered_to_them(tmp_path):
    (reports := tmp_path / "reports").mkdir()
    named = {
        "reports": {"path": str(reports), "description": "Monthly reports"},
        "payroll": {"path": str(tmp_path), "users": ["reviewer"]},
    }
    async with serving(tmp_path / "home", workspaces={"named": named}) as served:
        analyst = await served.connect_as("analyst")

        offered = (await analyst.call("workspace.list"))["workspaces"]
        session = await analyst.call("session.create", workspace_name="reports")

        assert offered == [{"name": "reports", "description": "Monthly reports"}]
        assert (session["workspace"], session["owns_workspace"]) == (str(reports), False)
        assert len((await served.client.call("workspace.list"))["workspaces"]) == 2
        with pytest.raises(NotFound, match="payroll"):
            await analyst.call("session.create", workspace_name="payroll")
        with pytest.raises(Forbidden):
            await analyst.call("session.create", workspace=str(reports))


async def test_withdrawing_an_offer_shuts_the_folder_to_sessions_that_are_already_there(served, tmp_path):
    (tmp_path / "payroll").mkdir()
    (tmp_path / "payroll/march.csv").write_text("salaries")
    analyst = await served.connect_as("analyst")

    def offer_to(name):
        table = f'[workspaces.named.payroll]\npath = "{tmp_path}/payroll"\nusers = ["{name}"]\n'
        served.runtime.config.write(table)

    offer_to("analyst")
    session = {"session_id": (await analyst.call("session.create", workspace_name="payroll"))["session_id"]}
    fork = {"session_id": (await analyst.call("session.fork", **session))["session_id"]}
    offer_to("reviewer")

    for each in (session, fork):
        for method, params in [
            ("workspace.read", {"path": "march.csv"}),
            ("tool.call", {"name": "read_file", "arguments": {"path": "march.csv"}}),
            ("task.submit", {"content": "Read it."}),
        ]:
            with pytest.raises(Forbidden, match="no longer offered"):
                await analyst.call(method, **each, **params)
    assert (await analyst.call("session.events", **session))["events"]
    assert (await served.client.call("workspace.read", **session, path="march.csv"))["text"] == "salaries"
    offer_to("analyst")
    assert (await analyst.call("workspace.read", **session, path="march.csv"))["text"] == "salaries"


async def test_a_missing_folder_or_the_runtimes_own_state_cannot_be_a_workspace(served, tmp_path):
    home = served.runtime.config.home
    (tmp_path / "link").symlink_to(home / "data")

    for folder in (tmp_path / "missing", "~nobody-at-all/x", "x" * 4000):
        with pytest.raises(InvalidRequest, match="not an existing folder"):
            await new_session(served.client, workspace=str(folder))
    for name in ("components/double", "packages"):
        (home / name).mkdir(parents=True, exist_ok=True)
    for folder in (home, home / "data", tmp_path / "link", home / "components/double", home / "packages"):
        with pytest.raises(InvalidRequest, match="own state"):
            await new_session(served.client, workspace=str(folder))
