"""A call that is under way when its worker loses the task, staged in one process on PostgreSQL."""

import asyncio

import pytest

from agentevolver.kinds.default.tool.calling import EvolvedTool
from agentevolver.tool.handle import TrustedTool
from tests.extension.support import Evolved, double, proposing
from tests.session.support import calling, new_session
from tests.support.gateway import run_task, serving

pytestmark = pytest.mark.cluster


@pytest.fixture
async def served(tmp_path):
    async with serving(tmp_path / "home", examiner="off") as served:
        yield served


async def contents(store):
    def read(tx):
        tables = tx.all("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        names = {row["tablename"] for row in tables} - {"commits"}
        return {name: sorted(map(repr, tx.all(f"SELECT * FROM {name}"))) for name in names}

    return await store.read(read)


async def changed_by_a_late_call(served, monkeypatch, handle, turn):
    """Take the task away once its call has begun, and name the tables that the call goes on to change."""
    runtime, invoke, seen = served.runtime, handle.invoke, []

    async def overtaken(tool, arguments, ctx):
        monkeypatch.undo()
        with runtime.store.guarded(None):
            await runtime.store.write(lambda tx: runtime.log.claim(tx, ctx.session_id))
        seen.append(await contents(runtime.store))
        try:
            return await invoke(tool, arguments, ctx)
        finally:
            seen.append(await contents(runtime.store))

    monkeypatch.setattr(handle, "invoke", overtaken)
    served.model.play([turn, "Done."])
    events = await run_task(served.client, await new_session(served.client))

    assert [event.type for event in events].count("task.resumed") == 1
    assert events[-1].type == "task.completed"
    before, after = seen
    return {name for name in before if before[name] != after[name]}


async def test_a_call_that_outlasts_its_workers_hold_changes_nothing_but_is_counted(served, monkeypatch):
    for turn in (calling("remember", fact="Lives in Oslo"), proposing(double())):
        assert await changed_by_a_late_call(served, monkeypatch, TrustedTool, turn) == set()

    await (tool := Evolved(served.client)).ship(double("return x * 2 if x else 1 // x"))
    changed = await changed_by_a_late_call(served, monkeypatch, EvolvedTool, calling(tool.name, x=0))

    assert "component_usage" in changed
    assert "events" not in changed  # Its crash flags nothing and rolls nothing back.


async def test_what_a_finished_task_left_running_may_write_after_the_next_one_is_taken(served, monkeypatch):
    invoke, later, left = TrustedTool.invoke, asyncio.Event(), []

    async def leave_for_later(*call):
        async def finish():
            await later.wait()
            return await invoke(*call)

        left.append(asyncio.create_task(finish()))
        raise ValueError("Not yet.")

    monkeypatch.setattr(TrustedTool, "invoke", leave_for_later)
    served.model.play([calling("remember", fact="Lives in Oslo"), "Done.", "Done again."])
    session_id = await new_session(served.client)
    for _ in range(2):
        await run_task(served.client, session_id)
    later.set()

    assert (await left[0]).message == "Remembered."
