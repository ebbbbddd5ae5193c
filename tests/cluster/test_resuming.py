"""Moments that are too brief to hit with a signal, staged in one process."""

import asyncio
from functools import partial

import pytest

from agentevolver.approval import Approvals
from agentevolver.session import TaskWorker
from agentevolver.store import Disconnected
from tests.session.support import calling, ending, new_session, payloads, stalled, stored, submit, until


@pytest.mark.cluster
async def test_an_attempt_that_was_overtaken_before_its_claim_cannot_take_the_task_back(served):
    from agentevolver.cluster.activities import take_turn

    served.model.play([first := stalled(), reply := stalled("By the later attempt.")])
    session_id = await new_session(served.client)
    task_id = await submit(served.client, session_id)
    await until(served.client, session_id, "message.delta")

    def attempt(task_id, turn):
        return served.runtime.require(TaskWorker).run_next(session_id, partial(take_turn, task_id, turn))

    later = asyncio.create_task(attempt(task_id, 2))
    await until(served.client, session_id, "message.delta", count=2)

    assert not await attempt(task_id, 1)
    assert not await attempt("another task", 3)
    first.pause.set()
    reply.pause.set()
    assert await later
    assert (await ending(served.client, session_id)).payload["text"] == reply.text


@pytest.mark.slow
async def test_a_task_that_loses_the_database_in_a_call_is_resumed_and_the_model_hears_nothing_of_it(
    served, monkeypatch
):
    async def lose_the_database(*_):
        monkeypatch.undo()
        raise Disconnected("PostgreSQL cannot be reached.")

    monkeypatch.setattr(served.runtime.require(Approvals), "authorize", lose_the_database)
    served.model.play([calling("write_file", path="a.txt", content="a"), "Done."])
    session_id = await new_session(served.client)
    await submit(served.client, session_id)

    assert (await ending(served.client, session_id)).type == "task.completed"
    events = await stored(served.client, session_id)
    assert len(payloads(events, "task.resumed")) == 1
    assert [result["success"] for result in payloads(events, "tool.completed")] == [True]
