"""Whatever a task does to files can be seen and taken back, and nobody else's work goes with it."""

import asyncio
import random
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from agentevolver.capability import Conflict, NotFound
from agentevolver.session import Sessions
from agentevolver.undo import Undo
from tests.session.support import calling, ending, stalled, submit, until
from tests.support.gateway import WAIT_S
from tests.support.waiting import eventually

from .support import Project, git, lay_out, repository, serving, shell, tree

pytestmark = pytest.mark.slow

NAMES = ("a", "b", "a/b", "a/c d", "b/a/é", "c/.git/x", "c", ".hidden", "a/b/c")
TOOLS = ("shell", "write_file", "edit_file", "python_run", "scatter")
SCATTER = """
from pathlib import Path

def scatter(text: str) -> str:
    "Write a text to a file."
    Path("scattered").write_text(text)
    return "Written."
"""


def random_turn(chance, tool):
    one, other, text = chance.choice(NAMES), chance.choice(NAMES), chance.choice(["x", "y", "z\r\n", ""])
    a, b = shlex.quote(one), shlex.quote(other)
    commands = [
        *(f"mkdir -p {a}", f"rm -rf {a}", f"mv -T {a} {b}", f"cp -a {a} {b}", f"ln -f {a} {b}"),
        *(f"rm -rf {a}; ln -s {chance.choice([b, '..', 'nowhere'])} {a}", f"rm -rf {a}; mkfifo {a}.pipe"),
        *(f"chmod {chance.choice(['700', '755', 'g+w', '1777'])} {a}", "chmod g+w .", "touch $'\\xff\\n'"),
        f"rm -rf {a}; mkdir -p $(dirname {a}); head -c {chance.choice([9, 1_500_000])} /dev/urandom > {a}",
        f"touch -r {a} time; printf y 1<> {a}; touch -r time {a}; rm time",  # The same size and date.
    ]
    arguments = {
        "shell": {"command": "; ".join(chance.choices(commands, k=6))},
        "write_file": {"path": f"{one}-new/{chance.randrange(3)}", "content": text},
        "edit_file": {"path": "b", "old": "x", "new": f"x{text}"},
        "python_run": {
            "code": f"import shutil; shutil.rmtree({one!r}, True); open('log', 'a').write({text!r})"
        },
        "scatter": {"text": f"{text}{chance.random()}"},
    }
    return calling(tool, **arguments[tool])


async def test_after_any_sequence_of_changes_undo_and_redo_give_back_the_same_tree(served, tmp_path):
    chance, tool = random.Random(17), {"kind": "tool", "name": "scatter"}
    cases = [
        {"arguments": {"text": each}, "expect": "Written.", "expect_files": {"scattered": each}}
        for each in "abc"
    ]
    files = {"tool.py": SCATTER}
    report = await served.client.call("extension.propose", files=files, cases=cases, mutates=True, **tool)
    assert report["verdict"] == "passed", report["checks"]
    await served.client.call("extension.promote", digest=report["digest"], **tool)
    project = await Project.open(served, lay_out(tmp_path / "w", {"a/b": "x", "b": "x", "c/.git/x": "x"}))
    trees, tasks, tools = [tree(project.folder)], [], set()
    for tool in ("edit_file", "write_file", "python_run", "scatter", "shell", "shell", "shell"):
        turns = [random_turn(chance, each) for each in (tool, *chance.choices(TOOLS, k=2), "shell")]
        tasks.append(await project.task(*turns))
        tools |= {result["name"] for result in project.results if result["success"]}
        trees.append(tree(project.folder))
        for redo in (False, True):
            assert (await project.undo(tasks[-1], redo=redo))["conflicts"] == []
            assert tree(project.folder) == trees[-1 if redo else -2]

    for task_id, earlier in reversed([*zip(tasks, trees, strict=False)]):
        assert (await project.undo(task_id))["conflicts"] == []
        assert tree(project.folder) == earlier
    assert tools == set(TOOLS)


@pytest.mark.parametrize("level", ["bubblewrap", "landlock"], indirect=True)
async def test_a_repository_that_was_wiped_is_whole_again(tmp_path, level):
    folder = repository(tmp_path / "w", {"src/a.py": "a\n", ".gitignore": "*.db\nnode_modules\n"})
    repository(folder / "vendor" / "inner", {"b.py": "b\n"})
    lay_out(folder, {"only.db": b"\0\1", "src/a.py": "edited\n", "node_modules/x/i.js": "rebuilt"})
    said = [git(folder, *each) for each in (["fsck", "--full"], ["status"], ["log"])]
    before = {path: each for path, each in tree(folder).items() if not path.startswith("node_modules")}
    async with serving(tmp_path / "home", sandbox=level) as served:
        project = await Project.open(served, folder)
        task_id = await project.task(shell("rm -rf ./* .git"))
        assert git(folder, "log") != said[-1]
        changes = await project.changes(task_id)
        undone = await project.undo(task_id)

    assert changes.keys() == {".git", "only.db", "src/a.py", "vendor/inner/.git", "vendor/inner/b.py"}
    assert (undone["restored"], undone["conflicts"]) == (sorted(changes), [])
    assert undone["uncovered"] == ["node_modules was removed, and must be rebuilt."]
    assert tree(folder) == before
    assert [git(folder, *each) for each in (["fsck", "--full"], ["status"], ["log"])] == said


