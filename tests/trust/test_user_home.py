"""The user's home folder, which here is one that the test made."""

import os

import pytest

from agentevolver.client import Address
from agentevolver.model import Call, Turn
from tests.support.gateway import run_cli, serving

from .support import session_in


@pytest.fixture
def user(tmp_path, monkeypatch):
    user = tmp_path / "people/analyst"
    files = {
        ".ssh/id_test": "planted key",
        ".bashrc": "planted",
        "dotfiles/zshrc": "planted",
        "notes/a.txt": "a",
    }
    for name, text in files.items():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_text(text)
    (user / ".zshrc").symlink_to("dotfiles/zshrc")
    (user / "keys").symlink_to(".ssh")
    monkeypatch.setenv("HOME", str(user))
    return user


@pytest.mark.slow
async def test_from_the_home_folder_or_above_commands_use_a_fresh_workspace_and_say_so(user):
    home = user / ".agentevolver"
    async with serving(home) as served:
        with Address(url=served.url, token=served.token, pid=os.getpid()).published(home):
            served.model.play(
                [Turn(calls=[Call("read_file", {"path": "notes/a.txt"})]), "1", "2", "3", "4", "5"]
            )
            for folder in (user, user.parent):
                assert "fresh workspace" in (await run_cli(home, "run", "Go.", cwd=folder))[2]
            for folder, options in ((user / "notes", ()), (user, ("-w", "."))):
                assert "fresh" not in (await run_cli(home, "run", "Go.", *options, cwd=folder))[2]
            await run_cli(home, "run", "--continue", "Go on.", cwd=user)
            assert "fresh workspace" in (await run_cli(home, "mcp", cwd=user))[2]
            for arguments in (("list",), ("show", "skill-creator")):  # They open no session.
                status, output, errors = await run_cli(home, "skill", *arguments, cwd=user)
                assert (status, errors) == (0, "") and "skill" in output

        sessions = (await served.client.call("session.list"))["sessions"]
    assert sorted(each["workspace"] for each in sessions if not each["owns_workspace"]) == [
        str(user),
        str(user / "notes"),
    ]
    assert "does not exist" in served.model.prompts[1].results[0].content
    assert [each.text for each in served.model.prompts[-1].messages] == ["Go.", "2", "Go on."]


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.slow
async def test_named_on_purpose_its_dot_entries_stay_out_of_reach(level, user, above):
    at = "analyst/" * above
    async with serving(user / ".agentevolver", sandbox=level) as served:
        session = await session_in(served, user.parent if above else user)
        said = [
            await session.call("shell", command=f"mv {at}dotfiles {at}moved; mv analyst moved; ls -A {at}")
        ]
        for name in (".ssh/id_test", ".bashrc", ".zshrc", "dotfiles/zshrc", "keys/id_test", ".zshenv"):
            said.append(await session.call("shell", command=f"cat {at}{name}; echo changed >> {at}{name}"))
            said.append(await session.call("python_run", code=f"print(open('{at}{name}').read())"))
            assert "out of reach" in await session.refusal("read_file", path=at + name)
            assert "out of reach" in await session.refusal("write_file", path=at + name, content="changed")
        said += [await session.call("grep", pattern="plant"), await session.call("glob", pattern="**")]

        assert not [word for word in ("planted", "id_test") if word in str(said[-2:])]
        assert "planted" not in str(said), "a dot entry was read"
        assert [(user / name).read_text() for name in (".bashrc", ".zshrc")] == ["planted"] * 2
        assert not (user / ".zshenv").exists()

        await session.ok("shell", command=f"echo ordinary > {at}notes/.hidden")
        await session.ok("write_file", path=f"{at}new.txt", content="ordinary")
        assert len((await session.ok("grep", pattern="ordinary")).splitlines()) == 2


@pytest.mark.slow
@pytest.mark.parametrize("level", ["landlock"], indirect=True)
async def test_landlock_runs_no_code_there(level, user, tmp_path):
    async with serving(tmp_path / "home", sandbox=level) as served:
        session = await session_in(served, user)

        assert "Choose a folder further down" in await session.refusal("shell", command="cat .bashrc")
        assert await session.ok("glob", pattern="*.txt") == "notes/a.txt"


@pytest.mark.slow
async def test_without_a_sandbox_grep_passes_over_them_too(user, tmp_path):
    async with serving(tmp_path / "home", sandbox="process") as served:
        assert await (await session_in(served, user)).ok("grep", pattern="planted") == "No line matches."
