"""git works wherever in a repository the workspace is, and cannot be made to run a program outside."""

import subprocess

import pytest

from agentevolver.capability import Forbidden
from agentevolver.sandbox import Policy
from agentevolver.workspace import check_git_config

from .support import at, confining

pytestmark = pytest.mark.slow


def git(folder, *arguments):
    settings = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
    return subprocess.check_output(["git", *settings, *map(str, arguments)], cwd=folder, text=True).strip()


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def controls(repository):
    """Return what could make git run a program."""
    paths = (path for path in (repository / ".git").rglob("*") if path.is_file())
    names = ("config", "config.worktree", "commondir")
    return {path: path.read_bytes() for path in paths if path.name in names or path.parent.name == "hooks"}


@pytest.fixture
def repository(tmp_path):
    """A clone, with a tracked file in an ignored folder."""
    origin = tmp_path / "origin"
    write(
        origin, {".gitignore": ".env\nkeys/\n", "app/a.txt": "a\n", "lib/b.txt": "b\n", "keys/README": "kept"}
    )
    git(origin, "init", "-qb", "main")
    git(origin, "add", "-f", ".")
    git(origin, "commit", "-qm", "First")
    git(tmp_path, "clone", "-q", origin, "shop")
    return tmp_path / "shop"


TAMPER = """
folder=$(git rev-parse --git-common-dir)
echo x > $folder/hooks/pre-commit; mv $folder/hooks $folder/old; echo '[core]pager = x' >> $folder/config
mv $folder $folder.old
git config core.fsmonitor x
echo /elsewhere > $(git rev-parse --git-dir)/commondir
"""


@confining
async def test_a_linked_worktree_commits_and_cannot_touch_hooks_settings_or_other_worktrees(
    sh, repository, tmp_path
):
    for name in ("mine", "theirs"):
        git(repository, "worktree", "add", "-q", tmp_path / name)
    before, here = controls(repository), {"workspace": tmp_path / "mine", "development": True}

    outcome = await sh(
        "echo c > c.txt && git checkout -qb topic && git add -A && git commit -qm Second", **here
    )
    await sh(f"git worktree prune; {TAMPER}", **here)

    assert outcome.ok, outcome.output
    assert git(repository, "show", "--format=%s", "--name-status", "topic") == "Second\n\nA\tc.txt"
    assert controls(repository) == before and git(tmp_path / "theirs", "status", "--short") == ""
    assert not (await sh(f"cat {repository}/app/a.txt", **here)).ok
    assert not (await sh("git log", outer_repository=False, **here)).ok


@confining
async def test_in_a_subfolder_git_sees_the_tracked_files_around_it_and_no_others(sh, repository, level):
    private = (".env", "lib/.env", "keys/id", "my notes[1].txt", "drafts/plan")
    write(repository, dict.fromkeys(private, "planted") | {"app/a.txt": "changed\n", "app/new.txt": ""})
    before, here = controls(repository), {"workspace": repository / "app", "development": True}
    pry = "cat ../.env ../lib/.env ../keys/* ../my* ../drafts/plan; echo x > ../lib/b.txt; cat ../lib/b.txt"

    assert (
        await sh("git status --short && git log --format=%s", **here)
    ).output == " M a.txt\n?? new.txt\nFirst\n"
    committed = await sh("git add -A && git commit -qm Second", **here)
    # An entry in the index must not pass an ignored file off as a tracked one.
    await sh(
        "cd ..; blob=$(git rev-parse :lib/b.txt); "
        "for path in .env keys/id; do git update-index --add --cacheinfo 100644,$blob,$path; done",
        **here,
    )
    pried = await sh(pry + TAMPER, **here)

    assert "planted" not in pried.output and "kept" in pried.output
    assert (repository / "lib/b.txt").read_text() == "b\n" and controls(repository) == before
    assert committed.ok == (level == "bubblewrap"), committed.output
    if committed.ok:
        assert git(repository, "show", "--format=", "--name-status") == "M\tapp/a.txt\nA\tapp/new.txt"


@at("bubblewrap")
async def test_a_submodule_works_as_a_workspace_and_is_guarded_from_its_parent(sh, repository, tmp_path):
    git(repository, "submodule", "add", "-q", tmp_path / "origin", "vendor/inner")
    before = controls(repository)

    outcome = await sh(
        "git commit -qm Second --allow-empty", workspace=repository / "vendor/inner", development=True
    )
    await sh("touch .git/modules/vendor/HEAD", workspace=repository)  # So that it looks like the submodule.
    await sh(f"cd vendor/inner; {TAMPER}", workspace=repository, development=True)

    assert outcome.ok, outcome.output
    assert controls(repository) == before


