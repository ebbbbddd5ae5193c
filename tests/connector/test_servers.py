import asyncio
import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from agentevolver.connector import Connectors
from agentevolver.model.scripted import Call, Turn
from tests.extension.support import Evolved, double
from tests.support.gateway import ServerProcess, run_cli, run_task, serving
from tests.support.waiting import eventually

from .support import call, configure, connect, plain

SECRET = "a-granted-service-secret"


def pids_in(home):
    path = home / "mcp" / "pids"
    return [int(pid) for pid in path.read_text().split()] if path.exists() else []


async def new_session(served):
    return (await served.client.call("session.create"))["session_id"]


async def test_the_first_task_after_start_up_can_use_a_servers_tools(tmp_path):
    async with serving(configure(tmp_path, desk=plain()), mcp={"wait_s": 120}) as served:
        served.model.play([Turn(calls=[Call("desk__echo", {"word": "hi"}), Call("desk__picture")]), "Done."])
        await run_task(served.client, await new_session(served))
        listed = (await served.client.call("capability.list"))["capabilities"]

    echo, picture = served.model.prompts[1].results
    assert "desk__write" in served.model.prompts[0].tools
    assert json.loads(echo.content) == {"tool": "echo", "arguments": {"word": "hi"}}
    assert [image.data for image in picture.images] == ["aGk="]
    assert sum(each["source"] == "mcp:desk" for each in listed) == 8


async def test_a_withdrawn_tool_does_not_hide_a_servers_tool_of_the_same_name(served):
    evolved = Evolved(served.client, "desk__echo")
    await evolved.ship(double(name=evolved.name))
    await evolved.ask("rollback")
    await connect(served, desk=plain())

    assert (await evolved.call(word="hi"))["success"]


async def test_a_tool_that_may_mutate_asks_first_unless_the_file_approves_it(served):
    await connect(served, asks=plain(), trusted=plain(autoApprove=["wr*"]))
    session_id = await new_session(served)

    assert (await call(served, "trusted__write"))["success"]
    assert "needs approval" in (await call(served, "asks__write"))["message"]

    arguments = {"row": 7}
    calling = asyncio.create_task(
        served.client.call("tool.call", name="asks__write", arguments=arguments, session_id=session_id)
    )
    async with served.client.subscribe(session_id) as events:
        request = await anext(event.payload async for event in events if event.type == "approval.requested")
    await served.client.call("approval.respond", approval_id=request["approval_id"], decision="allow_once")
    assert request["arguments"] == (await calling)["data"]["arguments"] == arguments

    await served.client.call("session.mode.set", session_id=session_id, mode="plan")
    planned = await served.client.call("tool.call", name="trusted__write", session_id=session_id)
    assert "plan mode" in planned["message"]


@pytest.mark.slow
async def test_a_server_that_is_limited_to_other_agents_is_neither_offered_nor_run(served):
    await connect(served, theirs=plain(agents=["research*"]), ours=plain(agents=["default"], tools=["echo"]))
    served.model.play([Turn(calls=[Call("theirs__echo")]), "Done."])

    await run_task(served.client, await new_session(served))

    assert [name for name in served.model.prompts[0].tools if "__" in name] == ["ours__echo"]
    assert "limited to other agents" in served.model.prompts[1].results[0].content


async def test_a_child_gets_only_the_secrets_that_its_entry_names_and_none_comes_back(tmp_path):
    environ = {"GRANTED": SECRET, "OTHER_API_KEY": "a-key-that-was-not-granted", "ZONE": "Europe/Lisbon"}
    env = {"SERVICE_KEY": "${GRANTED}", "PLACE": "${ZONE}", "LEVEL": "${UNSET:-info}"}
    async with serving(tmp_path, environ=environ) as served:
        statuses = await connect(served, desk=plain(env=env), broken=plain("dies", env=env))
        about = (await call(served, "desk__about"))["data"]
        inherited = psutil.Process(about["pid"]).environ()

    usual = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"}
    granted = {name: value for name, value in inherited.items() if name not in usual}
    assert granted == {"SERVICE_KEY": SECRET, "PLACE": "Europe/Lisbon", "LEVEL": "info"}
    assert (about["env"]["SERVICE_KEY"], about["env"]["PLACE"]) == ("[redacted]", "Europe/Lisbon")
    assert about["cwd"] == str(tmp_path / "mcp")
    assert "The key [redacted] was refused It exited with status 1" in statuses["broken"]["error"]


