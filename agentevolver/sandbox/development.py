"""What makes a confined shell fit for real work: a `HOME`, a Python, and the user's tools."""

import os
import shlex
import subprocess
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path

from agentevolver.config import write_private
from agentevolver.workspace import WritableFolders

from .checkout import Checkout
from .python_environments import find_environment, is_the_servers, overlay_on, private_venv
from .toolchains import add_toolchains, show_prefix
from .view import View

_GIT_TIMEOUT_S = 10
# Packages go to whichever Python is first on the path, even one that the same command has just made.
_UV = """#!/bin/sh
python=$(command -v python)
[ "$1" = pip ] && export VIRTUAL_ENV="${python%/bin/python}"
exec PROGRAM "$@"
"""
_PIP = """#!/bin/sh
case "$1" in -V|--version) exec "${0%/*}/uv" --version;; esac
exec "${0%/*}/uv" pip "$@"
"""
# Chromium cannot make a sandbox of its own inside ours, and Landlock has no /dev/shm for it.
# A socket's path may have 107 bytes, so a long TMPDIR is reached by a short way.
_CHROMIUM = """#!/bin/sh
[ "${#TMPDIR}" -gt 60 ] && exec 9<"$TMPDIR" && export TMPDIR=/proc/$$/fd/9
exec PROGRAM --no-sandbox --disable-dev-shm-usage "$@"
"""
_CHROMIUMS = ("/usr/bin/chromium", "/usr/bin/chromium-browser")
_NOBODY = {"name": "AgentEvolver", "email": "agentevolver@localhost"}


def add_development_tools(
    view: View, workspace: Path, persistent: Path, home: Path, checkout: Checkout | None
) -> dict[str, str]:
    """Add a workspace's persistent folders and the user's tools to `view`, and return their variables."""
    for name in ("home", "logs", "bin"):
        (persistent / name).mkdir(exist_ok=True)
    writable = WritableFolders(home)
    top = checkout.repository.root if checkout else workspace
    project = find_environment(workspace, top, writable)
    if project is None:
        venv = private_venv(persistent / "venv")
        path = [workspace / ".venv/bin", venv / "bin", persistent / "bin"]
    elif project.is_relative_to(workspace) and not is_the_servers(project):
        venv = project
        path = [venv / "bin", persistent / "bin"]
    else:
        # It is read-only, so installs go to a private one that also sees its packages.
        if not project.is_relative_to(workspace):
            show_prefix(view, view.trace(project), home)
            view.show_python(project / "bin" / "python", hidden=home)
        venv = overlay_on(project, persistent)
        path = [venv / "bin", persistent / "bin", project / "bin"]
    if venv != project:
        view.writable.add(venv)
    view.show_python(venv / "bin" / "python", hidden=home)
    view.writable.add(persistent / "home")
    _keep(persistent / "gitignore", checkout.excludes(workspace) if checkout else "")
    _keep(
        persistent / "gitconfig",
        _git_settings(writable, persistent / "gitignore" if top != workspace else None),
    )
    view.show(*(persistent / name for name in ("logs", "bin", "gitconfig", "gitignore")))
    if uv := _uv(writable):
        # Environments made by uv have no pip, and the system's pip would install somewhere else.
        for name, script in (("uv", _UV), ("pip", _PIP), ("pip3", _PIP)):
            _keep(persistent / "bin" / name, script.replace("PROGRAM", shlex.quote(uv)))
        view.show(uv)
    for browser in filter(os.path.exists, _CHROMIUMS):
        _keep(persistent / "bin" / os.path.basename(browser), _CHROMIUM.replace("PROGRAM", browser))
    inherited, env = add_toolchains(view, writable, home)
    if project and project != venv and project.is_relative_to(workspace):
        env["UV_PROJECT_ENVIRONMENT"] = str(venv)
    return env | {
        "PATH": ":".join(map(str, (*path, *inherited))),
        "HOME": str(persistent / "home"),
        # As the system's file it is read first, so a repository's own identity still wins.
        "GIT_CONFIG_SYSTEM": str(persistent / "gitconfig"),
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_EDITOR": "true",
        "PAGER": "cat",
        "MPLBACKEND": "Agg",
        "UV_LINK_MODE": "copy",
        # Landlock refuses /etc/uv, where bubblewrap has nothing, and uv takes a refusal for an error.
        "UV_NO_SYSTEM_CONFIG": "1",
    }


def _keep(path: Path, text: str) -> None:
    with suppress(OSError):
        if path.read_bytes() == text.encode() and (os.access(path, os.X_OK) or not text.startswith("#!")):
            return
    write_private(path, text)
    path.chmod(0o700)


def _uv(writable: WritableFolders) -> str | None:
    beside = Path(sysconfig.get_path("scripts"), "uv")
    return str(beside) if beside.exists() else writable.which("uv")


def _git_settings(writable: WritableFolders, excludes: Path | None) -> str:
    git = writable.which("git")
    identity = _NOBODY | (_git_identity(git, os.environ.get("HOME")) if git else {})
    quoted = {
        key: value.replace("\\", "\\\\").replace('"', '\\"')
        for key, value in (identity | {"excludes": str(excludes)}).items()
    }
    core = f'[core]\nexcludesFile = "{quoted["excludes"]}"\n' if excludes else ""
    return core + f'[user]\nname = "{quoted["name"]}"\nemail = "{quoted["email"]}"\n[safe]\ndirectory = *\n'


@cache
def _git_identity(git: str, user_home: str | None) -> dict[str, str]:
    """Only these two values: the rest of the user's settings may hold tokens and credential helpers."""
    ask = [git, "config", "--global", "--includes", "--get-regexp", r"^user\.(name|email)$"]
    env = {"PATH": os.defpath} | {
        name: os.environ[name] for name in ("XDG_CONFIG_HOME",) if name in os.environ
    }
    try:
        said = subprocess.run(
            ask, capture_output=True, cwd="/", timeout=_GIT_TIMEOUT_S, env=env | {"HOME": user_home or "/"}
        )
    except (OSError, subprocess.TimeoutExpired):
        return {}
    pairs = (line.partition(" ") for line in said.stdout.decode(errors="replace").splitlines())
    return {key.removeprefix("user."): value for key, _, value in pairs if value}
