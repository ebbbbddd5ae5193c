"""Commands end, at every level, and take all that they started with them."""

import asyncio
import os
import signal
import sys

import psutil
import pytest

from agentevolver.capability import InvalidRequest, NotFound, TooLarge
from agentevolver.sandbox import MIB, Policy, ResourceLimits, SandboxError
from tests.support.waiting import eventually

from .support import WAIT_S, at, marker, sleepers

SERVER = """
import asyncio, pathlib, sys
from agentevolver.sandbox import Policy, Sandbox

async def main(home, level, script):
    sandbox = Sandbox(pathlib.Path(home), level)
    await sandbox.start()
    await sandbox.spawn(["bash", "-c", script], Policy(), timeout_s=600)
    source = f"import subprocess; subprocess.run(['bash', '-c', {script!r}])"
    await sandbox.call("tests.sandbox.handlers:run", source, Policy(), session_id="s", timeout_s=600)

asyncio.run(main(*sys.argv[1:]))
"""


def stubborn(mark):
    """Two processes that ignore SIGTERM, one of which leaves the session."""
    return f"trap '' TERM; (setsid sleep {mark} &); echo started; sleep {mark}"


async def test_a_command_runs_in_the_workspace_and_reports_its_output_and_status(sh, workspace):
    outcome = await sh("pwd; echo problem > /dev/stderr; cat; yes | head -1; exit 3")

    assert (outcome.exit_code, outcome.output) == (3, f"{workspace}\nproblem\ny\n")


async def test_a_time_out_returns_the_output_so_far_and_ends_descendants_that_ignore_sigterm(sh):
    mark = marker()

    outcome = await sh(stubborn(mark), timeout_s=1)

    assert (outcome.fault, outcome.output, outcome.survivors) == ("timeout", "started\n", ())
    assert not sleepers(mark)


async def test_what_a_command_leaves_running_is_stopped_and_counted(sh):
    mark = marker()

    outcome = await sh(f"setsid sleep {mark} & echo done")

    assert (outcome.ok, outcome.strays) == (True, 1)
    assert not sleepers(mark)


async def test_a_stopped_job_is_asked_only_once_inside_its_group_and_outside(sandbox, workspace):
    counter = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
name = "inside" if os.fork() else os.setsid() or "outside"
open(name, "w").close()
signal.sigwait([signal.SIGTERM])
os.write(1, f"{name} {1 + bool(signal.sigtimedwait([signal.SIGTERM], 0.3))}\\n".encode())
"""
    job = await sandbox.spawn([sys.executable, "-c", counter], Policy(workspace, writable=True), timeout_s=60)
    await eventually(lambda: {"inside", "outside"} <= {each.name for each in workspace.iterdir()})

    assert sorted((await job.stop()).output.splitlines()) == ["inside 1", "outside 1"]


async def test_a_job_may_tidy_up_when_it_is_stopped(sandbox, workspace):
    # Only builtins run in the foreground: bash reports a program that the signal ends there.
    script = "trap 'echo tidied; exit' TERM; sleep 600 & : > ready; wait 2>/dev/null"
    job = await sandbox.spawn(["bash", "-c", script], Policy(workspace, writable=True), timeout_s=600)
    await eventually((workspace / "ready").exists)

    assert (await job.stop()).output == "tidied\n"
    assert not job.alive


async def test_a_cancelled_command_is_gone_by_the_time_the_cancellation_arrives(sh):
    mark = marker()
    running = asyncio.create_task(sh(f"(setsid sleep {mark} &); sleep {mark}"))
    await eventually(lambda: len(sleepers(mark)) == 2)

    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running

    assert not sleepers(mark)


async def test_releasing_a_session_stops_its_jobs_and_closing_stops_the_rest(sandbox):
    marks = {"first": marker(), "second": marker()}
    for session_id, mark in marks.items():
        await sandbox.spawn(["sleep", mark], Policy(), timeout_s=600, session_id=session_id)
        await eventually(lambda mark=mark: sleepers(mark))

    await sandbox.release("first")
    assert [len(sleepers(mark)) for mark in marks.values()] == [0, 1]

    await sandbox.close()
    assert not sleepers(marks["second"])
    assert not list((sandbox.home / "sandbox/running").iterdir())
    with pytest.raises(SandboxError, match="not running"):
        await sandbox.run(["true"], Policy(), timeout_s=WAIT_S)


@pytest.mark.slow
async def test_nothing_outlives_a_server_that_is_killed(sandbox):
    mark = marker()
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-c", SERVER, sandbox.home, sandbox.level, stubborn(mark)
    )
    try:
        await eventually(lambda: len(sleepers(mark)) == 4)
        family = psutil.Process(server.pid).children(recursive=True)
    finally:
        server.kill()
        await server.wait()

    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    await eventually(lambda: all(map(gone, family)))
    assert not sleepers(mark)


async def test_long_output_keeps_its_start_and_end_and_a_flood_is_stopped(sh):
    long = await sh("seq 100000", limits=ResourceLimits(kept_bytes=100))
    flood = await sh("trap '' PIPE; while :; do yes; done")

    assert long.ok and long.truncated and long.output_bytes == 588895
    assert long.output.startswith("1\n2\n") and long.output.endswith("99999\n100000\n")
    assert "bytes left out]" in long.output and len(long.output) < 150
    assert flood.fault == "flood"


async def test_the_size_of_a_file_is_limited(sh, workspace):
    outcome = await sh("exec head -c 3000000 /dev/zero > big", limits=ResourceLimits(file_bytes=MIB))

    assert outcome.exit_code == -signal.SIGXFSZ
    assert (workspace / "big").stat().st_size == MIB


async def test_the_number_of_processes_is_limited_even_for_root(sh):
    mark = marker()

    outcome = await sh(
        f"for _ in $(seq 12); do sleep {mark} & done; wait", limits=ResourceLimits(processes=8)
    )

    assert outcome.fault == "processes"
    assert not sleepers(mark)


async def test_memory_is_limited_for_all_processes_together(sh):
    python = os.path.realpath(sys.executable)
    hog = f"{python} -IS -c 'import time; kept = b\"x\" * 40_000_000; time.sleep(600)'"

    outcome = await sh(f"{hog} & {hog} & wait", limits=ResourceLimits(memory_bytes=64 * MIB))

    assert outcome.fault == "memory"


@at("process")
async def test_commands_that_cannot_run_say_why(sandbox, sh, tmp_path):
    missing = await sandbox.run(["no-such-program"], Policy(), timeout_s=WAIT_S)

    assert (missing.exit_code, missing.output) == (127, "no-such-program: No such file or directory\n")
    for script, error in (
        ("echo \0", InvalidRequest),
        ("echo \ud800", InvalidRequest),
        ("x" * MIB, TooLarge),
    ):
        with pytest.raises(error):
            await sh(script)
    with pytest.raises(NotFound, match="no longer exists"):
        await sh("true", workspace=tmp_path / "gone")
