import pytest

from tests.sandbox.support import build_wheel, marker, sleepers


async def test_variables_last_through_errors_and_until_a_restart(session, workspace):
    (workspace / "json.py").write_text("raise SystemExit")
    (workspace / "mine.py").write_text("WORD = 'mine'")

    assert await session.ok("python_run", code="import mine\nx = 20\nprint(mine.WORD)\nx + 1") == "mine\n21\n"
    failure = await session.refusal("python_run", code="x += 1\n1 / 0")
    assert failure.startswith(
        'Traceback (most recent call last):\n  File "<cell 2>", line 2, in <module>\n    1 / 0'
    )
    for code, words in (
        ("def (", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
        ("input()", "EOFError"),
    ):
        assert words in await session.refusal("python_run", code=code)
    assert (await session.call("python_state"))["data"] == {
        "running": True,
        "variables": {"mine": "module", "x": "21"},
    }

    assert "no earlier variables" in await session.refusal("python_run", code="x", restart=True)


async def test_a_death_loses_the_variables_and_says_so(session):
    assert await session.refusal("python_run", code="import os; print('bye'); os._exit(3)") == (
        "bye\n[The process exited with code 3. The variables are lost.]"
    )
    assert await session.ok("python_run", code="1") == "1\n"


@pytest.mark.slow
async def test_a_time_out_keeps_the_variables_unless_the_code_ignores_it(open_session):
    session = await open_session(shell={"timeout_s": 1})
    deaf = "import signal, time; signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(600)"

    assert "variables are kept" in await session.refusal(
        "python_run", code="import time; x = 1; time.sleep(600)"
    )
    assert await session.ok("python_run", code="x") == "1\n"
    assert "variables are lost" in await session.refusal("python_run", code=deaf)


async def test_a_package_installed_from_the_shell_after_approval_is_there_at_once(session, workspace):
    install = f"pip install --no-index {build_wheel(workspace).name}"
    assert "ModuleNotFoundError" in await session.refusal("python_run", code="import greeting")

    await session.answering("allow_once", "shell", command=install, network=True)

    assert await session.ok("python_run", code="import greeting; greeting.WORD") == "'hello'\n"


async def test_it_is_confined_and_ends_with_its_session(session, tmp_path):
    mark = marker()
    (tmp_path / "outside").write_text("planted")
    await session.refusal("python_run", code="open('../outside').read()")
    await session.ok("python_run", code=f"import subprocess; child = subprocess.Popen(['sleep', '{mark}'])")
    assert sleepers(mark)

    await session.served.client.call("session.delete", session_id=session.id)

    assert not sleepers(mark)


@pytest.mark.slow
async def test_a_cell_may_await_and_one_that_timed_out_does_not_go_on_later(open_session):
    session = await open_session(shell={"timeout_s": 1})
    begin = "import asyncio\nqueue = asyncio.Queue()\nawait queue.put(1)\nawait queue.get()"

    assert await session.ok("python_run", code=begin) == "1\n"
    assert "variables are kept" in await session.refusal("python_run", code="print(await queue.get())")
    assert await session.ok("python_run", code="await queue.put(2)\nawait queue.get()") == "2\n"
    assert 'File "<cell 4>", line 1' in await session.refusal("python_run", code="await queue.get(0)")
    assert await session.ok("python_run", code="asyncio.run(asyncio.sleep(0, 3))") == "3\n"
