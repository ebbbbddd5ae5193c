"""Turning a policy into the command line of a supervisor, and the plan that it is given."""

import os
import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentevolver.capability import Forbidden, InvalidRequest, NotFound, TooLarge
from agentevolver.workspace import Repository, WritableFolders, holds_user_home, repository_of

from . import bubblewrap
from .checkout import Checkout
from .development import add_development_tools
from .folders import Folders, TemporaryFolders
from .loopback import Loopback
from .network import network_settings
from .repository import guard, share
from .types import KIB, Level, Policy
from .view import PYTHON, SUPERVISOR, View, around, code_for, system_view

MAX_ARGUMENT_BYTES = 120 * KIB
"""Linux refuses a single argument of 128 KiB."""

# The folder leaves the path at once: it also holds modules named like the standard library's.
_BOOTSTRAP = (
    "import sys; sys.path.append(sys.argv.pop()); import supervisor.main as m; sys.path.pop(); m.main()"
)
_SUPERVISOR = (PYTHON, "-I", "-S", "-u", "-X", "utf8", "-c", _BOOTSTRAP, str(SUPERVISOR.parent))
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


@dataclass(frozen=True, slots=True)
class LaunchSettings:
    """Where and how strongly processes are confined."""

    level: Level
    home: Path
    folders: Folders
    checks_syscalls: bool = False
    """Whether the supervisor makes the calls that Landlock cannot judge. Not every kernel lets it."""

    @property
    def enforces_proxy(self) -> bool:
        return self.level == "bubblewrap" or self.checks_syscalls


@dataclass(slots=True)
class Launch:
    """Everything needed to start one supervisor."""

    folder: Path
    """Its own, which goes when it ends."""
    temporary: TemporaryFolders
    argv: list[str] = field(default_factory=lambda: list(_SUPERVISOR))
    descriptors: list[int] = field(default_factory=list)
    plan: dict[str, Any] = field(default_factory=dict)
    loopback: Loopback | None = None
    repository: Repository | None = None
    """The one whose git folder it can write."""
    git_configs: list[Path] = field(default_factory=list)
    """Read-only files in which the server saves harmless settings for it."""

    def scratch(self, *, writable: bool) -> Path:
        """Two folders, so that each call can choose although the rights are fixed at the start."""
        return self.folder / ("work" if writable else "given")

    @property
    def private_folders(self) -> list[Path]:
        return [*self.temporary, self.scratch(writable=True), self.scratch(writable=False)]


def prepare(
    settings: LaunchSettings,
    policy: Policy,
    target: str | Sequence[str],
    folder: Path,
    held: ExitStack,
    *,
    stateful: bool,
    loopback: Loopback | None = None,
    checkout: Checkout | None = None,
) -> Launch:
    """`target` is a handler's name or a command. Closing `held` releases the launch's descriptors."""
    handler, argv = (target, []) if isinstance(target, str) else (None, list(target))
    _check_words([*argv, *policy.env, *policy.env.values()])
    workspace = _checked_workspace(settings, policy.workspace)
    kept = settings.folders.claim(workspace) if workspace and policy.development else folder
    launch = Launch(folder, TemporaryFolders(kept / "tmp", kept / "slash-tmp", folder / "shm"))
    for each in launch.private_folders:
        each.mkdir(mode=0o700, exist_ok=True)
    cwd = workspace or launch.scratch(writable=policy.writable)
    import_path, code = code_for(handler) if handler else ([], {})

    view = system_view(network=policy.network or policy.proxied)
    env, certificates = (
        network_settings(proxies=not policy.proxied) if policy.network or policy.proxied else ({}, [])
    )
    view.show(*import_path, *code.values(), *certificates, *policy.readable, *policy.packages)
    for path in filter(os.path.exists, policy.shared):
        if settings.home.is_relative_to(real := view.trace(path)):
            raise Forbidden(f"{path} cannot be made writable: it contains AgentEvolver's home.")
        WritableFolders(settings.home).add(real)
        view.admit(real, writable=True)
    if workspace:
        view.admit(view.trace(policy.workspace or workspace), writable=policy.writable)
    else:
        view.writable.add(launch.scratch(writable=True))
        view.readable.add(launch.scratch(writable=False))
    if policy.development:
        WritableFolders(settings.home).add(cwd)
        env |= add_development_tools(view, cwd, kept, settings.home, checkout)
    if workspace and policy.writable:
        _add_repository(launch, view, settings, workspace, checkout)
    view.simplify(hidden=settings.home)
    if checkout:
        checkout.show(view)

    tmpdir = bubblewrap.TMPDIR if settings.level == "bubblewrap" else launch.temporary.tmpdir
    launch.plan = {
        "level": settings.level,
        "handler": handler,
        "import_path": [str(each) for each in import_path],
        "found_in": {name: str(path.parent) for name, path in code.items()},
        "packages": [str(each) for each in policy.packages],
        "preload": policy.preload,
        "argv": argv,
        "stateful": stateful,
        "cwd": str(cwd),
        "env": _environment(settings.level, view, tmpdir, policy, env),
        "network": policy.network,
        "proxied": policy.proxied,
        "password": secrets.token_hex(16) if policy.network or settings.level != "bubblewrap" else "",
        "memory_bytes": policy.limits.memory_bytes,
        "file_bytes": policy.limits.file_bytes,
        "processes": policy.limits.processes,
    }
    if settings.level == "bubblewrap":
        prefix, launch.descriptors = bubblewrap.command(
            view, settings.home, workspace, launch.temporary, held, network=policy.network or bool(loopback)
        )
        launch.argv[:0] = prefix
        if loopback:
            launch.loopback = loopback
            launch.argv[:0] = loopback.prefix
            launch.descriptors += loopback.descriptors
            launch.plan["inherited"] = loopback.descriptors
    elif settings.level == "landlock":
        readable = [str(part) for path in view.readable for part in around(path, settings.home, *view.hidden)]
        writable = [str(path) for path in (*view.writable, tmpdir)]
        if not settings.checks_syscalls:
            readable.append("/proc")
        launch.plan |= {
            "readable": readable,
            "listable": [str(path) for path in view.listable],
            "writable": [*writable, *_DEVICES],
            "checks_syscalls": settings.checks_syscalls,
        }
    return launch


