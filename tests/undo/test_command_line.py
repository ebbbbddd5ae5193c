"""In a folder, `diff`, `undo` and `undo --redo` find the right task among all of its sessions."""

import asyncio
import json
import os

import pytest

from agentevolver.client import Address
from tests.session.support import calling
from tests.support.gateway import run_cli
from tests.support.waiting import eventually

from .support import Project, lay_out, shell

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    return lay_out(tmp_path / "w", {"kept": "0"})


@pytest.fixture
def cli(served, folder):
    home = served.runtime.config.home

    async def run(*words):
        status, output, errors = await run_cli(home, *words, cwd=folder)
        assert status == 0, errors
        return output

    with Address(url=served.url, token=served.token, pid=os.getpid()).published(home):
        yield run


async def writing(served, folder, name):
    project = await Project.open(served, folder)
    await project.task(calling("write_file", path=name, content="x"))
    return project


def names(folder):
    return sorted(os.listdir(folder))


async def test_redo_takes_back_the_last_undo_and_not_one_of_an_earlier_task(served, folder, cli):
    await writing(served, folder, "first")
    await cli("undo")
    await writing(served, folder, "second")
    await writing(served, folder, "third")
    await cli("undo")
    await cli("undo")

    for expected in (["second"], ["second", "third"], ["first", "second", "third"]):
        await cli("undo", "--redo")
        assert names(folder) == sorted(["kept", *expected])


async def test_talking_in_an_older_session_does_not_make_its_changes_the_latest(served, folder, cli):
    older = await writing(served, folder, "first")
    await writing(served, folder, "second")
    await older.task()

    assert (await cli("diff", "--names")).split() == ["added", "second"]
    await cli("undo")
    assert names(folder) == ["first", "kept"]


async def test_a_call_outside_any_task_takes_its_place_among_the_tasks(served, folder, cli):
    async def call(name):
        await cli("ext", "call", "write_file", json.dumps({"path": name, "content": "x"}), "-w", ".")

    await call("first")
    await writing(served, folder, "second")
    await call("third")

    for expected in (["first", "second"], ["first"], []):
        await cli("undo")
        assert names(folder) == sorted(["kept", *expected])


async def test_a_file_that_an_undo_or_a_redo_deletes_is_said_to_be_removed(served, folder, cli):
    project = await Project.open(served, folder)
    await project.task(shell("mv kept moved && git init --quiet"))

    undone = "removed  .git\nrestored kept\nremoved  moved\n1 file restored, 2 removed.\n"
    assert await cli("undo") == undone and names(folder) == ["kept"]
    assert await cli("undo", "--redo", "kept") == "removed  kept\n1 file removed.\n"
    assert await cli("undo", "--redo") == "restored .git\nrestored moved\n2 files restored.\n"


async def test_a_dot_means_every_file_in_the_folder(served, folder, cli):
    await writing(served, folder, "first")

    assert (await cli("diff", "--names", ".")).split() == ["added", "first"]
    await cli("undo", ".")
    assert names(folder) == ["kept"]
    await cli("undo", "--redo", folder)
    assert names(folder) == ["first", "kept"]


async def test_an_odd_name_can_be_given_and_takes_one_line(served, folder, cli):
    project = await Project.open(served, folder)
    await project.task(shell(r"""touch "$(printf 'caf\351')" "$(printf 'a\nrestored b')" """))

    assert await cli("undo", os.fsdecode(b"caf\xe9")) == "removed  caf\\xe9\n1 file removed.\n"
    assert await cli("undo") == "removed  'a\\nrestored b'\n1 file removed.\n"


async def test_undo_does_not_pass_over_a_task_whose_first_command_is_still_running(served, folder, cli):
    await writing(served, folder, "first")
    project = await Project.open(served, folder)
    running = asyncio.create_task(project.task(shell("touch begun; until [ -e go ]; do sleep 0.02; done")))
    await eventually((folder / "begun").exists)

    status, _, errors = await run_cli(served.runtime.config.home, "undo", cwd=folder)
    (folder / "go").touch()
    await running

    assert names(folder) == ["begun", "first", "go", "kept"]
    assert status == 1 and "still running" in errors


async def test_a_file_can_be_named_through_a_link_to_the_folder(served, folder, cli, tmp_path):
    await writing(served, folder, "first")
    (tmp_path / "link").symlink_to(folder)

    status, _, errors = await run_cli(served.runtime.config.home, "undo", "", cwd=folder)
    assert status == 1 and errors.startswith("error: paths") and "first" in names(folder)
    await cli("undo", tmp_path / "link" / "first")
    assert names(folder) == ["kept"]


async def test_a_task_that_the_session_does_not_have_is_refused(served, folder, cli):
    which = ("--session", (await writing(served, folder, "first")).session_id, "--task", "t_mistyped")

    status, _, errors = await run_cli(served.runtime.config.home, "undo", *which)

    assert status == 1 and "No task t_mistyped" in errors and names(folder) == ["first", "kept"]
