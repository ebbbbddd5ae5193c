"""What each level blocks. Every target is a file or a socket that the test made."""

import os
import socket
import subprocess
import sys

import pytest

from agentevolver.capability import Forbidden, InvalidRequest
from agentevolver.sandbox import Policy, Sandbox, SandboxError

from .support import RUN, WAIT_S, at, confining


async def test_the_environment_is_clean_but_for_what_is_granted(sh, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "planted-key")
    monkeypatch.setenv("HTTPS_PROXY", "http://analyst:planted-password@proxy.invalid:3128")

    offline = await sh("env", env={"GRANTED": "by-name"})
    online = await sh("env", network=True)

    assert "GRANTED=by-name" in offline.output
    assert "proxy.invalid" not in offline.output
    assert "HTTPS_PROXY=http://proxy.invalid:3128" in online.output
    assert "planted" not in offline.output + online.output


@confining
async def test_only_the_workspace_and_listed_paths_can_be_reached(sh, sandbox, workspace, tmp_path):
    for path in (tmp_path / "outside", tmp_path / "listed", sandbox.home / "secrets.json"):
        path.write_text(f"text of {path.name}\n")
    (workspace / "link").symlink_to(tmp_path / "outside")
    script = "echo ok >mine; for f in ../outside link ../listed ../home/secrets.json; do cat $f; : >$f; done"

    outcome = await sh(script, readable=(tmp_path / "listed",))

    assert [line for line in outcome.output.splitlines() if "text of" in line] == ["text of listed"]
    assert (tmp_path / "outside").read_text() == "text of outside\n"
    assert (tmp_path / "listed").read_text() == "text of listed\n"
    assert (workspace / "mine").read_text() == "ok\n"


@confining
async def test_a_read_only_workspace_is_not_changed(sh, workspace):
    (workspace / "kept").write_text("kept")

    outcome = await sh("cat kept; : > kept; rm kept; touch new; mkdir folder", writable=False)

    assert outcome.output.startswith("kept")
    assert [(path.name, path.read_text()) for path in workspace.iterdir()] == [("kept", "kept")]


@confining
async def test_a_listed_path_does_not_reveal_the_home_inside_it(sh, sandbox, tmp_path):
    (sandbox.home / "secrets.json").write_text("planted")
    (tmp_path / "beside").write_text("beside")

    outcome = await sh("cat ../beside ../home/secrets.json", readable=(tmp_path,), development=True)

    assert outcome.output.startswith("beside")
    assert "planted" not in outcome.output


@confining
@pytest.mark.parametrize("network", [False, True])
async def test_the_network_is_there_only_when_granted(sh, network):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        ports = tcp.getsockname()[1], udp.getsockname()[1]

        outcome = await sh(
            "echo x > /dev/udp/127.0.0.1/{1}; echo x > /dev/tcp/127.0.0.1/{0}".format(*ports), network=network
        )

        assert outcome.ok is network
        if network:
            assert udp.recv(8) == b"x\n"
        else:
            with pytest.raises(BlockingIOError):
                udp.recv(8, socket.MSG_DONTWAIT)


@confining
async def test_pointing_the_projects_python_elsewhere_reveals_nothing(sh, workspace, tmp_path):
    (tmp_path / "private/bin").mkdir(parents=True)
    (tmp_path / "private/bin/python").write_text("planted")
    (workspace / ".venv/bin").mkdir(parents=True)
    (workspace / ".venv/bin/python").symlink_to(tmp_path / "private/bin/python")

    outcome = await sh("echo ran; cat .venv/bin/python", development=True)

    assert outcome.output.startswith("ran")
    assert "planted" not in outcome.output


@at("bubblewrap")
async def test_gits_hooks_and_settings_are_read_only(sh, workspace):
    subprocess.run(["git", "init", "-q", "--template=", workspace], check=True)
    before = (workspace / ".git/config").read_text()

    await sh("echo x > .git/hooks/pre-commit; git config core.pager x; mv .git moved; touch .git/other")

    assert (workspace / ".git/other").exists()
    assert not (workspace / ".git/hooks/pre-commit").exists()
    assert (workspace / ".git/config").read_text() == before


async def test_a_command_inherits_no_descriptor_but_the_standard_three(sh, workspace):
    (workspace / ".git").mkdir()

    assert (await sh("ls /proc/$$/fd; true")).output == "0\n1\n2\n"


@at("bubblewrap")
async def test_a_link_in_place_of_gits_settings_reveals_nothing(sh, workspace, tmp_path):
    (tmp_path / "outside").write_text("planted")
    (workspace / ".git").mkdir()
    (workspace / ".git/config").symlink_to(tmp_path / "outside")

    outcome = await sh("echo ran; cat .git/config")

    assert outcome.output.startswith("ran")
    assert "planted" not in outcome.output


@at("bubblewrap")
async def test_a_home_inside_the_workspace_is_masked_and_cannot_be_moved(start, workspace):
    sandbox = await start(workspace / "state/home")
    (sandbox.home / "secrets.json").write_text("planted")
    script = (
        "mv state moved; cat state/home/secrets.json; echo x > state/home/config.toml; python -c 'print(7)'"
    )

    outcome = await sandbox.run(
        ["sh", "-c", script], Policy(workspace, True, development=True), timeout_s=WAIT_S
    )

    assert outcome.output.endswith("7\n")
    assert "planted" not in outcome.output
    assert sorted(path.name for path in sandbox.home.iterdir()) == ["sandbox", "secrets.json", "writable"]


@at("landlock")
async def test_landlock_refuses_a_workspace_that_contains_the_home(sandbox, tmp_path):
    with pytest.raises(Forbidden, match="contains AgentEvolver's home"):
        await sandbox.run(["true"], Policy(tmp_path), timeout_s=WAIT_S)


@confining
async def test_a_worker_sees_the_package_but_not_the_checkout_around_it(sandbox):
    source = (
        "import agentevolver, pathlib; open(pathlib.Path(agentevolver.__file__).parents[1] / 'README.md')"
    )

    async with sandbox.worker(RUN, Policy()) as worker:
        with pytest.raises(Exception, match=r"(FileNotFound|Permission)Error.*README\.md"):
            await worker.call(source)


async def test_each_level_owns_up_to_what_it_does_not_block(sandbox):
    reads = "reading files outside the workspace" in sandbox.not_blocked

    assert reads is (sandbox.level == "process")
    assert bool(sandbox.not_blocked) is (sandbox.level != "bubblewrap")


@pytest.fixture
def idle_bwrap(tmp_path, monkeypatch):
    """A `bwrap` that runs its command and confines nothing."""
    program = tmp_path / "bin/bwrap"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\nwhile [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done\nshift\nexec "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")
async def test_a_level_that_does_not_confine_is_refused_if_forced_and_else_passed_over(tmp_path, idle_bwrap):
    with pytest.raises(SandboxError, match=r"'bubblewrap' does not work here.*did not block reading files"):
        await Sandbox(tmp_path / "home", "bubblewrap").start()

    sandbox = Sandbox(tmp_path / "home")
    await sandbox.start()
    await sandbox.close()

    assert sandbox.level != "bubblewrap"
    assert "did not block" in sandbox.passed_over["bubblewrap"]


def test_an_unknown_level_is_refused_with_the_choices(tmp_path):
    with pytest.raises(InvalidRequest, match="bubblewrap, landlock, process"):
        Sandbox(tmp_path, "docker")
