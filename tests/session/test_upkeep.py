"""What is reclaimed, and the quota on a user's workspaces."""

import asyncio
import base64
import os
import time

import pytest

from agentevolver.approval import Approvals
from agentevolver.capability import TooLarge
from agentevolver.sandbox import Sandbox
from agentevolver.session import quota
from agentevolver.session.leftovers import UPLOAD_PAUSE_S, Leftovers
from agentevolver.workspace import Unfinished
from tests.support.gateway import ServerProcess, serving
from tests.support.waiting import eventually

from .support import new_session, payloads, stored, until

HALF_A_MB = bytes(range(256)) * 2048


async def upload(client, session_id, path, data=b"some", **params):
    data = base64.b64encode(data).decode()
    return await client.call("workspace.upload", session_id=session_id, path=path, data=data, **params)


async def shell(client, session_id, command, **more):
    arguments = {"command": command, **more}
    return await client.call("tool.call", session_id=session_id, name="shell", arguments=arguments)


@pytest.mark.slow
async def test_a_start_clears_what_a_kill_left_and_keeps_what_can_go_on(tmp_path):
    home, workspaces = tmp_path / "home", tmp_path / "home" / "workspaces"
    async with ServerProcess(home) as server:
        client = await server.connect(reconnect_s=0)
        running, asking = await new_session(client), await new_session(client)
        await client.call("session.mode.set", session_id=asking, mode="ask")
        for path in ("paused", "abandoned"):
            await upload(client, running, path, path.encode(), final=False)
        calls = [
            asyncio.create_task(shell(client, session_id, "touch begun; sleep 100"))
            for session_id in (None, running, asking)
        ]
        await until(client, asking, "approval.requested")
        await eventually(lambda: len([*workspaces.glob("*/begun")]) == 2)
        await server.kill()
        await asyncio.gather(*calls, return_exceptions=True)
    parts = {path.read_text(): path for path in workspaces.glob("*/.*.part")}
    long_ago = (time.time() - UPLOAD_PAUSE_S - 1,) * 2
    for path in (parts["abandoned"], *home.glob("sandbox/unfinished/upload-*")):
        os.utime(path, long_ago, follow_symlinks=False)
    (workspaces / "s_of_another_database").mkdir()
    (unsaved := home / ".secrets.json.k2x9w1zq.unsaved").write_text("{")
    os.utime(unsaved, long_ago)
    (dead,) = (home / "sandbox" / "running").iterdir()

    async with serving(home) as served:
        await eventually(lambda: not (dead.exists() or unsaved.exists() or [*workspaces.glob("scratch_*")]))
        await upload(served.client, running, "paused", b" and resumed", offset=6)
        everyones = (await served.client.call("session.events", session_id=None))["events"]

        assert sorted(os.listdir(workspaces)) == sorted([running, asking, "s_of_another_database"])
        assert sorted(os.listdir(workspaces / running)) == ["begun", "paused"]
        assert (workspaces / running / "paused").read_text() == "paused and resumed"
        assert (await served.client.call("approval.list"))["approvals"] == []
        for events in (everyones, await stored(served.client, running)):
            (result,) = payloads(events, "tool.completed")
            assert result["message"].startswith("Outcome unknown")


async def test_a_start_reclaims_what_was_left_a_moment_before_it_and_nothing_that_came_after(
    served, tmp_path
):
    runtime = served.runtime
    left, own = (runtime.config.home / "workspaces" / f"scratch_{name}" for name in ("left", "own"))
    left.mkdir(parents=True)
    (draft := left / ".agentevolver-half-written").write_text("Half")
    Unfinished(runtime.config.home).begin("draft", "killed", draft)
    (clock := tmp_path / "clock").touch()
    left_s = clock.stat().st_mtime
    while clock.stat().st_mtime <= left_s:
        clock.touch()

    leftovers = Leftovers(runtime.log, runtime.config, runtime.require(Sandbox), runtime.require(Approvals))
    own.mkdir()
    await leftovers.reclaim()

    assert (left.exists(), own.exists()) == (False, True)


async def test_old_calls_without_a_session_go_and_their_stream_keeps_its_numbers(served):
    async def read(**params):
        page = await served.client.call("session.events", session_id=None, **params)
        return [(event["seq_no"], event["type"]) for event in page["events"]], page["has_more"]

    for thought in ("x" * 200_000, *"abc" * 20):
        await served.client.call("tool.call", name="think", arguments={"thought": thought})
    await served.runtime.require(Leftovers).reclaim()
    young, _ = await read()
    await served.client.call("config.set", key="workspaces.keep_calls_days", value=0)
    before, _ = await read()
    await asyncio.sleep(0.002)
    await served.runtime.require(Leftovers).reclaim()
    after = [(number, "event.expired" if kind.startswith("tool.") else kind) for number, kind in before]

    assert sum(kind == "tool.completed" for _, kind in young) == 61
    assert await read() == (after, False)
    assert await read(before_seq=9, limit=3) == (after[5:8], True)
    assert await served.runtime.store.all("SELECT seq_no FROM large_payloads") == []
    assert await served.runtime.store.all("SELECT seq_no FROM events WHERE type LIKE ?", ("tool.%",)) == []
    await served.client.call("tool.call", name="think", arguments={"thought": "New."})
    assert (await until(served.client, None, "tool.started")).payload["arguments"] == {"thought": "New."}


@pytest.mark.slow
async def test_a_users_workspaces_share_one_quota_however_they_are_filled(tmp_path, monkeypatch):
    monkeypatch.setattr(quota, "WATCH_S", 0.05)
    endless = "while :; do head -c 200000 /dev/urandom >> $HOME/big; sleep 0.02; done"
    async with serving(tmp_path / "home", workspaces={"max_user_mb": 1}) as served:
        client, other = await served.connect_as("analyst"), await served.connect_as("reviewer")
        first, second = await new_session(client), await new_session(client)
        await upload(client, first, "a", HALF_A_MB + b"!")

        with pytest.raises(TooLarge, match=f"workspaces.max_user_mb.*{first}"):
            await upload(client, second, "b", HALF_A_MB)
        with pytest.raises(TooLarge):
            await client.call("session.fork", session_id=first)
        await upload(other, await new_session(other), "b", HALF_A_MB)
        assert (await shell(served.client, None, "head -c 2000000 /dev/zero > big"))["success"]
        assert (await shell(client, second, "truncate -s 100M hole"))["success"]

        assert "shell was stopped partway" in (await shell(client, second, endless))["message"]
        assert "may take 1 " in (await shell(client, first, "rm a; touch b"))["message"]
        assert (await shell(client, first, "rm a"))["success"]
        await client.call("session.delete", session_id=second)

        job = (await shell(client, first, endless, background=True))["data"]["job"]
        waited = {"id": job, "action": "wait"}
        await client.call("tool.call", session_id=first, name="job", arguments=waited)
        assert not any(each.alive for each in served.runtime.require(Sandbox).jobs.of(first).values())
