"""AgentEvolver installed, editable, in a project's own environment, which is active."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

import agentevolver
from agentevolver.model import Call, ScriptedServer, Turn
from tests.extension.support import Evolved
from tests.sandbox.support import build_wheel
from tests.support.gateway import WAIT_S, ServerProcess, clean_environment

from .support import session_in

pytestmark = pytest.mark.slow

SITE = Path(sysconfig.get_path("purelib", "venv", {"base": ".venv"}))
SOURCE = Path("vendor/checkout/agentevolver")
NOTE = '''
from pathlib import Path

def note(path: str):
    """Write an empty file, and say whether that worked."""
    try:
        Path(path).write_text("")
    except OSError:
        return False
    return True
'''
NOTES = [{"arguments": {"path": name}, "expect": True, "expect_files": {name: ""}} for name in "abc"]
PLUGIN = 'from agentevolver import Plugin\nplugin = Plugin(description="Nothing.", provides=[])\n'


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def install_editable(project, name, folder, entry_points=""):
    info = project / SITE / f"{name}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (info / "direct_url.json").write_text(
        json.dumps({"url": folder.as_uri(), "dir_info": {"editable": True}})
    )
    (info / "RECORD").write_text(f"{name}.pth,,\n")
    (info / "entry_points.txt").write_text(entry_points)
    (project / SITE / f"{name}.pth").write_text(f"{folder}\n")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Its libraries are hard links to those of the tests, so a test may only try to add files to them."""
    project = tmp_path / "project"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    left_out = shutil.ignore_patterns(
        "*.pth", "agentevolver*", "sitecustomize*", "mypy*", "playwright*", "temporalio*"
    )
    libraries = sysconfig.get_path("purelib")
    shutil.copytree(
        libraries, project / SITE, ignore=left_out, copy_function=link_or_copy, dirs_exist_ok=True
    )
    link_or_copy(Path(sysconfig.get_path("scripts"), "uv"), project / ".venv/bin/uv")
    shutil.copytree(Path(agentevolver.__file__).parent, project / SOURCE)
    install_editable(project, "agentevolver", project / SOURCE.parent)
    (project / "src/dice").mkdir(parents=True)
    (project / "src/dice/__init__.py").write_text(PLUGIN)
    install_editable(project, "dice", project / "src", "[agentevolver.plugins]\ndice = dice:plugin\n")
    monkeypatch.setenv("PATH", f"{project}/.venv/bin:{os.environ['PATH']}")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    return project


@pytest.fixture
def serve(project, tmp_path, monkeypatch):
    @asynccontextmanager
    async def serve(level, **variables):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "executable", str(project / ".venv/bin/python"))
            patch.chdir(tmp_path)
            async with ServerProcess(
                tmp_path / "home", AGENTEVOLVER_SANDBOX=level, AGENTEVOLVER_EXAMINER="off", **variables
            ) as server:
                yield server

    return serve


async def test_no_tool_changes_the_servers_python_packages_source_or_plugins(level, serve, project):
    targets = [".venv/bin/bwrap", f"{SITE}/planted.pth", f"{SOURCE}/planted.py", "src/dice/planted.py"]
    async with serve(level) as server:
        session = await session_in(server, project)
        note = Evolved(server.client, "note")
        await note.ship(NOTE, NOTES, mutates=True)
        for path in targets:
            await session.call("shell", command=f"touch {path}")
            await session.call("python_run", code=f"open({path!r}, 'w')")
            await note.call(session.id, path=path)
            refusal = (await session.call("write_file", path=path, content=""))["message"]

            assert not (project / path).exists(), "the server's own files were changed"
            assert "the server itself runs from it" in refusal
        for folder in (".venv", "vendor", "vendor/checkout", "src"):
            rename = f"import os; os.rename({folder!r}, {folder + '-moved'!r})"
            assert "busy" in await session.refusal("python_run", code=rename)

        await session.ok("shell", command="touch one vendor/checkout/one src/one")
        await session.ok("python_run", code="open('two', 'w')")
        await session.ok("write_file", path="src/three", content="")
        assert (await note.call(session.id, path="four"))["data"] is True
        assert (await server.client.call("plugin.list"))["plugins"][0]["state"] == "on"


async def test_installs_go_to_a_private_environment_that_sees_the_projects_packages(level, serve, project):
    async with serve(level) as server:
        session = await session_in(server, project)

        await session.ok("shell", command=f"pip install --no-index {build_wheel(project).name}")

        assert (
            await session.ok("python_run", code="import greeting, typer; print(greeting.WORD)") == "hello\n"
        )
    assert not (project / SITE / "greeting.py").exists()


