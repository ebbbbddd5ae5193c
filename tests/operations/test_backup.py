"""`agentevolver backup`, and serving from what it wrote."""

import asyncio
import os

import pytest

from agentevolver.agent import MessageDelta
from agentevolver.model import ScriptedServer
from tests.session.support import calling, ending, new_session, stalled, stored, submit, until
from tests.support.gateway import run_cli, run_task, serving


@pytest.mark.slow
async def test_a_backup_taken_during_writes_restores_sessions_files_users_and_running_tasks(tmp_path):
    home, copy = tmp_path / "home", tmp_path / "backups" / "monday"
    async with serving(home, tasks={"drain_s": 0}) as served:
        (home / ".env").write_text("SOME_API_KEY=planted-key-0123456789\n")
        await served.client.call("config.set", key="tasks.max_queued", value=7)
        token = (await served.client.call("token.create", name="analyst"))["token"]
        client = await served.connect(token)
        served.model.play([calling("write_file", path="in/a.txt", content="kept"), "Written.", stalled()])
        finished, running, noisy = [await new_session(client) for _ in range(3)]
        await run_task(client, finished)
        await submit(client, running)
        await until(client, running, "message.delta")

        backup = asyncio.create_task(run_cli(home, "backup", copy))
        while not backup.done():
            await served.runtime.log.append(noisy, MessageDelta(message_id="m", part="text", text="x" * 500))
            await asyncio.sleep(0.002)
        status, output, errors = await backup
        before = {each: await stored(client, each) for each in (finished, noisy)}

    assert status == 0 and str(copy) in output, errors
    assert sorted(os.listdir(copy)) == ["config.toml", "data", "undo", "workspaces"]
    assert copy.stat().st_mode & 0o077 == 0
    async with ScriptedServer(["Resumed."]) as model, serving(copy, environ=model.environment) as restored:
        client = await restored.connect(token)
        noise = await stored(client, noisy)

        assert await stored(client, finished) == before[finished]
        assert len(noise) > 1 and noise == before[noisy][: len(noise)]
        assert (await client.call("session.get", session_id=noisy))["last_seq"] == len(noise)
        assert (await ending(client, running)).payload["text"] == "Resumed."
        assert (await client.call("session.get", session_id=finished))["workspace"].startswith(str(copy))
        assert (await client.call("workspace.read", session_id=finished, path="in/a.txt"))["text"] == "kept"


@pytest.mark.slow
async def test_a_backup_replaces_nothing_and_takes_secrets_and_files_only_as_asked(served, tmp_path):
    home, copy = served.runtime.config.home, tmp_path / "copy"
    (home / ".env").write_text("SOME_API_KEY=planted-key-0123456789\n")
    session_id = await new_session(served.client)

    assert (await run_cli(home, "backup", copy, "--secrets", "--no-workspaces"))[0] == 0
    assert sorted(os.listdir(copy)) == [".env", "data"]
    for source, folder, reason in [
        (home, copy, "exists already"),
        (home, home / "inner", "inside the home"),
        (tmp_path / "unused", tmp_path / "second", "no database"),
    ]:
        status, _, errors = await run_cli(source, "backup", folder)
        assert status == 1 and reason in errors
    assert sorted(os.listdir(tmp_path)) == ["copy", "home", "unused"]
    async with serving(copy) as restored:
        assert (await restored.client.call("workspace.tree", session_id=session_id))["entries"] == []