@pytest.mark.parametrize("inside", ["main/src", "worktree"])
async def test_a_git_folder_outside_the_workspace_is_saved_with_it(served, tmp_path, inside):
    main = repository(tmp_path / "main", {"src/a.py": "a\n"})
    git(main, "worktree", "add", "../worktree")
    project, before = await Project.open(served, tmp_path / inside), tree(main)

    task_id = await project.task(shell("true"), shell(f"rm -rf {main}/.git/objects {main}/.git/HEAD"))

    assert tree(main) != before
    assert (await project.undo(task_id))["restored"] == ["../.git"] and tree(main) == before


async def test_what_a_person_edits_is_theirs_and_the_model_is_told_of_the_rest(served, tmp_path):
    folder = repository(tmp_path / "w", dict.fromkeys(["later", "between", "theirs", "gone", "kept"], "0\n"))
    project, pause = await Project.open(served, folder), stalled()
    pause = replace(
        pause,
        calls=shell(
            "echo 3 >> between; mkdir -p new/__pycache__; echo 1 > new/file; git commit -qam Task"
        ).calls,
    )
    git(folder, "config", "user.name", "Test"), git(folder, "config", "user.email", "test@example.com")
    running = asyncio.create_task(project.task(shell("echo 1 | tee later between kept; rm gone"), pause))
    task_id = (await until(served.client, project.session_id, "tool.completed")).task_id
    lay_out(folder, {"between": "2\n", "theirs": "mine\n"})
    with pytest.raises(Conflict, match="still running"):
        await project.undo(task_id)
    pause.pause.set()
    await running
    lay_out(folder, {"later": "mine\n"})
    git(folder, "branch", "mine")

    shown = await served.client.call("task.changes", task_id=task_id, diffs=True, paths=["./between", "gone"])
    one = await project.undo(task_id, paths=["new/file"])
    assert (one["restored"], (folder / "kept").read_text()) == (["new/file"], "1\n")
    rest = await project.undo(task_id)

    assert await project.changes(task_id) == {
        **dict.fromkeys([".git", "between", "kept", "later"], "modified"),
        "gone": "deleted",
        "new/file": "added",
    }
    assert [file["diff"] for file in shown["files"]] == [
        "--- a/between\n+++ b/between\n@@ -1 +1 @@\n-0\n+1\n@@ -1 +1,2 @@\n 2\n+3\n",
        "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-0\n",
    ]
    assert (rest["restored"], rest["conflicts"]) == (["gone", "kept", "new"], [".git", "between", "later"])
    assert not (folder / "new").exists() and (folder / "later").read_text() == "mine\n"
    assert (await project.undo(task_id, force=True))["restored"] == [".git", "between", "later"]
    assert git(folder, "fsck")[0] == 0 and "Task" in git(folder, "log", "mine")[1]
    assert [(folder / name).read_text() for name in ("later", "between", "theirs")] == [
        "0\n",
        "0\n",
        "mine\n",
    ]
    await project.undo(task_id, redo=True, paths=["later"])
    assert (folder / "later").read_text() == "mine\n"
    await project.task()
    assert (
        "undid your changes to these files, which are now as they were before that task: 'gone', 'kept'"
        in (served.model.prompts[-1].raw.decode())
    )
    with pytest.raises(NotFound, match="did not change theirs"):
        await project.undo(task_id, paths=["theirs"])
    with pytest.raises(NotFound):
        await (await served.connect_as("other")).call("task.undo", task_id=task_id)


async def test_an_undo_brings_back_the_edits_that_a_forced_redo_replaced(served, tmp_path):
    project = await Project.open(served, folder := lay_out(tmp_path / "w", {"edited": "0", "plain": "0"}))
    task_id = await project.task(shell("echo 1 | tee edited plain new"))
    done = tree(folder)
    await project.undo(task_id)
    mine = tree(lay_out(folder, {"edited": "mine", "new": "mine too"}))

    for force in (True, False):
        await project.undo(task_id, redo=True, force=force)
        assert tree(folder) == done
        assert not (await project.undo(task_id))["conflicts"]
        assert tree(folder) == mine


