"""Where and when an agent works. Each paragraph is worded so that it changes only when its fact does."""

import asyncio
import json
import platform
import re
from contextlib import suppress
from datetime import datetime

from agentevolver.capability import AgentEvolverError, Context
from agentevolver.config import Config
from agentevolver.sandbox import Policy, Sandbox, ShellSettings
from agentevolver.workspace import Workspace, read_git_file, repository_of

GIT_WAIT_S = 0.3
"""A task's start waits no longer than this to learn whether there are uncommitted changes."""
GIT_TIMEOUT_S = 30
_BRANCH = re.compile(r"ref: refs/heads/([^.\s]\S*)")
_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
}


class Surroundings:
    """An agent is told only of what its tools can reach."""

    def __init__(self, config: Config, sandbox: Sandbox) -> None:
        self._config = config
        self._sandbox = sandbox
        self._asking: set[asyncio.Task[str]] = set()

    async def close(self) -> None:
        await asyncio.gather(*self._asking, return_exceptions=True)

    async def date(self, ctx: Context) -> str:
        now = datetime.now().astimezone()
        return f"Today is {now:%A, %Y-%m-%d} in the server's time zone, {now:%Z} (UTC{now:%z})."

    async def system(self, ctx: Context) -> str:
        if not self._has_shell(ctx):
            return ""
        name = "macOS" if platform.system() == "Darwin" else platform.system()
        with suppress(OSError):
            name += f" ({platform.freedesktop_os_release()['PRETTY_NAME']})"
        return f"The system is {name} on {platform.machine()}."

    async def workspace(self, ctx: Context) -> str:
        if not self._has_files(ctx):
            return ""
        return f"The workspace is {json.dumps(str(ctx.workspace), ensure_ascii=False)}."

    async def git(self, ctx: Context) -> str:
        """The server only reads files here, since git would run what a repository's settings name."""
        if not self._has_files(ctx):
            return ""
        workspace = Workspace(ctx.workspace, self._config.home)
        try:
            head = workspace.read_range(".git/HEAD", 0, 256).data.decode(errors="replace").strip()
        except AgentEvolverError:
            return self._outer_repository(workspace)
        unfinished = [
            f"A {work} is under way."
            for name, work in _UNFINISHED.items()
            if _exists(workspace, f".git/{name}")
        ]
        sentences = [f"It is a git repository{_place(head)}.", *unfinished[:1], await self._changes(ctx)]
        return " ".join(filter(None, sentences))

    async def sandbox(self, ctx: Context) -> str:
        if not self._has_shell(ctx):
            return ""
        settings = self._config.section(ShellSettings)
        limits = (
            f"A command may take {settings.timeout_s:g} seconds unless it sets `timeout_s`, "
            f"and {settings.memory_mb} MB of memory."
        )
        if self._sandbox.level == "process":
            return f"The shell has no sandbox here, so each command waits for a person's approval. {limits}"
        writable = ", ".join(["the workspace", "$HOME", "$TMPDIR", *settings.writable])
        readable = ", ".join(["the system's programs", *settings.readable])
        network = (
            "Programs that speak HTTP or HTTPS just run, and a person is asked about each new host. "
            "Others need `network`, which a person must approve. "
            if self._sandbox.enforces_proxy
            else "It has the network only in a call that sets `network`, which a person must approve. "
        )
        return (
            f"The shell runs in a sandbox. It can write {writable}, and also read {readable}. "
            "$HOME is private, and the user's other files and credentials are out of reach. "
            f"{network}pip installs into a virtual environment that lasts; sudo does not work. {limits}"
        )

    def _outer_repository(self, workspace: Workspace) -> str:
        wanted = self._config.section(ShellSettings).outer_repository
        repository = repository_of(workspace.root, workspace.home) if wanted else None
        if repository is None or workspace.root in repository.common.parents:
            linked = (workspace.root / ".git").is_file()
            return "It is a git worktree or submodule, whose repository is elsewhere." if linked else ""
        place = _place(read_git_file(repository.git_dir / "HEAD")[:256].decode(errors="replace").strip())
        if repository.root == workspace.root:
            return f"It is a git worktree or submodule{place}."
        return (
            f"It is a subfolder of a git repository{place}. The files around it are read-only, "
            "so do not stash, reset or check out what would change them."
        )

    async def _changes(self, ctx: Context) -> str:
        """Nothing is said unless git answers in time."""
        if not self._has_shell(ctx) or self._sandbox.level == "process":
            return ""
        # A task of its own, since a confined process takes time to start and to stop.
        asking = asyncio.create_task(self._ask_git(ctx))
        self._asking.add(asking)
        asking.add_done_callback(self._asking.discard)
        try:
            await asyncio.wait([asking], timeout=GIT_WAIT_S)
            return asking.result() if asking.done() else ""
        finally:
            asking.cancel()

    async def _ask_git(self, ctx: Context) -> str:
        """It runs confined, with no network, and cannot write."""
        argv = ["git", "-c", "core.fsmonitor=false", "diff", "--quiet", "--no-ext-diff", "--no-textconv"]
        # Under Landlock /etc/gitconfig is there but cannot be read, which is fatal to git.
        policy = Policy(ctx.workspace, env={"GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": ".git"})
        try:
            result = await self._sandbox.run([*argv, "HEAD", "--"], policy, timeout_s=GIT_TIMEOUT_S)
        except AgentEvolverError:
            return ""
        if result.fault or result.output or result.exit_code not in (0, 1):
            return ""
        return f"Its tracked files have {'' if result.exit_code else 'no '}uncommitted changes."

    def _has_shell(self, ctx: Context) -> bool:
        return ctx.rights.allows("tool", "shell") and self._sandbox.serves(ctx.user)

    def _has_files(self, ctx: Context) -> bool:
        return self._has_shell(ctx) or ctx.rights.allows("tool", "read_file")


def _place(head: str) -> str:
    if branch := _BRANCH.fullmatch(head):
        return f", on the branch {json.dumps(branch[1], ensure_ascii=False)}"
    return ", with a detached HEAD" if _COMMIT.fullmatch(head) else ""


def _exists(workspace: Workspace, path: str) -> bool:
    try:
        return workspace.resolve(path).exists()
    except (AgentEvolverError, OSError):
        return False
