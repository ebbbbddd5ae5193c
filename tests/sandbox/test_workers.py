"""A preloaded worker: every call is alone, and no failure of one spoils the next."""

import asyncio
from contextlib import suppress

import psutil
import pytest

from agentevolver.capability import InvalidRequest
from agentevolver.sandbox import MIB, Fault, Policy, ResourceLimits, SandboxError
from tests.support.waiting import eventually

from .support import RUN, at, confining, marker, sleepers

FAULTS = [
    ("1 / 0", "error", "ZeroDivisionError"),
    ("def broken(:", "error", "SyntaxError"),
    ("result = object()", "error", "not JSON serializable"),
    ("result = float('nan')", "error", "JSON"),
    ("result = []\nfor _ in range(200): result = [result]", "error", "nested more than"),
    ("import os; os.write(3, b'nonsense\\n')", "error", "not usable JSON"),
    ("import os; os.write(3, b'[' * 50000 + b'\\n')", "error", "not usable JSON"),
    ("import os; os.write(3, b'{\"value\": 1e999}\\n')", "error", "infinity"),
    ("import os; os._exit(0)", "death", "exited with code 0"),
    ("raise SystemExit(4)", "death", "exited with code 4"),
    ("import os; os.kill(os.getpid(), 11)", "death", "signal 11"),
    ("bytearray(8 << 30)", "memory", "256 MiB"),
    ("while True: print('x' * 9999)", "flood", "printed more than"),
    ("result = 'x' * 200_000", "flood", "answer was larger"),
]


async def test_fifty_cases_take_one_interpreter_and_each_has_only_its_own_files(sandbox, worker):
    source = """
import os, tempfile
places = [".", tempfile.gettempdir()]
result = [os.getpid(), dict(state), open("in/given").read(), [os.path.exists(f"{p}/left") for p in places]]
state["seen"] = True
for place in places:
    os.makedirs(f"{place}/left/locked"); os.chmod(f"{place}/left", 0)
open("out", "w").write(result[2] * 2)
print("printed")
"""
    pids = set()
    for case in map(str, range(50)):
        reply = await worker.call(
            source, files={"in/given": case.encode()}, writable=True, collect=["out", "no"]
        )
        pids.add(reply.value[0])
        assert reply.value[1:] == [{}, case, [False, False]]
        assert (reply.files, reply.output) == ({"out": case.encode() * 2}, "printed\n")

    assert (sandbox.starts, len(pids)) == (1, 50)


async def test_each_failure_is_named_and_the_worker_answers_afterwards(sandbox):
    policy = Policy(limits=ResourceLimits(memory_bytes=256 * MIB, reply_bytes=100_000))
    async with sandbox.worker(RUN, policy) as worker:
        for source, kind, words in FAULTS:
            with pytest.raises(Fault, match=words) as raised:
                await worker.call(source)
            assert raised.value.kind == kind, source
            assert (await worker.call("result = 'well'")).value == "well"

    assert sandbox.starts == 1


async def test_an_endless_loop_times_out_with_what_it_printed(worker):
    with pytest.raises(Fault, match=r"timed out after 0\.5 s") as raised:
        await worker.call("print('so far')\nwhile True: pass", timeout_s=0.5)

    assert (raised.value.kind, raised.value.output) == ("timeout", "so far\n")
    assert (await worker.call("result = 1")).value == 1


async def test_an_earlier_request_is_nowhere_in_a_later_childs_memory(worker):
    # The needle is only ever spelt backwards, or the search would find itself.
    search = """
result = False
with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", buffering=0) as memory:
    for span, rights, *_ in map(str.split, maps.readlines()):
        start, end = (int(each, 16) for each in span.split("-"))
        if rights.startswith("rw"):
            memory.seek(start)
            try:
                result |= b"esac-tuo-dleh" in memory.read(end - start)[::-1]
            except OSError:
                pass
"""
    assert (await worker.call(f"'held-out-case'\n{search}")).value is True
    assert (await worker.call(search)).value is False
    # Under Landlock the supervisor reads the path of each file that is opened, and must keep no more.
    await worker.call("import ctypes; ctypes.CDLL(None).open(b'/etc/passwd\\0' + b'held-out-case' * 250, 0)")
    assert (await worker.call(search)).value is False