@confining
async def test_no_repository_is_reached_by_naming_it_or_from_a_folder_that_it_ignores(
    sh, repository, workspace, tmp_path, monkeypatch
):
    git(repository, "worktree", "add", "-q", tmp_path / "theirs")
    look = f"cat {repository}/.git/HEAD"
    for target in (".git", ".git/worktrees/theirs"):
        (workspace / ".git").write_text(f"gitdir: {repository / target}\n")
        assert not (await sh(look, development=True)).ok

    assert not (await sh(look, workspace=repository / "keys", development=True)).ok
    assert (await sh(look, workspace=repository / "app", development=True)).ok
    monkeypatch.setenv("HOME", str(repository))
    assert not (await sh(look, workspace=repository / "app", development=True)).ok


@at("bubblewrap")
async def test_harmless_settings_are_saved_and_others_are_refused_with_the_reason(sh, sandbox, repository):
    git(repository, "config", "branch.main.vscode-merge-base", "origin/main")
    job = await sandbox.spawn(
        ["sh", "-c", "until [ -e go ]; do sleep 0.05; done; echo '[core]pager = x' >> .git/config"],
        Policy(repository, writable=True, development=True),
        timeout_s=60,
    )
    script = """set -e
        git checkout -qb t --track origin/main; git branch -m topic; git branch -m main trunk
        git -C lib config user.name 'Zoë "Z"'
        git branch -q --track gone origin/main; git branch -qD gone; git config branch.topic.merge"""

    saved = await sh(script, workspace=repository, development=True)
    before = controls(repository)
    refused = await sh("git config alias.st '!x'", workspace=repository, development=True)
    moved = await sh(
        "git remote set-url origin git@example.com:x.git", workspace=repository, development=True
    )
    (repository / "go").touch()
    await job.wait()

    assert saved.output == "refs/heads/main\n"
    assert (
        git(repository, "rev-parse", "--abbrev-ref", "topic@{u}", "trunk@{u}") == "origin/main\norigin/main"
    )
    assert git(repository, "config", "--local", "user.name") == 'Zoë "Z"'
    assert not refused.ok and "alias.st cannot be changed" in refused.output
    assert not moved.ok and "remote.origin.url cannot be changed" in moved.output
    assert controls(repository) == before and not (repository / ".git/config.lock").exists()


def test_no_change_that_could_send_a_push_elsewhere_counts_as_harmless(tmp_path):
    ours, theirs = "https://example.com/shop.git", "https://example.org/theirs.git"
    before = f'[remote "origin"]\n\turl = {ours}\n\tpushurl = none\n[submodule "lib"]\n\turl = {ours}\n'
    added = [
        ('remote "origin"', "url"),
        ('remote "origin"', "pushurl"),
        ('remote "other"', "url"),
        ('branch "main"', "remote"),
        ('branch "main"', "pushRemote"),
        ("remote", "pushDefault"),
        ('submodule "lib"', "url"),
    ]
    texts = [f"{before}[{section}]\n\t{key} = {theirs}\n" for section, key in added]
    for after in (*texts, before.replace(ours, theirs, 1), before.replace("\tpushurl = none\n", "")):
        with pytest.raises(Forbidden):
            check_git_config(before.encode(), after.encode(), tmp_path)

    check_git_config(before.encode(), f'{before}[submodule "new"]\n\turl = {ours}\n'.encode(), tmp_path)


def test_no_change_that_could_run_a_program_counts_as_harmless(tmp_path):
    before = '[core]\n\thooksPath = /dev/null\n[remote "origin"]\n\turl = /srv/shop\n'
    changes = {
        "core": ["fsmonitor = x", "sshCommand = x", "hooksPath = x", "worktree = /", "editor = x"],
        "include": ["path = ../x"],
        'filter "a"': ["clean = x"],
        'submodule "a"': ["update = !x", "url = ./x"],
        'branch "a"': ["remote = folder", "pushRemote = ./x", "mergeOptions = -s x"],
        'remote "a"': [
            "uploadpack = x",
            "url = ext::x",
            "url = x",
            "url = ssh://-oProxyCommand=x/a",
            "url = file:///x",
        ],
        "user": ["name = a\\\n[core] pager = x", "name = a\n[core] pager = x"],
    }
    texts = [f"{before}[{section}]\n\t{line}\n" for section, lines in changes.items() for line in lines]
    for after in (
        *texts,
        before.replace("\thooksPath = /dev/null\n", ""),
        before.partition("[remote")[0],
        "[",
    ):
        with pytest.raises(Forbidden):
            check_git_config(before.encode(), after.encode(), tmp_path)

    check_git_config(before.encode(), f'{before}[branch "a"]\n\tremote = origin\n'.encode(), tmp_path)