async def test_each_bad_server_is_reported_and_the_good_one_works(served):
    statuses = await connect(
        served,
        good=plain(colour="red"),
        absent={"command": "no-such-program"},
        unset=plain(env={"KEY": "${NOT_SET_ANYWHERE}"}),
        malformed={"command": "x", "args": "--one --two"},
        lost=plain(cwd="nowhere"),
        off=plain(disabled=True),
    )

    assert (await call(served, "good__echo"))["success"]
    assert "'colour' is not known" in statuses["good"]["warnings"][0]
    assert statuses["off"]["state"] == "disabled"
    causes = {
        "absent": "Cannot run no-such-program",
        "unset": "needs NOT_SET_ANYWHERE",
        "malformed": "args",
        "lost": "is not a folder",
    }
    for name, cause in causes.items():
        assert statuses[name]["state"] == "failed"
        assert cause in statuses[name]["error"]
    seen_by_user = await (await served.connect_as("analyst")).call("mcp.list")
    assert {each["error"] for each in seen_by_user["servers"]} == {None}


async def test_an_argument_may_begin_at_the_users_home(served, monkeypatch):
    monkeypatch.setenv("HOME", str(Path(__file__).parent))

    statuses = await connect(served, desk=plain() | {"args": ["-S", "~/plain_server.py", "", "[]"]})

    assert statuses["desk"]["state"] == "connected"


async def test_a_stalled_call_times_out_and_holds_up_no_other(served):
    await connect(served, desk=plain(timeout_s=600), brief=plain(timeout_s=0.1))
    session_id = await new_session(served)
    served.model.play([Turn(calls=[Call("desk__stall")])])
    task = await served.client.call("task.submit", session_id=session_id, content="Go.")
    async with served.client.subscribe(session_id) as events:
        await anext(event async for event in events if event.type == "tool.started")

    failed = await call(served, "desk__fail")
    assert (failed["success"], failed["message"]) == (False, "No such ticket.")
    assert "No answer came in 0.1 s" in (await call(served, "brief__stall"))["message"]
    assert (await served.client.call("task.cancel", task_id=task["task_id"]))["cancelled"]
    assert (await call(served, "desk__echo"))["success"]


async def test_a_server_that_crashes_is_started_again_and_the_call_is_not_repeated(served):
    await connect(served, desk=plain())
    pids = set()
    for _ in range(3):
        pids.add((await call(served, "desk__about"))["data"]["pid"])
        assert "may have had its effect" in (await call(served, "desk__crash"))["message"]

    assert len(pids) == 3


@pytest.mark.slow
async def test_a_connection_lasts_until_its_own_entry_changes(served):
    async def pid(name):
        return (await call(served, f"{name}__about"))["data"]["pid"]

    home, connectors = served.runtime.config.home, served.runtime.require(Connectors)
    await connect(served, kept=plain(), edited=plain(), dropped=plain())
    before = {name: await pid(name) for name in ("kept", "edited", "dropped")}

    configure(home, kept=plain(), edited=plain(env={"A": "1"}))
    await eventually(lambda: len(connectors.statuses()) == 2)
    assert await pid("edited") != before["edited"]
    assert not psutil.pid_exists(before["edited"])
    await eventually(lambda: not psutil.pid_exists(before["dropped"]))

    (home / "mcp.json").write_text('{"mcpServers": {\n  "kept" {}}}')
    assert "line 2, column 10" in (await served.client.call("mcp.list"))["problem"]
    assert await pid("kept") == before["kept"]
    assert (await served.client.call("mcp.reconnect", name="kept"))["state"] == "connected"
    assert await pid("kept") != before["kept"]


