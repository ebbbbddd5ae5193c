"""`agentevolver token`."""

import pytest

from tests.session.support import new_session, stalled, submit, until
from tests.support.gateway import run_cli

pytestmark = pytest.mark.slow


async def names(served):
    return [each["name"] for each in (await served.client.call("token.list"))["tokens"]]


async def test_revoking_ends_a_task_and_a_script_must_say_that_it_means_to_reuse_the_name(served, home):
    analyst = await served.connect_as("analyst")
    served.model.play([stalled()])
    session_id = await new_session(analyst)
    task_id = await submit(analyst, session_id)
    await until(analyst, session_id, "message.delta")

    assert (await run_cli(home, "token", "revoke", "analyst"))[0] == 0
    assert (await served.client.call("task.get", task_id=task_id))["status"] == "cancelled"

    status, output, errors = await run_cli(home, "token", "create", "analyst")
    assert (status, output) == (1, "") and "1 session" in errors and "--inherit" in errors
    assert (await run_cli(home, "token", "create", "analyst", "--inherit"))[0] == 0
    assert await names(served) == ["analyst"]


async def test_a_terminal_is_asked_before_a_revoked_name_is_given_again(served, launch):
    await served.connect_as("analyst")
    await served.client.call("token.revoke", name="analyst")

    for answer, status, tokens in (("n", 1, []), ("y", 0, ["analyst"])):
        terminal = await launch("token", "create", "analyst")
        await terminal.shows("Is it for the same person?")
        terminal.send(answer)
        assert (await terminal.exit_status(), await names(served)) == (status, tokens)