async def test_a_descendant_neither_survives_its_call_nor_answers_the_next(worker):
    mark = marker()
    source = f"""
import os
reader, writer = os.pipe()
if os.fork() == 0:
    os.setsid(); os.set_inheritable(3, True); os.execvp("sleep", ["sleep", "{mark}"])
os.close(writer); os.read(reader, 1)
os.write(3, b'{{"value": "first"}}\\n{{"value": "forged"}}\\n')
"""
    assert (await worker.call(source)).value == "first"
    assert not sleepers(mark)
    assert (await worker.call("result = 'own'")).value == "own"


@confining
async def test_a_child_cannot_touch_the_process_that_forks_the_next(worker, sandbox):
    source = """
import os, resource, signal
parent, result = os.getppid(), []
for name, attempt in {
    "memory": lambda: open(f"/proc/{parent}/mem", "r+b"),
    "control socket": lambda: os.readlink(f"/proc/{parent}/fd/0"),
    "limits": lambda: resource.prlimit(parent, resource.RLIMIT_NOFILE, (1, 1)),
    "priority": lambda: os.setpriority(os.PRIO_PROCESS, parent, 19),
}.items():
    try:
        attempt()
        result.append(name)
    except OSError:
        pass
"""
    assert (await worker.call(source)).value == []
    if not any("signals" in gap for gap in sandbox.not_blocked):
        for number in (2, 15, 19, 9):
            await worker.call(
                f"import os, contextlib\nwith contextlib.suppress(OSError): os.kill(os.getppid(), {number})"
            )
    assert (await worker.call("result = 1")).value == 1


@confining
async def test_a_scratch_workspace_is_read_only_unless_the_call_says_otherwise(worker):
    write = "open('a', 'w').write('changed')"

    with pytest.raises(Fault, match=r"Read-only|Permission denied"):
        await worker.call(write, files={"a": b"given"})
    assert (await worker.call(write, writable=True, collect=["a"])).files == {"a": b"changed"}


async def test_only_regular_files_inside_the_scratch_workspace_go_in_or_come_out(worker, tmp_path):
    (tmp_path / "outside").write_text("planted")
    source = (
        f"import os; os.symlink('{tmp_path}/outside', 'a'); os.symlink('{tmp_path}', 'b'); os.mkfifo('c')"
    )

    assert (await worker.call(source, writable=True, collect=["a", "b/outside", "c"])).files == {}
    for files in ({"../a": b""}, {str(tmp_path / "a"): b""}, {"a": b"", "a/b": b""}):
        with pytest.raises(InvalidRequest):
            await worker.call("", files=files)
    assert (await worker.call("import os; result = os.listdir()")).value == []


@at("process")
async def test_a_tree_too_deep_to_walk_is_still_wiped(worker):
    await worker.call("import os\nfor _ in range(1200): os.mkdir('deep'); os.chdir('deep')", writable=True)

    assert (await worker.call("import os; result = os.listdir()", writable=True)).value == []


@at("process")
async def test_large_requests_and_odd_text_cross_intact(worker):
    reply = await worker.call(f"result = ['{'é' * 500_000}', '\\ud800', 2**80, None]")

    assert reply.value == ["é" * 500_000, "?", 2**80, None]


async def test_granted_packages_and_secrets_reach_the_handler(sandbox, tmp_path):
    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/granted.py").write_text("import os\nKEY = os.environ['KEY']")
    policy = Policy(packages=(tmp_path / "packages",), env={"KEY": "granted-key"})

    reply = await sandbox.call(RUN, "from granted import KEY as result", policy, session_id="s")

    assert reply.value == "granted-key"
    commands = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # The call's own process may be going.
            commands += child.cmdline()
    assert commands and "granted-key" not in " ".join(commands)


@at("process")
async def test_a_broken_sandbox_is_not_blamed_on_the_code(sandbox):
    with pytest.raises(SandboxError, match="no attribute 'missing'"):
        await sandbox.call("tests.sandbox.handlers:missing", "", Policy(), session_id="s")
    with pytest.raises(SandboxError, match="supervisor was killed"):
        await sandbox.call(
            RUN, "import os; os.kill(os.getppid(), 9); os.read(3, 1)", Policy(), session_id="s"
        )

    assert (await sandbox.call(RUN, "result = 1", Policy(), session_id="s")).value == 1


async def test_a_cancelled_call_is_stopped(sandbox):
    mark = marker()
    source = f"import subprocess; subprocess.run(['sleep', '{mark}'])"
    calling = asyncio.create_task(sandbox.call(RUN, source, Policy(), session_id="s"))
    await eventually(lambda: sleepers(mark))

    calling.cancel()
    with pytest.raises(asyncio.CancelledError):
        await calling

    assert not sleepers(mark)


