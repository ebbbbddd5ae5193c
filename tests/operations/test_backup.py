"""`agentevolver backup`, and serving from what it wrote."""

import asyncio
import os
import shutil

import pytest

from agentevolver.agent import MessageDelta
from agentevolver.capability import AgentEvolverError
from agentevolver.model import ScriptedServer
from tests.extension.support import DOUBLES, Evolved, double
from tests.schedule.support import NEVER, THINK, Scheduled
from tests.session.support import calling, ending, new_session, stalled, stored, submit, until
from tests.support.gateway import run_cli, run_task, serving


@pytest.mark.slow
async def test_a_backup_taken_during_writes_restores_sessions_files_users_and_running_tasks(tmp_path):
    home, copy = tmp_path / "home", tmp_path / "my backups" / "monday"
    async with serving(home, tasks={"drain_s": 0}) as served:
        for name in (".env", ".env~", "staging.env", "secrets.json.bak", "chat_history", "server.key"):
            (home / name).write_text("SOME_API_KEY=planted-key-0123456789\n")
        await served.client.call("config.set", key="tasks.max_queued", value=7)
        token = (await served.client.call("token.create", name="analyst"))["token"]
        client = await served.connect(token)
        served.model.play([calling("write_file", path="in/a.txt", content="kept"), "Written.", stalled()])
        finished, running, noisy = [await new_session(client) for _ in range(3)]
        await run_task(client, finished)
        await submit(client, running)
        await until(client, running, "message.delta")

        backup = asyncio.create_task(run_cli(home, "backup", copy))
        while not backup.done():
            await served.runtime.log.append(noisy, MessageDelta(message_id="m", part="text", text="x" * 500))
            await asyncio.sleep(0.002)
        status, output, errors = await backup
        before = {each: await stored(client, each) for each in (finished, noisy)}

    assert status == 0 and f"--home '{copy}'" in output, errors
    assert sorted(os.listdir(copy)) == [
        "config.toml",
        "data",
        "restored-from",
        "sandbox",
        "undo",
        "workspaces",
    ]
    assert copy.stat().st_mode & 0o077 == 0
    async with ScriptedServer(["Resumed."]) as model, serving(copy, environ=model.environment) as restored:
        client = await restored.connect(token)
        noise = await stored(client, noisy)

        assert await stored(client, finished) == before[finished]
        assert len(noise) > 1 and noise == before[noisy][: len(noise)]
        assert (await client.call("session.get", session_id=noisy))["last_seq"] == len(noise)
        assert (await ending(client, running)).payload["text"] == "Resumed."
        assert (await client.call("session.get", session_id=finished))["workspace"].startswith(str(copy))
        assert (await client.call("workspace.read", session_id=finished, path="in/a.txt"))["text"] == "kept"


@pytest.mark.slow
async def test_a_backup_replaces_nothing_and_takes_secrets_and_files_only_as_asked(served, tmp_path):
    home, copy = served.runtime.config.home, tmp_path / "copy"
    (home / ".env").write_text("SOME_API_KEY=planted-key-0123456789\n")
    session_id = await new_session(served.client)

    assert (await run_cli(home, "backup", copy, "--secrets", "--no-workspaces"))[0] == 0
    assert sorted(os.listdir(copy)) == [".env", "data", "restored-from"]
    for source, folder, reason in [
        (home, copy, "exists already"),
        (home, home / "inner", "inside the home"),
        (home, "/", "mount point"),
        (tmp_path / "unused", tmp_path / "second", "no database"),
    ]:
        status, _, errors = await run_cli(source, "backup", folder)
        assert status == 1 and reason in errors
    assert sorted(os.listdir(tmp_path)) == ["copy", "home", "unused"]
    async with serving(copy) as restored:
        assert (await restored.client.call("workspace.tree", session_id=session_id))["entries"] == []


@pytest.mark.slow
async def test_a_tls_key_in_the_home_is_left_out_whatever_its_name(served, tmp_path):
    home, copy = served.runtime.config.home, tmp_path / "copy"
    (tls := home / "tls").mkdir()
    for name in ("chain", "private[1]"):
        (tls / name).write_text(name)
    (home / "config.toml").write_text(f'[gateway]\ntls_cert = "{tls}/chain"\ntls_key = "{tls}/private[1]"\n')

    assert (await run_cli(home, "backup", copy))[0] == 0
    assert os.listdir(copy / "tls") == ["chain"]


