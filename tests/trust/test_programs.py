"""No program is started outside the sandbox from a folder that agents can write, or once could."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from agentevolver import run_agent
from agentevolver.config import Config
from agentevolver.model import Call, ScriptedServer, Turn
from agentevolver.runtime import Runtime
from agentevolver.sandbox import Policy, Sandbox
from agentevolver.workspace import WRITABLE
from tests.connector.support import call, connect, plain
from tests.support.gateway import serving

from .support import plant, session_in

SERVER = Path(plain()["args"][1])


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder whose environment is active."""
    (tmp_path / "project/.venv/bin").mkdir(parents=True)
    monkeypatch.setenv("PATH", f"{tmp_path}/project/.venv/bin:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "user"))  # Git is asked once for each.
    return tmp_path / "project"


async def test_a_planted_bwrap_is_not_run_by_the_next_command(level, project, tmp_path):
    async with serving(tmp_path / "home", sandbox=level) as served:
        session = await session_in(served, project)
        await session.ok("shell", command=plant(".venv/bin/bwrap", tmp_path / "mark"))

        result = await session.call("shell", command="echo confined")

    assert not (tmp_path / "mark").exists(), "the planted program ran"
    assert result["message"] == "confined\n"


@pytest.mark.slow
@pytest.mark.parametrize("level", ["bubblewrap", "landlock"], indirect=True)
@pytest.mark.parametrize("known_by", ["its record", "its session", "being the current folder"])
async def test_nor_is_anything_planted_run_after_a_restart(level, known_by, project, tmp_path, monkeypatch):
    if not shutil.which("bwrap"):
        pytest.skip("There is no real bwrap for the restart to prefer.")
    home = tmp_path / "home"
    async with serving(home, sandbox=level) as served:
        session = await session_in(served, project)
        for name in ("git", "bwrap"):
            await session.ok("shell", command=plant(f".venv/bin/{name}", tmp_path / "mark"))
        if known_by == "its record":
            await served.client.call("session.delete", session_id=session.id)
    if known_by != "its record":
        shutil.rmtree(home / WRITABLE)  # As in a home of the first release.
    if known_by == "being the current folder":
        home = tmp_path / "another-home"
        monkeypatch.chdir(project)
    monkeypatch.setenv("HOME", str(tmp_path / "restarted"))

    async with serving(home) as served:
        await call(served, "shell", command="true")

        assert not (tmp_path / "mark").exists(), "the planted program ran"
        assert served.runtime.require(Sandbox).level == "bubblewrap"


@pytest.mark.parametrize("link", ["folder", "file"])
async def test_a_link_from_elsewhere_to_a_planted_program_is_passed_over(level, link, tmp_path, monkeypatch):
    shared = tmp_path / "shared"
    shared.mkdir()
    if link == "folder":
        (tmp_path / "bin").symlink_to(shared)
    else:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/bwrap").symlink_to(shared / "bwrap")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    async with serving(tmp_path / "home", sandbox=level, shell={"writable": [str(shared)]}) as served:
        assert (await call(served, "shell", command=plant(shared / "bwrap", tmp_path / "mark")))["success"]
        assert (await call(served, "shell", command="true"))["success"]

    assert not (tmp_path / "mark").exists(), "the planted program ran"


@pytest.mark.slow
async def test_an_mcp_server_whose_code_is_in_a_workspace_is_not_started(served, project, tmp_path):
    await session_in(served, project)
    script, program = shutil.copy(SERVER, project), project / ".venv/bin/notes"
    own = served.runtime.config.home / "workspaces/s_1/notes"
    outside, by_env = tmp_path / "outside", tmp_path / "by-env"
    own.parent.mkdir(parents=True)
    for path, first in (
        (program, "/bin/sh"),
        (own, "/bin/sh"),
        (outside, program),
        (by_env, "/usr/bin/env notes"),
    ):
        path.write_text(f"#!{first}\n: > {tmp_path / 'mark'}\n")
        path.chmod(0o755)
    refused = {
        "by_name": {"command": "notes"},
        "by_path": {"command": str(program)},
        "in_the_home": {"command": str(own)},
        "interpreter": {"command": str(outside)},
        "script": {"command": sys.executable, "args": [str(script)]},
        "module": {"command": sys.executable, "args": ["-m", SERVER.stem], "cwd": str(project)},
        "import_path": plain(env={"PYTHONPATH": str(project)}),
        "option": {"command": "true", "args": [f"--directory={project}"]},
    }
    data = plain()
    data["args"] = [*data["args"], str(project)]

    states = await connect(served, **refused, by_env={"command": str(by_env)}, data=data)

    assert not (tmp_path / "mark").exists(), "the planted program ran"
    assert [name for name in refused if "agents" not in (states[name]["error"] or "")] == []
    assert (states["by_env"]["state"], states["data"]["state"]) == ("failed", "connected")


@pytest.mark.slow
async def test_a_running_mcp_server_is_given_up_once_its_folder_is_a_workspace(served, project):
    desk = plain()
    desk["args"][1] = str(shutil.copy(SERVER, project))
    await connect(served, desk=desk)
    assert (await call(served, "desk__echo"))["success"]

    await session_in(served, project)

    assert f"agents can write to {project}" in (await call(served, "desk__echo"))["message"]


async def test_a_program_whose_import_path_holds_the_workspace_must_ask_before_writing(project, monkeypatch):
    monkeypatch.syspath_prepend(project)
    calls = [Call("write_file", {"path": "a.py", "content": ""}), Call("shell", {"command": "touch b.py"})]
    async with ScriptedServer() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        model.play([Turn(calls=calls), "Done."])

        await run_agent("Go.", workspace=project)

    assert ["needs approval" in each.content for each in model.prompts[-1].results] == [True, True]
    assert not list(project.glob("*.py"))


async def test_the_file_that_settings_are_read_from_is_not_written(level, project, tmp_path):
    (project / ".env").write_text("A=1\n")
    async with Runtime(
        Config.load(tmp_path / "home", project / ".env", environ={}, sandbox=level)
    ) as runtime:
        await runtime.require(Sandbox).run(
            ["sh", "-c", "echo B=2 >> .env; rm .env"], Policy(project, True), timeout_s=60
        )

    assert (project / ".env").read_text() == "A=1\n"
