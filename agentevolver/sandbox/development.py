"""What makes a confined shell fit for real work: a `HOME`, a Python with an installer, and a git identity."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from agentevolver.config import write_private
from agentevolver.workspace import WritableFolders, hidden_in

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
_NOBODY = {"name": "AgentEvolver", "email": "agentevolver@localhost"}


def add_development_tools(view: View, workspace: Path, persistent: Path, home: Path) -> dict[str, str]:
    """Add a workspace's persistent folders to `view`, and return the variables that lead to them.

    `PATH` holds only what goes before the system's own.
    """
    for name in ("home", "logs", "bin"):
        (persistent / name).mkdir(exist_ok=True)
    writable = WritableFolders(home)
    project = venv = workspace / ".venv"
    path = [project / "bin", persistent / "bin"]
    usable = os.path.lexists(project / "bin" / "python") and project not in hidden_in(workspace)
    if usable and project.resolve() == Path(sys.prefix).resolve():
        # The server's own is read-only, so installs go to a private one that also sees its packages.
        venv = _private_venv(persistent / "overlay", Path(sysconfig.get_path("purelib")))
        path = [venv / "bin", persistent / "bin", project / "bin"]
    elif not usable:
        venv = _private_venv(persistent / "venv")
        path.insert(1, venv / "bin")
    if venv != project:
        view.writable.add(venv)
    view.show_python(venv / "bin" / "python", hidden=home)
    view.writable.add(persistent / "home")
    _keep(persistent / "gitconfig", _git_settings(writable))
    view.show(persistent / "logs", persistent / "bin", persistent / "gitconfig")
    if uv := _uv(writable):
        # Environments made by uv have no pip, and the system's pip would install somewhere else.
        for name, script in (("uv", _UV), ("pip", _PIP), ("pip3", _PIP)):
            _keep(persistent / "bin" / name, script.replace("PROGRAM", shlex.quote(uv)))
        view.show(uv)
    return {
        "PATH": ":".join(map(str, path)),
        **({"UV_PROJECT_ENVIRONMENT": str(venv)} if usable and venv != project else {}),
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


def _private_venv(folder: Path, inherited: Path | None = None) -> Path:
    """Make a virtual environment in a few milliseconds, where `python -m venv` takes seconds."""
    if folder.exists():
        return folder
    python = Path(os.path.realpath(getattr(sys, "_base_executable", sys.executable)))
    version = sysconfig.get_python_version()
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(draft)}))
    packages.mkdir(parents=True)
    (draft / "bin").mkdir()
    for name in ("python", "python3", f"python{version}"):
        (draft / "bin" / name).symlink_to(python)
    (draft / "pyvenv.cfg").write_text(
        f"home = {python.parent}\ninclude-system-site-packages = false\nversion = {sys.version.split()[0]}\n"
    )
    # pip runs straight from the wheel that Python ships, which is enough for `python -m pip`.
    for wheel in Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"):
        (packages / "pip.pth").write_text(f"{wheel}\n")
    if inherited:
        (packages / "project.pth").write_text(f"import site; site.addsitedir({str(inherited)!a})\n")
    try:
        draft.rename(folder)
    except OSError:
        shutil.rmtree(draft)  # Another command got there first.
    return folder


def _keep(path: Path, text: str) -> None:
    with suppress(OSError):
        if path.read_bytes() == text.encode() and (os.access(path, os.X_OK) or not text.startswith("#!")):
            return
    write_private(path, text)
    path.chmod(0o700)


def _uv(writable: WritableFolders) -> str | None:
    beside = Path(sysconfig.get_path("scripts"), "uv")
    return str(beside) if beside.exists() else writable.which("uv")


def _git_settings(writable: WritableFolders) -> str:
    git = writable.which("git")
    identity = _NOBODY | (_git_identity(git, os.environ.get("HOME")) if git else {})
    quoted = {key: value.replace("\\", "\\\\").replace('"', '\\"') for key, value in identity.items()}
    return f'[user]\nname = "{quoted["name"]}"\nemail = "{quoted["email"]}"\n[safe]\ndirectory = *\n'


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
