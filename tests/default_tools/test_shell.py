import re
import tomllib

import pytest

from agentevolver.capability import Forbidden
from agentevolver.sandbox import ShellSettings
from agentevolver.tool.default.web import WebSettings
from tests.sandbox.support import marker, sleepers
from tests.support.docs import code_blocks
from tests.support.waiting import eventually

from .conftest import Session


async def test_a_command_reports_its_output_and_how_it_ended(session):
    assert await session.ok("shell", command="echo 'é $x'") == "é $x\n"
    assert await session.ok("shell", command="true") == "[No output.]"
    assert (
        await session.refusal("shell", command="echo no >&2; exit 2")
        == "no\n[The process exited with code 2.]"
    )
    assert "Use `background`" in await session.ok("shell", command="sleep 600 &")
    assert await session.refusal("shell", command="echo so far; sleep 600", timeout_s=1) == (
        "so far\n[It timed out after 1 s and was stopped.]"
    )
    assert "in seconds" in await session.refusal("shell", command="true", timeout_s=120_000)


async def test_the_servers_keys_do_not_reach_a_command(open_session, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "planted-provider-key")
    session = await open_session(environ={"OPENAI_API_KEY": "planted-provider-key"})

    names = await session.ok("shell", command="env | cut -d= -f1")

    assert "PATH" in names and not re.search("API_KEY|AGENTEVOLVER", names)


async def test_long_output_is_cut_but_kept_whole(open_session):
    session = await open_session(shell={"output_bytes": 1000})

    result = await session.call("shell", command="seq 1000")

    log = re.search(r"is in (\S+):", result["message"])[1]
    assert "\n500\n" not in result["message"]
    assert await session.ok("shell", command=f"sed -n 500p {log}") == "500\n"
    lines, offset = [], 0
    while offset < result["data"]["output_bytes"]:
        page = await session.call("job", id=result["data"]["job"], offset=offset)
        lines += page["message"].splitlines()[:-1]
        offset = page["data"]["next_offset"]
    assert lines == [str(number) for number in range(1, 1001)]


async def test_another_session_in_the_workspace_spares_a_running_jobs_log(session, workspace, monkeypatch):
    monkeypatch.setattr("agentevolver.tool.default.shell.MAX_KEPT_LOGS", 1)
    started = await session.call("shell", command="echo early; touch said; sleep 600", background=True)
    await eventually((workspace / "said").exists)
    other = Session(
        session.served, await session.served.client.call("session.create", workspace=str(workspace))
    )
    for _ in range(3):
        job = (await other.call("shell", command="echo late", background=True))["data"]["job"]
        await other.ok("job", id=job, action="wait")

    assert "early" in await session.ok("job", id=started["data"]["job"], action="stop")


async def test_a_job_whose_log_made_room_for_newer_ones_says_so(session, monkeypatch):
    monkeypatch.setattr("agentevolver.tool.default.shell.MAX_KEPT_LOGS", 1)
    jobs = []
    for word in ("first", "second", "third"):
        jobs.append((await session.call("shell", command=f"echo {word}", background=True))["data"]["job"])
        assert word in await session.ok("job", id=jobs[-1], action="wait")

    assert "Its output is gone" in await session.ok("job", id=jobs[0])
    assert "third" in await session.ok("job", id=jobs[2])


async def test_a_background_job_can_be_read_awaited_and_stopped_by_its_own_session_only(session, workspace):
    mark = marker()
    endless = (await session.call("shell", command=f"echo up; sleep {mark}", background=True))["data"]["job"]
    brief = (await session.call("shell", command="echo done", background=True))["data"]["job"]
    await eventually(lambda: sleepers(mark))
    other = await session.served.client.call("session.create", workspace=str(workspace))

    assert await session.ok("job", id=brief, action="wait") == "done\n[The process exited with code 0.]"
    assert await session.ok("job", id=endless) == "up\n[It is still running. Read on with offset=3.]"
    assert f"{brief} (echo done)" in await session.refusal("job", id="unknown")
    foreign = await session.served.client.call(
        "tool.call", name="job", arguments={"id": endless, "action": "stop"}, session_id=other["session_id"]
    )
    assert not foreign["success"] and sleepers(mark)
    await session.ok("job", id=endless, action="stop")
    assert not sleepers(mark)


async def test_the_network_needs_approval(session, workspace):
    arguments = {"command": "touch ran", "network": True}

    request, rejected = await session.answering("reject", "shell", **arguments)
    assert request["arguments"] == arguments and "network" in request["prompt"]
    assert not rejected["success"] and not (workspace / "ran").exists()

    await session.answering("allow_once", "shell", **arguments)
    assert (workspace / "ran").exists()


@pytest.mark.parametrize(
    ("tool", "arguments"), [("shell", {"command": "echo 1"}), ("python_run", {"code": "1"})]
)
async def test_without_confinement_all_code_needs_approval_and_users_get_none(open_session, tool, arguments):
    session = await open_session(sandbox="process")
    analyst = await session.served.connect_as("analyst")

    request, result = await session.answering("allow_once", tool, **arguments)

    assert "no sandbox" in request["prompt"] and result["message"] == "1\n"
    with pytest.raises(Forbidden):
        await analyst.call("tool.call", name=tool, arguments=arguments)


def test_the_manual_shows_every_setting_with_its_default():
    (block,) = code_blocks("docs/tools.md", "toml")

    defaults = {kind.table: kind().model_dump(mode="json") for kind in (ShellSettings, WebSettings)}

    assert tomllib.loads(block) == defaults