def _add_repository(
    launch: Launch, view: View, settings: LaunchSettings, workspace: Path, checkout: Checkout | None
) -> None:
    can_guard = settings.level == "bubblewrap"
    repository = checkout.repository if checkout else repository_of(workspace, settings.home)
    if checkout:
        WritableFolders(settings.home).add(checkout.repository.common)
        share(view, checkout.repository, can_guard=can_guard)
    if repository and any(map(repository.git_dir.is_relative_to, view.writable)):
        launch.repository = repository
        repository.remove_redirections()
        if can_guard:
            launch.git_configs = guard(view, repository, workspace)


def _checked_workspace(settings: LaunchSettings, given: Path | None) -> Path | None:
    if given is None:
        return None
    workspace = given.resolve()
    if not workspace.is_dir():
        raise NotFound(f"The workspace {given} no longer exists.")
    if workspace == settings.home or (settings.level == "landlock" and workspace in settings.home.parents):
        raise Forbidden(
            f"The workspace {given} contains AgentEvolver's home, which this sandbox cannot hide. "
            "Choose a folder further down, or move AGENTEVOLVER_HOME."
        )
    if settings.level == "landlock" and holds_user_home(workspace):
        raise Forbidden(
            f"The workspace {given} contains your home folder, whose dot entries this sandbox cannot hide. "
            "Choose a folder further down."
        )
    return workspace


def _environment(
    level: Level, view: View, tmp: Path, policy: Policy, added: dict[str, str]
) -> dict[str, str]:
    inherited = [each for each in os.environ.get("PATH", "").split(":") if os.path.isabs(each)]
    if level != "process":
        inherited = [each for each in inherited if view.covers(Path(each).resolve())]
    path = dict.fromkeys(filter(None, (*added.get("PATH", "").split(":"), *inherited, *_SYSTEM_PATH)))
    env = {"HOME": str(tmp), "TMPDIR": str(tmp), "LANG": "C.UTF-8", "TERM": "dumb", "PYTHONUNBUFFERED": "1"}
    if "TZ" in os.environ:
        env["TZ"] = os.environ["TZ"]
    if policy.packages:
        env["PYTHONPATH"] = ":".join(map(str, policy.packages))
    return env | added | {"PATH": ":".join(path)} | dict(policy.env)


def _check_words(words: list[str]) -> None:
    for word in words:
        try:
            encoded = word.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            raise InvalidRequest("A command or variable cannot contain a lone surrogate.") from None
        if b"\0" in encoded:
            raise InvalidRequest("A command or variable cannot contain a NUL character.")
        if len(encoded) > MAX_ARGUMENT_BYTES:
            raise TooLarge(f"A command may have at most {MAX_ARGUMENT_BYTES:,} bytes. Put it in a file.")
