"""A full disk, and a database that another process has locked."""

import asyncio
import os
import resource
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest

from agentevolver.capability import Unavailable
from agentevolver.model import ScriptedServer, Turn
from agentevolver.store import DATABASE_FILE, check_database, sqlite
from tests.session.support import ending, new_session, payloads, stored, submit, until
from tests.support.gateway import TERMINAL, ServerProcess, run_task, serving
from tests.support.waiting import eventually

LOCKER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], timeout=60)
connection.execute("BEGIN IMMEDIATE")
print(flush=True)
sys.stdin.read()
"""
# Run in a mount namespace of its own, so that only the server sees the small disk.
MOUNT = (
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    'mount -t tmpfs -o size=12m disk "$0" && exec "$@"',
)


@asynccontextmanager
async def locked(home):
    pipe = asyncio.subprocess.PIPE
    locker = await asyncio.create_subprocess_exec(
        sys.executable, "-c", LOCKER, home / DATABASE_FILE, stdin=pipe, stdout=pipe
    )
    try:
        assert await locker.stdout.readline()
        yield
    finally:
        await locker.communicate(b"\n")


async def test_a_message_that_meets_a_brief_lock_waits_for_it_while_reading_goes_on(served):
    served.model.play(["Done."])
    session_id = await new_session(served.client)

    async with locked(served.runtime.config.home):
        submitting = asyncio.create_task(submit(served.client, session_id))
        await asyncio.wait([submitting], timeout=0.2)
        assert (await served.client.call("session.get", session_id=session_id))["status"] == "idle"
        assert not submitting.done()

    assert (await ending(served.client, session_id, await submitting)).type == "task.completed"


async def test_a_lasting_lock_is_reported_and_everything_is_stored_again_once_it_goes(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(sqlite, "LOCK_WAIT_S", 0.05)
    async with serving(tmp_path / "home") as served:
        client, reply = served.client, Turn("Some words.", pause=asyncio.Event())
        served.model.play([reply, "Back."])
        session_id = await new_session(client)
        await submit(client, session_id)
        await until(client, session_id, "message.delta")

        async with locked(served.runtime.config.home):
            reply.pause.set()
            with pytest.raises(Unavailable, match="another process holds its lock"):
                await submit(client, session_id, "Refused.")
            await eventually(lambda: "cannot be recorded yet" in caplog.text)

        assert "holds its lock" in (await ending(client, session_id)).payload["error"]
        assert (await run_task(client, session_id))[-1].payload["text"] == "Back."
        assert len(payloads(await stored(client, session_id), "task.submitted")) == 2


async def fail_and_recover(server, model, fill, make_room, chunks=500):
    """Fill the disk under a running task, which must say so at once; then make room and go on."""
    client = await server.connect()
    reply = Turn("Many words. " * 250_000, chunks=chunks, pause=asyncio.Event())
    model.play([reply, "There is room again."])
    session_id = await new_session(client)
    await submit(client, session_id)
    await until(client, session_id, "message.delta")

    fill()
    reply.pause.set()
    failure = await ending(client, session_id)
    assert failure.type == "task.failed" and "disk is full" in failure.payload["error"]

    make_room()
    assert (await run_task(client, session_id))[-1].payload["text"] == "There is room again."
    events = await stored(client, session_id)
    assert [event["seq_no"] for event in events] == list(range(1, len(events) + 1))
    assert [event["type"] for event in events if event["type"] in TERMINAL] == [
        "task.failed",
        "task.completed",
    ]
    assert "Traceback" not in server.log


@pytest.mark.slow
async def test_a_disk_that_is_really_full_fails_the_task_visibly_and_corrupts_nothing(tmp_path, monkeypatch):
    (data := (tmp_path / "home" / DATABASE_FILE).parent).mkdir(parents=True)
    if not shutil.which("unshare") or subprocess.run([*MOUNT, data, "true"], capture_output=True).returncode:
        pytest.skip("This machine does not let a test mount a small file system of its own.")
    launch = asyncio.create_subprocess_exec
    monkeypatch.setattr(
        asyncio, "create_subprocess_exec", lambda *argv, **how: launch(*MOUNT, data, *argv, **how)
    )

    async with ScriptedServer() as model, ServerProcess(tmp_path / "home", **model.environment) as server:
        disk = Path(f"/proc/{server.pid}/root{data}")

        def fill():
            with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
                for _ in range(4096):
                    filler.write(bytes(4096))
            assert os.statvfs(disk).f_bavail == 0

        await fail_and_recover(server, model, fill, (disk / "filler").unlink)
        shutil.copytree(disk, tmp_path / "copy" / data.name)

    assert check_database(tmp_path / "copy")


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Limiting another process needs Linux.")
@pytest.mark.parametrize("chunks", [500, 2], ids=["early in a reply", "with more written than would fit"])
async def test_a_limit_on_file_size_fails_the_task_visibly_and_corrupts_nothing(tmp_path, chunks):
    async with ScriptedServer() as model, ServerProcess(tmp_path / "home", **model.environment) as server:
        usual = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)

        def limit(soft):
            return lambda: resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (soft, usual[1]))

        await fail_and_recover(server, model, limit(1_500_000), limit(usual[0]), chunks)

    assert check_database(server.home)
