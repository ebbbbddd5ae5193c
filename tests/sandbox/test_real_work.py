"""Confined must still be useful, at every level."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from agentevolver.capability import Forbidden
from agentevolver.sandbox.folders import Folders

from .support import at, build_wheel


@pytest.mark.slow
async def test_in_a_repository_with_its_own_venv_pytest_runs_and_git_commits(
    sh, workspace, tmp_path, monkeypatch
):
    (tmp_path / ".gitconfig").write_text(
        '[user]\nname = "The \\"Data\\" Analyst"\nemail = analyst@example.com\n'
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    subprocess.run(["git", "init", "-q", workspace], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", workspace / ".venv"], check=True)
    # pytest is lent to the project, which saves a download.
    lent = Path(sysconfig.get_path("purelib"))
    (next(workspace.glob(".venv/lib/*/site-packages")) / "lent.pth").write_text(f"{lent}\n")
    (workspace / "test_it.py").write_text(
        f"import sys\ndef test_it(tmp_path):\n    assert sys.prefix == {str(workspace / '.venv')!r}\n"
    )

    outcome = await sh(
        "python -m pytest -q && git add test_it.py && git commit -qm Test",
        development=True,
        readable=(lent,),
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    )

    assert outcome.ok and "1 passed" in outcome.output, outcome.output
    log = subprocess.run(
        ["git", "log", "--format=%an <%ae> %s"], cwd=workspace, capture_output=True, text=True
    )
    assert log.stdout == 'The "Data" Analyst <analyst@example.com> Test\n'


async def test_a_package_installed_by_one_command_is_there_for_the_next_but_not_elsewhere(
    sh, workspace, tmp_path
):
    wheel = build_wheel(workspace)
    (tmp_path / "other").mkdir()
    use = "python -c 'import greeting; print(greeting.WORD)'"

    installed = await sh(f"pip install --no-index {wheel.name}", development=True)

    assert installed.ok, installed.output
    assert (await sh(use, development=True)).output == "hello\n"
    assert "No module named" in (await sh(use, development=True, workspace=tmp_path / "other")).output
    assert list(workspace.iterdir()) == [wheel]


async def test_home_and_the_temporary_folder_last_until_the_workspace_is_forgotten(sh, sandbox, workspace):
    await sh("echo one > ~/note; echo two > $TMPDIR/note", development=True)
    assert (await sh("cat ~/note $TMPDIR/note", development=True)).output == "one\ntwo\n"

    await sandbox.forget(workspace)
    assert not (await sh("cat ~/note || cat $TMPDIR/note", development=True)).ok


async def test_a_fresh_workspace_inside_the_home_works(sh, sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    workspace = sandbox.home / "workspaces/one"
    workspace.mkdir(parents=True)

    script = "git init -q && cat <(echo x) > a && git add a && git commit -qm A && git log --format=%an"
    outcome = await sh(script, workspace=workspace, development=True)

    assert outcome.output == "AgentEvolver\n"


@at("process")
async def test_what_a_crashed_server_or_a_deleted_workspace_left_is_pruned(sh, sandbox, workspace, tmp_path):
    (tmp_path / "deleted").mkdir()
    for each in (workspace, tmp_path / "deleted"):
        await sh("true", workspace=each, development=True)
    (tmp_path / "deleted").rmdir()
    (live,) = sandbox.home.glob("sandbox/running/*")
    (sandbox.home / "sandbox/running/crashed/tmp").mkdir(parents=True)
    for folder in sandbox.home.glob("sandbox/*/*"):
        os.utime(folder, (0, 0))

    another_server = Folders(sandbox.home)
    another_server.prune()
    another_server.close()

    assert set(sandbox.home.glob("sandbox/*/*")) == {live, sandbox.logs(workspace).parent}


@pytest.mark.slow
async def test_packages_go_to_a_venv_that_the_same_command_made(sh, workspace):
    outcome = await sh(
        f"uv venv -q && pip install --no-index {build_wheel(workspace).name}", development=True
    )

    assert outcome.ok, outcome.output
    assert list(workspace.glob(".venv/lib/*/site-packages/greeting.py"))


async def test_the_operator_can_open_a_folder_for_writing_unless_it_holds_the_home(sh, tmp_path):
    (tmp_path / "cache").mkdir()

    await sh("echo kept > ../cache/file", shared=(tmp_path / "cache",))

    assert (tmp_path / "cache/file").read_text() == "kept\n"
    with pytest.raises(Forbidden, match="contains AgentEvolver's home"):
        await sh("true", shared=(tmp_path,))
