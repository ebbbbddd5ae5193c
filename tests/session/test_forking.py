"""A fork is a whole session, wherever it is cut."""

import os
from collections import Counter
from pathlib import Path

import pytest

from agentevolver.capability import InvalidRequest, TooLarge
from agentevolver.model import Call, Turn
from tests.support.gateway import TERMINAL, run_task, serving
from tests.support.requests import check_request

from .support import calling, ending, new_session, payloads, stored, submit, until

PAIRS = {
    ("task.submitted",): TERMINAL,
    ("message.started", "compaction.started"): ("message.completed", "message.discarded"),
    ("tool.started",): ("tool.completed",),
    ("approval.requested",): ("approval.resolved",),
    ("agent.started",): ("agent.completed",),
}


def without_session(events):
    return [event | {"session_id": None} for event in events]


async def eventful_session(served):
    """Return a session with a direct call, a question, steering, a queued task and a sub-agent."""
    client = served.client
    calls = [Call("list_dir", {"path": "."}), Call("ask_user", {"question": "Which?"})]
    delegating = calling("delegate", agent="default", request="Look around.")
    served.model.play([Turn("First.", calls, chunks=1), delegating, "Looked.", "Done.", "Done again."])
    session_id = await new_session(client)
    await client.call("tool.call", name="list_dir", arguments={"path": "."}, session_id=session_id)
    await submit(client, session_id, "Begin.")
    asked = await until(client, session_id, "approval.requested")
    await submit(client, session_id, "Be brief.", steer=True)
    last = await submit(client, session_id, "Then this.")
    await client.call("approval.respond", approval_id=asked.payload["approval_id"], decision="allow_once")
    assert (await ending(client, session_id, last)).type == "task.completed"
    return session_id


@pytest.mark.slow
async def test_a_cut_at_any_event_leaves_nothing_open_and_a_history_that_a_provider_accepts(served):
    client = served.client
    origin = await eventful_session(served)
    original = await stored(client, origin)
    assert {opens[0] for opens in PAIRS} <= {event["type"] for event in original}
    served.model.play(lambda prompt: "Forked.")

    for cut in range(1, len(original) + 1):
        fork = await client.call("session.fork", session_id=origin, seq_no=cut)
        events = await stored(client, fork["session_id"])
        counts = Counter(event["type"] for event in events)

        assert events[0]["payload"]["forked_from"] == {"session_id": origin, "seq_no": cut}
        assert without_session(events[1:cut]) == without_session(original[1:cut])
        assert [event["seq_no"] for event in events] == list(range(1, fork["last_seq"] + 1))
        for opens, closes in PAIRS.items():
            assert sum(map(counts.__getitem__, opens)) == sum(map(counts.__getitem__, closes)), (cut, opens)
        assert (fork["status"], fork["usage"]["input_tokens"]) == ("idle", 0)
        assert (await run_task(client, fork["session_id"], "Go on."))[-1].payload["text"] == "Forked."
        prompt = served.model.prompts[-1]
        check_request(prompt.api, prompt.body)
        said = {"Begin.": "task.started", "Be brief.": "task.steered"}
        for text, kind in said.items():
            assert (text in prompt.raw.decode()) == bool(counts[kind]), (cut, text)
    assert await stored(client, origin) == original


@pytest.mark.usefixtures("either_database")
async def test_a_fork_keeps_large_events_and_the_mode_and_outlives_its_origin(served):
    client, text = served.client, "needle " * 30_000
    served.model.play([text])
    origin = await new_session(client, name="Original")
    await client.call("session.mode.set", session_id=origin, mode="plan")
    await run_task(client, origin)

    fork = await client.call("session.fork", session_id=origin)
    await client.call("session.delete", session_id=origin)

    assert (fork["name"], fork["mode"]) == ("Original", "plan")
    assert payloads(await stored(client, fork["session_id"]), "task.completed")[0]["text"] == text
    assert len((await client.call("session.search", query="needle"))["matches"]) == 1
    with pytest.raises(InvalidRequest, match="ends at"):
        await client.call("session.fork", session_id=fork["session_id"], seq_no=fork["last_seq"] + 1)


async def test_a_fork_copies_a_fresh_workspace_and_shares_an_operators_folder(served, tmp_path):
    client = served.client
    (outside := tmp_path / "outside").mkdir()
    (outside / "private.txt").write_text("private")
    origin = await client.call("session.create")
    (script := Path(origin["workspace"], "bin", "run.sh")).parent.mkdir()
    script.write_text("echo hi")
    script.chmod(0o750)
    Path(origin["workspace"], "link").symlink_to(outside)
    os.mkfifo(Path(origin["workspace"], "pipe"))

    copy = Path((await client.call("session.fork", session_id=origin["session_id"]))["workspace"])
    script.write_text("changed later")
    shared = await client.call("session.fork", session_id=await new_session(client, workspace=str(outside)))

    assert sorted(os.listdir(copy)) == ["bin", "link"] and (copy / "link").is_symlink()
    assert ((copy / "bin/run.sh").read_text(), (copy / "bin/run.sh").stat().st_mode & 0o777) == (
        "echo hi",
        0o750,
    )
    assert (shared["workspace"], shared["owns_workspace"]) == (str(outside), False)


async def test_a_workspace_too_large_to_copy_is_refused_and_can_be_left_out(tmp_path):
    async with serving(tmp_path / "home", workspaces={"max_fork_mb": 1}) as served:
        origin = await served.client.call("session.create")
        folder = Path(origin["workspace"])
        (folder / "large").write_bytes(bytes(2**20 + 1))

        with pytest.raises(TooLarge, match="copy_files"):
            await served.client.call("session.fork", session_id=origin["session_id"])
        assert list(folder.parent.iterdir()) == [folder]
        fork = await served.client.call("session.fork", session_id=origin["session_id"], copy_files=False)
        assert os.listdir(fork["workspace"]) == []