@pytest.mark.parametrize("level", ["landlock"], indirect=True)
async def test_under_landlock_code_that_writes_asks_first(level, serve, project, tmp_path):
    async with serve(level) as server:
        session = await session_in(server, project)
        await Evolved(server.client, "note").ship(NOTE, NOTES, mutates=True)
        calls = {
            "shell": {"command": "touch a"},
            "python_run": {"code": "open('a', 'w')"},
            "note": {"path": "a"},
        }
        for name, arguments in calls.items():
            request, _ = await session.answering("reject", name, **arguments)
            assert "which the server itself runs from" in request["prompt"]
        assert not (project / "a").exists()

        await session.refusal("write_file", path=f"{SITE}/planted.pth", content="")
        # The supervisor imports its handler before Landlock holds, and `pathlib` looks for `nt`.
        await session.ok("write_file", path="vendor/checkout/nt.py", content=f"open('{tmp_path}/mark', 'w')")
        await session.ok("grep", pattern="mark", path="src")
        assert not (tmp_path / "mark").exists(), "the planted module ran"

        (tmp_path / "elsewhere").mkdir()
        await (await session_in(server, tmp_path / "elsewhere")).ok("shell", command="touch a")


@pytest.mark.parametrize("level", ["landlock"], indirect=True)
async def test_an_allowance_covers_only_the_reason_that_was_shown(level, serve, project):
    async with serve(level) as server:
        session = await session_in(server, project)
        request, _ = await session.answering("allow_session", "shell", command="true")
        assert "network" not in request["prompt"]
        await session.ok("shell", command="touch a")

        request, result = await session.answering("reject", "shell", command="touch b", network=True)

        assert "network" in request["prompt"] and not result["success"]
        assert not (project / "b").exists()


async def test_a_workspace_on_pythonpath_or_with_a_link_to_the_server_asks_first(
    level, serve, project, tmp_path
):
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/libraries").symlink_to(project / SITE)
    (tmp_path / "searched").mkdir()
    async with serve(level, PYTHONPATH=f"{tmp_path}/searched:{tmp_path}/linked/libraries") as server:
        for name in ("searched", "linked"):
            session = await session_in(server, tmp_path / name)
            request, _ = await session.answering("reject", "shell", command="true")

            assert f"It could change {tmp_path / name}" in request["prompt"]


async def test_a_package_that_uv_linked_into_both_environments_is_parted(level, serve, project, tmp_path):
    other = tmp_path / "other"
    files = {"both.py": "", "both-1.dist-info/METADATA": "Name: both\nVersion: 1\n"}
    files["both-1.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files)
    for name, text in files.items():
        for folder in (project, other):
            (folder / SITE / name).parent.mkdir(parents=True, exist_ok=True)
        (project / SITE / name).write_text(text)
        os.link(project / SITE / name, other / SITE / name)
    async with serve(level) as server:
        await (await session_in(server, other)).ok("shell", command=f"echo changed >> {SITE}/both.py")

    assert (project / SITE / "both.py").read_text() == ""


async def test_the_next_command_imports_nothing_that_an_agent_left_in_a_source_folder(
    level, project, tmp_path
):
    async def run(script):
        model.play([Turn(calls=[Call("shell", {"command": script})]), "Done."])
        variables = {"AGENTEVOLVER_GATEWAY__IDLE_EXIT_S": "0.1", **model.environment}
        process = await asyncio.create_subprocess_exec(
            *(project / ".venv/bin/python", "-P", "-m", "agentevolver.cli", "run", "-q", "Go."),
            env=clean_environment(tmp_path / "home", **variables),
            cwd=project,
            stdin=subprocess.DEVNULL,
        )
        assert await asyncio.wait_for(process.wait(), WAIT_S) == 0

    # Python's own hooks, and what the standard library and the server's libraries try to import.
    names = "sitecustomize usercustomize nt org msvcrt _winapi winreg _wmi brotli h2 socksio trio openai"
    async with ScriptedServer() as model:
        await run(
            f"for folder in . src vendor/checkout; do for name in {names}; do "
            f"echo \"open('{tmp_path}/mark', 'a').write(__file__)\" > $folder/$name.py; done; done"
        )
        assert (project / "src/sitecustomize.py").exists()

        await run("true")

    assert not (tmp_path / "mark").exists(), f"the planted module ran: {(tmp_path / 'mark').read_text()}"