async def test_a_dialogue_keeps_its_state_through_an_error_but_not_a_death(sandbox):
    worker = await sandbox.stateful_worker(RUN, Policy())
    assert (await worker.ask("state['n'] = 1; print('one')")).output == "one\n"
    with pytest.raises(Fault, match="KeyError"):
        await worker.ask("state['missing']")

    reply = await worker.ask("result = state['n']")
    assert (reply.value, reply.output, worker.alive) == (1, "", True)

    with pytest.raises(Fault, match="exited with code 9"):
        await worker.ask("import os; os._exit(9)")
    assert not worker.alive


async def test_a_warm_worker_is_not_used_on_a_workspace_that_was_replaced(sandbox, workspace):
    async def listing():
        return await sandbox.call(RUN, "import os; result = os.listdir()", Policy(workspace), session_id="s")

    assert (await listing()).value == []
    workspace.rename(workspace.with_name("old"))
    (workspace / "new").mkdir(parents=True)

    assert (await listing()).value == ["new"]


async def test_a_warm_call_finds_nothing_of_the_one_before(sandbox):
    mark = marker()
    source = f"""
import os, subprocess, tempfile
result = os.path.exists(left := tempfile.gettempdir() + "/left")
open(left, "w").close()
subprocess.Popen(["sleep", "{mark}"], start_new_session=True)
"""
    for _ in range(3):
        assert (await sandbox.call(RUN, source, Policy(), session_id="s")).value is False
    await sandbox.call(RUN, "", Policy(), session_id="s")

    assert not sleepers(mark) and sandbox.starts == 1


async def test_the_next_child_rehearses_unheard_while_it_waits(sandbox, workspace):
    def call(source, **more):
        return sandbox.call(RUN, source, Policy(workspace, writable=True), session_id="s", **more)

    await call("", rehearsal="state['warm'] = True; open('rehearsed', 'w').close(); result = 'unheard'")
    await eventually((workspace / "rehearsed").exists)

    assert [(await call("result = state")).value for _ in range(2)] == [{"warm": True}, {}]


PANDAS = """
import os, pathlib, unittest.mock
LOADED_BY, USED_BY = os.getpid(), []

def read_csv(file):
    USED_BY.append(os.getpid())
    if os.getpid() != LOADED_BY:
        pathlib.Path("rehearsed").touch()
    return unittest.mock.MagicMock()
"""


@at("bubblewrap")
async def test_a_waiting_child_rehearses_with_pandas_unless_its_call_has_come(sandbox, workspace, tmp_path):
    (packages := tmp_path / "packages").mkdir()
    (packages / "pandas.py").write_text(PANDAS)
    policy = Policy(workspace, writable=True, packages=(packages,), preload=("pandas",))

    async def uses(rehearsal=None):
        source = "import os, pandas; result = pandas.USED_BY.count(os.getpid())"
        return (await sandbox.call(RUN, source, policy, session_id="s", rehearsal=rehearsal)).value

    assert await uses("") == 0
    await eventually((workspace / "rehearsed").exists)
    assert await uses("import select; open('waiting', 'w').close(); select.select([3], [], [])") == 1
    await eventually((workspace / "waiting").exists)
    assert await uses() == 0


async def parent_of(sandbox, session_id):
    return (
        await sandbox.call(RUN, "import os; result = os.getppid()", Policy(), session_id=session_id)
    ).value


@at("process")
async def test_the_pool_starts_nothing_until_called_never_shares_and_drops_the_longest_idle(start):
    sandbox = await start(max_workers=2)
    assert sandbox.starts == 0

    first, second, again, third = [await parent_of(sandbox, session_id) for session_id in "abac"]

    assert first == again and len({first, second, third}) == sandbox.starts == 3
    assert [psutil.pid_exists(pid) for pid in (first, second, third)] == [True, False, True]


@at("process")
async def test_calls_beyond_the_bound_wait_their_turn(start):
    sandbox = await start(max_workers=2)

    parents = await asyncio.gather(*(parent_of(sandbox, "a") for _ in range(12)))

    assert len(set(parents)) == sandbox.starts == 2


@at("process")
async def test_an_idle_worker_is_reaped(start):
    sandbox = await start(idle_s=0.1)
    first = await parent_of(sandbox, "a")

    await eventually(lambda: not psutil.pid_exists(first))

    assert await parent_of(sandbox, "a") != first
