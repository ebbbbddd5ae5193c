"""What is saved is bounded, outlasts a crash and a backup, and goes with its session."""

import asyncio
import os
import signal

import pytest

from agentevolver.capability import Conflict
from agentevolver.model import ScriptedServer
from agentevolver.undo import SAVED
from tests.session.support import calling, new_session, payloads, stored, until
from tests.support.gateway import WAIT_S, ServerProcess, run_cli

from .support import Project, lay_out, serving, shell, tree

pytestmark = pytest.mark.slow
MB = 2**20


def saved_bytes(home):
    return b"".join(path.read_bytes() for path in (home / SAVED).iterdir())


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"max_file_mb": 1}, "big is not saved: over undo.max_file_mb"),
        ({"max_mb": 1}, "it holds over 1 MB"),
        ({"max_files": 1}, "it has over 1 files"),
        ({}, "file is not a database"),
    ],
)
async def test_what_is_not_saved_is_not_changed_unasked(tmp_path, settings, reason):
    folder = lay_out(tmp_path / "w", {"big": os.urandom(MB + 1), "small": "0"})
    async with serving(tmp_path / "home", undo=settings) as served:
        project = await Project.open(served, folder)
        edit = await project.task(calling("edit_file", path="small", old="0", new="1"), attended=False)
        assert (await project.undo(edit))["restored"] == ["small"]
        if not settings:
            next((tmp_path / "home" / SAVED).iterdir()).write_bytes(b"damaged" * 1000)

        await project.task(shell("rm big"), attended=False)
        assert reason in project.results[0]["message"] and (folder / "big").exists()
        assert len(saved_bytes(tmp_path / "home")) < MB

        moving = asyncio.create_task(project.task(shell("mv big moved")))
        asked = (await until(served.client, project.session_id, "approval.requested", count=2)).payload
        await served.client.call("approval.respond", approval_id=asked["approval_id"], decision="allow_once")
        task_id = await moving
        assert reason in asked["prompt"]
        if settings:
            undone = await project.undo(task_id)
            assert reason in undone["uncovered"][0] and not undone["restored"]
        assert (folder / "moved").stat().st_size == MB + 1
        await served.client.call("session.delete", session_id=project.session_id)
        assert not saved_bytes(tmp_path / "home")


async def test_content_is_stored_once_and_goes_for_room_for_age_and_with_its_session(tmp_path):
    home, shared = tmp_path / "home", os.urandom(MB)
    folder = lay_out(tmp_path / "w", {"one": shared, "copy": shared, "diary": "only the first saw this"})
    async with serving(home, undo={"max_mb": 4}) as served:
        first, second = [await Project.open(served, folder) for _ in range(2)]
        await first.task(shell("rm diary"))
        renaming = await second.task(shell("mv copy renamed"))
        assert MB < len(saved_bytes(home)) < 1.2 * MB and b"only the first" in saved_bytes(home)

        await served.client.call("session.delete", session_id=first.session_id)
        assert b"only the first" not in saved_bytes(home)
        assert (await second.undo(renaming))["restored"] == ["copy", "renamed"]

        tasks = [await second.task(shell("head -c 900000 /dev/urandom > copy")) for _ in range(5)]
        assert len(saved_bytes(home)) < 4.1 * MB
        with pytest.raises(Conflict, match="no longer kept"):
            await second.undo(tasks[0])
        assert (await second.undo(tasks[-1]))["restored"] == ["copy"]

        await served.client.call("config.set", key="undo.keep_days", value=1e-9)
        async with asyncio.timeout(WAIT_S):
            while await second.changes(tasks[-1]):
                await asyncio.sleep(0.02)
        assert len(saved_bytes(home)) < 0.1 * MB


async def test_an_undo_outlasts_a_kill_and_the_commands_go_back_through_a_folders_sessions(tmp_path):
    home = tmp_path / "home"
    folder = lay_out(
        tmp_path / "w", {"note": "0\n"} | {f"d/{number:03}": str(number) for number in range(190)}
    )
    before = tree(folder)
    async with ScriptedServer() as model, ServerProcess(home, **model.environment) as server:
        client = await server.connect()
        sessions = [await new_session(client, workspace=str(folder)) for _ in range(3)]
        for session_id, command in zip(sessions, ("echo 1 > note", "rm -r d"), strict=False):
            await client.call(
                "tool.call", name="shell", arguments={"command": command}, session_id=session_id
            )

        undoing = asyncio.create_task(client.call("task.undo", session_id=sessions[1]))

        def kill_half_way():
            while not ((folder / "d/001").exists() or undoing.done()):
                pass
            os.kill(server.pid, signal.SIGKILL)

        await asyncio.to_thread(kill_half_way)
        undoing.cancel()
        await client.close()
        await server.restart()
        client = await server.connect()
        await until(client, sessions[1], "history.noted")

        assert tree(folder) == before | {"note": (before["note"][0], b"1\n")}
        assert [each["count"] for each in payloads(await stored(client, sessions[1]), "task.undone")] == [190]
        _, shown, _ = await run_cli(home, "diff", "--session", sessions[0], "../note", cwd=folder / "d")
        assert shown == "modified note\n--- a/note\n+++ b/note\n@@ -1 +1 @@\n-0\n+1\n"
        assert await run_cli(home, "undo", cwd=folder) == (0, "restored note\n1 file restored.\n", "")
        assert (await run_cli(home, "backup", tmp_path / "copy", "--secrets"))[0] == 0

    async with serving(tmp_path / "copy") as served:
        redone = await served.client.call("task.undo", session_id=sessions[0], redo=True)
    assert redone["restored"] == ["note"] and (folder / "note").read_text() == "1\n"