async def test_a_tool_that_a_server_adds_appears(served):
    await connect(served, desk=plain())

    await call(served, "desk__grow")

    await eventually(lambda: "desk__grown" in served.runtime.require(Connectors).statuses()[0].tools)


async def test_odd_names_reach_the_right_tool_and_a_malformed_tool_disables_only_itself(served):
    odd = {"type": "object", "properties": {"$filter": {"type": "string"}}, "required": ["$filter"]}
    tools = [
        {"name": "a.b", "inputSchema": odd},
        {"name": "a_b", "inputSchema": {}, "outputSchema": 5},
        {"name": "listy", "inputSchema": []},
        {"name": "typo", "inputSchema": {"type": "object", "properties": {"n": {"type": "int"}}}},
        {"name": "dangling", "inputSchema": {"properties": {"n": {"$ref": "#/$defs/gone"}}}},
        "not a tool",
    ]
    status = (await connect(served, desk=plain(extra=tools, autoApprove=["*"])))["desk"]
    (dotted,) = [name for name in status["tools"] if name.startswith("desk__a_b_")]
    (argument,) = (await served.client.call("tool.get", name=dotted))["parameters"]["required"]

    assert (await call(served, "desk__a_b"))["data"]["tool"] == "a_b"
    answer = await call(served, dotted, **{argument: "x"})
    assert answer["data"] == {"tool": "a.b", "arguments": {"$filter": "x"}}
    assert "Bad arguments" in (await call(served, dotted, **{argument: 5}))["message"]
    assert sorted(warning.split()[2] for warning in status["warnings"]) == [
        "dangling",
        "listy",
        "typo",
        "with",
    ]


@pytest.mark.slow
async def test_a_server_that_never_answers_holds_up_no_task_and_is_reaped_at_the_stop(tmp_path):
    home = configure(tmp_path, stuck=plain("hang", start_timeout_s=600), desk=plain())
    async with serving(home, mcp={"wait_s": 0.1}) as served:
        assert (await call(served, "desk__echo"))["success"]
        served.model.play(["Done."])
        events = await run_task(served.client, await new_session(served))
        await eventually(lambda: pids_in(home))

        assert events[-1].type == "task.completed"
        assert [each.state for each in served.runtime.require(Connectors).statuses()] == [
            "connected",
            "connecting",
        ]

    assert not any(map(psutil.pid_exists, pids_in(home)))


@pytest.mark.slow
async def test_a_failed_start_and_a_stop_each_end_a_server_that_ignores_them(tmp_path):
    async with serving(tmp_path) as served:
        statuses = await connect(served, stuck=plain("hang", start_timeout_s=2))
        assert "did not answer within 2 s" in statuses["stuck"]["error"]
        assert not any(map(psutil.pid_exists, pids_in(tmp_path)[:2]))
        assert (await connect(served, desk=plain("stubborn")))["desk"]["state"] == "connected"
        assert all(map(psutil.pid_exists, pids_in(tmp_path)[-2:]))

    assert not any(map(psutil.pid_exists, pids_in(tmp_path)))


@pytest.mark.slow
async def test_no_child_outlives_a_gateway_that_is_killed(tmp_path):
    home = configure(tmp_path / "home", desk=plain("stubborn"))
    async with ServerProcess(home) as server:
        status, output, _ = await run_cli(home, "connector", "list")
        assert (status, output.split()[-3:]) == (0, ["desk", "connected", "8"])
        assert [psutil.pid_exists(pid) for pid in pids_in(home)] == [True, True]

        await server.kill()

        await eventually(lambda: not any(map(psutil.pid_exists, pids_in(home))))


@pytest.mark.slow
def test_the_sdk_is_not_imported_when_no_server_is_configured(tmp_path):
    script = """
import asyncio, sys
from agentevolver.config import Config
from agentevolver.connector import Connectors
from agentevolver.runtime import Runtime

async def main():
    async with Runtime(Config.load(sys.argv[1])) as runtime:
        await runtime.require(Connectors).settle()
    print("mcp" in sys.modules)

asyncio.run(main())
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "False\n"
