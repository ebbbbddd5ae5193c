"""What a client needs in order to show a session: its open ends, its size, its pins and its export."""

import asyncio
from pathlib import Path

import pytest

from agentevolver.capability import InvalidRequest, NotFound
from agentevolver.model import Call, Turn, Usage
from tests.support.gateway import run_cli, serving

from .support import ending, new_session, pages, submit, until


async def test_what_is_outstanding_and_the_markdown_follow_a_queue_and_a_question(served):
    client, session_id = served.client, await new_session(served.client, name="Plans")
    todo = [Turn(calls=[Call("todo", {"items": [item]})]) for item in ("[ ] Old", "[>] New")]
    served.model.play([*todo, Turn(calls=[Call("ask_user", {"question": "Which `one`?"})]), "One.", "Two."])
    await submit(client, session_id, "First.")
    asked = await until(client, session_id, "approval.requested")
    second = await submit(client, session_id, "Second.")

    async def outstanding():
        page = await client.call("session.outstanding", session_id=session_id, before_seq=10**9)
        return {event["type"]: event for event in page["events"]}

    found = await outstanding()
    assert list(found) == ["task.started", "tool.completed", "approval.requested", "task.submitted"]
    assert found["tool.completed"]["payload"]["data"]["items"][0]["text"] == "New"
    assert found["task.submitted"]["task_id"] == second

    answer = {"approval_id": asked.payload["approval_id"], "decision": "allow_once", "comment": "This."}
    await client.call("approval.respond", answer)
    await ending(client, session_id, second)
    assert list(await outstanding()) == ["tool.completed"]
    pieces = pages(client, "session.export", session_id=session_id, format="markdown")
    assert "".join([piece["text"] async for piece in pieces]).split("\n\n") == [
        *(
            "# Plans",
            "## User",
            "First.",
            "## Agent",
            "- `todo`",
            "- `todo`",
            "- `` ask_user Which `one`? ``",
        ),
        *("## User", "This.", "## Agent", "One.", "## User", "Second.", "## Agent", "Two.\n"),
    ]


async def test_a_fork_describes_its_earlier_tasks_and_its_context_without_the_original(tmp_path):
    model = "anthropic:claude-small"
    async with serving(tmp_path, models={"context_windows": {model: 50_000}}) as served:
        client, session_id = served.client, await new_session(served.client)
        assert (await client.call("session.context", session_id=session_id))["used_tokens"] is None
        served.model.play([Turn("Done.", usage=Usage(input_tokens=900, output_tokens=100))])
        task_id = await submit(client, session_id, "Go.", model=model)
        await ending(client, session_id)
        original = await client.call("task.get", task_id=task_id, session_id=session_id)
        fork = (await client.call("session.fork", session_id=session_id))["session_id"]
        await client.call("session.delete", session_id=session_id)

        copy = await client.call("task.get", task_id=task_id, session_id=fork)
        same = ("seq_no", "title", "status", "model", "usage")
        assert [copy[key] for key in (*same, "session_id")] == [*(original[key] for key in same), fork]
        context = await client.call("session.context", session_id=fork)
        assert context == {"used_tokens": 1000, "window_tokens": 50_000}
        with pytest.raises(NotFound):
            await (await served.connect_as("other")).call("task.get", task_id=task_id, session_id=fork)


@pytest.mark.slow
async def test_a_pin_is_one_persons_and_a_name_is_never_blank(served):
    user = await served.connect_as("user")
    theirs, ours = await new_session(user, name="Theirs"), await new_session(served.client)

    async def pinned(client):
        return [each["session_id"] for each in (await client.call("session.list", pinned=True))["sessions"]]

    remote = {"AGENTEVOLVER_URL": served.url, "AGENTEVOLVER_GATEWAY_TOKEN": served.token}
    assert (await run_cli(served.runtime.config.home, "session", "pin", theirs, **remote))[0] == 0
    await served.client.call("session.pin", session_id=theirs)
    assert (await pinned(served.client), await pinned(user)) == ([theirs], [])
    with pytest.raises(NotFound):
        await user.call("session.pin", session_id=ours)
    with pytest.raises(InvalidRequest, match="content: It must not be blank"):
        await served.client.call("task.submit", session_id=ours, content=" \n")
    with pytest.raises(InvalidRequest, match="blank"):
        await user.call("session.rename", session_id=theirs, name=" ")
    await user.call("session.pin", session_id=theirs)
    await served.client.call("session.pin", session_id=theirs, pinned=False)
    assert (await pinned(served.client), await pinned(user)) == ([], [theirs])
    await user.call("session.delete", session_id=theirs)
    assert await pinned(user) == []


@pytest.mark.slow
async def test_a_running_commands_output_is_logged_without_a_secret_or_the_start_of_one(served):
    session = await served.client.call("session.create")
    session_id, folder = session["session_id"], Path(session["workspace"])
    await asyncio.to_thread((folder / ".env").write_text, "API_KEY=k7Qw93hZx1LmPv58RtYb\n")
    command = "echo begun; cat .env; cut -c9-20 .env | tr -d '\\n'; until [ -e go ]; do sleep 0.05; done"
    await served.client.call("session.shell", session_id=session_id, command=command)

    output = (await until(served.client, session_id, "tool.progressed")).payload["output"]
    (folder / "go").touch()

    assert output.startswith("begun\n") and "k7Qw" not in output
    assert (await ending(served.client, session_id)).type == "task.completed"


async def test_an_address_that_ends_in_v1_reaches_the_messages_api(served):
    served.model.play(["OK"])

    probe = await served.client.call(
        "model.test", model="anthropic:claude-small", key="key", base_url=f"{served.model.url}/v1/"
    )

    assert probe["ok"], probe["message"]
