"""What a worker saved, any gateway can undo."""

import signal

import pytest

from tests.session.support import ending, new_session, submit
from tests.support.waiting import eventually
from tests.undo.support import lay_out, shell, tree

pytestmark = [pytest.mark.cluster, pytest.mark.asyncio(loop_scope="package")]


async def test_a_command_that_died_with_its_worker_is_undone_from_a_gateway(cluster):
    cluster.script(shell("rm only; touch begun; sleep 600"), "Done.")
    session_id = await new_session(cluster.one)
    before = tree(folder := lay_out(cluster.workspace(session_id), {"only": "copy"}))
    task_id = await submit(cluster.one, session_id)
    await eventually((folder / "begun").exists)

    await cluster.last_to_ask().stop(signal.SIGKILL)
    await ending(cluster.one, session_id)
    undone = await cluster.two.call("task.undo", task_id=task_id, force=True)

    assert undone["restored"] == ["begun", "only"] and tree(folder) == before