@pytest.mark.slow
async def test_a_key_in_a_named_folder_does_not_reach_a_backup_through_undo(served, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / ".env").write_text("SOME_API_KEY=planted-key-0123456789\n")
    session = await served.client.call("session.create", workspace=str(project))
    command = {"name": "shell", "arguments": {"command": "touch a"}}
    assert (await served.client.call("tool.call", command, session_id=session["session_id"]))["success"]

    for copy, flags in ((tmp_path / "plain", []), (tmp_path / "whole", ["--secrets"])):
        assert (await run_cli(served.runtime.config.home, "backup", copy, *flags))[0] == 0
        found = any(b"planted-key" in each.read_bytes() for each in copy.rglob("*") if each.is_file())
        assert found == bool(flags)


SKILL = "---\nname: linked\ndescription: It is kept elsewhere.\n---\nRead me.\n"
FURNISH = r"""
mkdir -m 750 private && echo one > private/a && ln private/a private/b && ln -s "$PWD/private/a" absolute
truncate -s 64M sparse && echo end >> sparse
python -c 'import site; open(site.getsitepackages()[0] + "/added.py", "w").write("print(42)")'
script=$(dirname "$(command -v python)")/added
printf '#!%s\nimport added\n' "$(command -v python)" > "$script" && chmod +x "$script" && added
"""


@pytest.mark.slow
async def test_a_backup_needs_nothing_of_its_home_and_revives_no_token(tmp_path):
    home, copy, moved = tmp_path / "home", tmp_path / "copy", tmp_path / "elsewhere" / "moved"
    (skill := tmp_path / "dotfiles" / "linked").mkdir(parents=True)
    (skill / "SKILL.md").write_text(SKILL)
    (home / "skills").mkdir(parents=True)
    (home / "skills" / "linked").symlink_to("../../dotfiles/linked")
    (home / "notes").mkdir()
    (home / "notes" / "far").symlink_to(skill)

    async def shell(client, command):
        arguments = {"command": command}
        return await client.call("tool.call", session_id=session_id, name="shell", arguments=arguments)

    async def admitted(served):
        answers = await asyncio.gather(*map(served.connect, tokens.values()), return_exceptions=True)
        return [
            name
            for name, each in zip(tokens, answers, strict=True)
            if not isinstance(each, AgentEvolverError)
        ]

    async with serving(home) as served:
        client = served.client
        tokens = {
            name: (await client.call("token.create", name=name))["token"] for name in ("stays", "leaves")
        }
        session_id = await new_session(client)
        assert (await shell(client, FURNISH))["message"].strip() == "42"
        changed = await shell(client, "echo two > private/c")
        with_a_file = {"arguments": {"x": 9}, "expect": 18, "files": {"big": "x" * 70_000}}
        digest = await Evolved(client).ship(double(), [*DOUBLES, with_a_file])
        schedule = await Scheduled.create(client, **NEVER, **THINK)
        status, _, errors = await run_cli(home, "backup", copy)
        await client.call("token.revoke", name="leaves")
    assert status == 0 and f"{home / 'notes' / 'far'} is a link to {skill}" in errors
    shutil.copytree(copy, tmp_path / "beside", ignore=shutil.ignore_patterns("workspaces"), symlinks=True)
    async with serving(tmp_path / "beside") as beside:
        assert await admitted(beside) == ["stays"]
        assert [each["name"] for each in (await beside.client.call("token.list"))["tokens"]] == ["stays"]
    shutil.rmtree(home)
    shutil.rmtree(skill)
    os.renames(copy, moved)

    async with serving(moved) as restored:
        client = schedule.client = restored.client
        workspace = moved / "workspaces" / session_id
        assert (workspace / "private").stat().st_mode & 0o777 == 0o750
        assert (workspace / "private/a").samefile(workspace / "private/b")
        assert (workspace / "sparse").stat().st_blocks < 100
        assert (await shell(client, "added; cat absolute; tail -c 4 sparse"))["message"].split() == [
            "42",
            "one",
            "end",
        ]
        undone = await client.call("task.undo", session_id=session_id, task_id=changed["call_id"])
        assert undone["restored"] == ["private/c"]
        assert "Read me." in str(await client.call("tool.call", name="skill", arguments={"name": "linked"}))
        assert (await client.call("tool.call", name="double", arguments={"x": 4}))["data"] == 8
        assert (await Evolved(client).ask("verify", digest=digest))["verdict"] == "passed"
        assert (await schedule.run())["status"] == "completed"

        assert await admitted(restored) == []
        assert all(each["held"] for each in (await client.call("token.list"))["tokens"])
        assert (await run_cli(moved, "token", "confirm", "stays", "--url", restored.url))[0] == 0
        assert await admitted(restored) == ["stays"]
        listed = (await run_cli(moved, "token", "list", "--url", restored.url))[1]
        held = listed.partition("On hold since a restore: ")[2]
        assert held and "stays" not in held