async def test_each_undo_goes_one_task_further_back_even_past_one_reverted_by_hand(served, tmp_path):
    project = await Project.open(served, folder := lay_out(tmp_path / "w", {"a": "0"}))
    tasks = [await project.task(calling("write_file", path=name, content="x")) for name in "bc"]
    await project.task()
    (folder / "c").unlink()

    steps = [
        await project.undo(None, session_id=project.session_id, redo=redo)
        for redo in (False, False, True, True)
    ]

    assert [each["task_id"] for each in steps] == [tasks[1], tasks[0], *tasks]
    assert [each["restored"] for each in steps] == [[], ["b"], ["b"], []]
    with pytest.raises(NotFound, match="nothing to redo"):
        await project.undo(None, session_id=project.session_id, redo=True)


async def test_a_short_job_is_the_tasks_and_what_changes_beside_a_server_is_a_conflict(served, tmp_path):
    project = await Project.open(served, folder := lay_out(tmp_path / "w", {"a": "0", "b": "0"}))
    before = tree(folder)
    short = await project.task(
        shell("until rm go; do sleep .02; done; echo 1 > a; touch made", background=True)
    )
    (folder / "go").touch()
    await eventually(lambda: (folder / "made").exists())
    async with asyncio.timeout(WAIT_S):
        while (await project.undo(short))["conflicts"]:  # Until the job has ended.
            await asyncio.sleep(0.02)
    assert tree(folder) == before
    server = await project.task(shell("sleep 600", background=True))
    lay_out(folder, {"b": "mine"})
    undone = await project.undo(server)
    assert "background job" in undone["reasons"]["b"] and (folder / "b").read_text() == "mine"


async def test_two_sessions_at_once_in_one_folder_do_not_undo_each_other(served, tmp_path):
    folder = lay_out(tmp_path / "w", {"a": "0"})
    first, second = [await Project.open(served, folder) for _ in range(2)]
    served.model.play([shell("echo 1 > a; until test -e edited; do sleep .02; done"), "Done."])
    slow = await submit(served.client, first.session_id)
    await eventually(lambda: (folder / "a").read_text() == "1\n")
    direct = {"name": "write_file", "arguments": {"path": "edited", "content": "x"}}
    call_id = (await served.client.call("tool.call", session_id=second.session_id, **direct))["call_id"]
    await ending(served.client, first.session_id)

    assert await first.changes(slow) == {"a": "modified"}
    assert (await second.undo(call_id, session_id=second.session_id))["restored"] == ["edited"]


@pytest.mark.parametrize("level", ["bubblewrap", "landlock"], indirect=True)
async def test_hooks_and_settings_that_the_sandbox_let_through_are_put_back(tmp_path, level):
    folder = repository(tmp_path / "w", {"a": "0"})
    inner = repository(folder / "inner", {"b": "0"})
    hooks = [tree(each / ".git" / "hooks") for each in (folder, inner)]
    settings = [(each / ".git" / "config").read_text() for each in (folder, inner)]
    async with serving(tmp_path / "home", sandbox=level) as served:
        project = await Project.open(served, folder)
        change = "echo true > .git/hooks/pre-commit; git config core.pager cat; git branch config"
        await project.task(shell(f"{change}; git init -q fresh; cd inner; {change}"))
        note = project.results[0]["message"].rpartition("Put back")[2]
        assert [(each / ".git" / "config").read_text() for each in (folder, inner)] == settings
        await project.task(shell("git -C inner config user.name Harmless"))

    assert [tree(each / ".git" / "hooks") for each in (folder, inner)] == hooks
    assert git(inner, "config", "--local", "user.name") == (0, "Harmless\n")
    assert "inner/.git/hooks/pre-commit" in note
    assert "config" in git(inner, "branch")[1] and (folder / "fresh/.git/config").exists()


@pytest.mark.usefixtures("either_database")
async def test_a_fork_and_a_copy_have_the_files_as_they_were(served, tmp_path):
    client = served.client
    origin = await client.call("session.create")
    project = Project(served, Path(origin["workspace"]), origin["session_id"])
    await project.task(calling("write_file", path="d/a", content="1"), shell("echo 1 > b"))
    cut, then = (
        (await client.call("session.get", session_id=project.session_id))["last_seq"],
        tree(project.folder),
    )
    second = await project.task(shell("rm -r d; echo 2 > b; mkdir e; touch e/c"))
    after = tree(project.folder)
    await project.task(calling("edit_file", path="b", old="2", new="3"))
    lay_out(project.folder, {"uploaded": "later"})

    fork = await client.call("session.fork", session_id=project.session_id, seq_no=cut)
    undo, session = (
        served.runtime.require(Undo),
        await served.runtime.require(Sessions).get(project.session_id),
    )
    for when in ("before", "after"):
        await undo.copy_files(session, second, when, tmp_path / when)

    assert tree(Path(fork["workspace"])) == tree(tmp_path / "before") == then
    assert tree(tmp_path / "after") == after
