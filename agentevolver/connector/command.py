"""A stdio server's command line. It runs outside the sandbox, so none of its code may be an agent's."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from agentevolver.capability import Unavailable
from agentevolver.workspace import WritableFolders

from .types import ServerSpec

_INHERITED = ("LANG", "LC_ALL", "TZ", "TMPDIR")
"""The variables that a server inherits, besides the SDK's own HOME, LOGNAME, SHELL, TERM and USER."""
_CODE_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "NODE_PATH", "CLASSPATH", "VIRTUAL_ENV", "LD_LIBRARY_PATH")
_CODE_OPTIONS = ("--directory", "--project", "--prefix", "--from", "--with-editable", "--python", "-cp")
_CODE_SUFFIXES = (".py", ".pyz", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php", ".jar", ".dll")
_MAX_FIRST_LINE_BYTES = 256


@dataclass(frozen=True, slots=True)
class ServerCommand:
    argv: list[str]
    env: dict[str, str]
    cwd: Path


def command_for(spec: ServerSpec, home: Path) -> ServerCommand:
    """Return how to start a server, or raise `Unavailable` if an agent could change what would run."""
    writable = WritableFolders(home)
    cwd = _folder(spec, home)
    name, *arguments = map(_from_home, (spec.command, *spec.args))
    listed = spec.env.get("PATH", os.environ.get("PATH", os.defpath))
    env = {each: os.environ[each] for each in _INHERITED if each in os.environ} | spec.env
    env["PATH"] = writable.search_path(listed) or os.defpath
    program = str(cwd / name) if os.sep in name else writable.which(name, listed)
    if program is None:
        passed_over = shutil.which(name, path=listed)
        why = f" {passed_over} is in a folder that agents write to." if passed_over else ""
        raise Unavailable(f"Cannot run {name}: No such file or directory.{why}")
    for path in (cwd, *(cwd / each for each in _code(program, arguments, env))):
        if folder := writable.holding(path, except_own=True):
            raise Unavailable(
                f"It would run code from {path} outside the sandbox, and agents can write to {folder}. "
                "Install the server somewhere else."
            )
    return ServerCommand([program, *arguments], env, cwd)


def _code(program: str, arguments: list[str], env: dict[str, str]) -> Iterator[str]:
    """Yield the paths that name code. Any other argument is data, such as the folder that is served."""
    yield program
    with suppress(OSError), open(program, "rb") as file:
        if (first := file.readline(_MAX_FIRST_LINE_BYTES)).startswith(b"#!"):
            yield from os.fsdecode(first[2:]).split()[:1]
    for name in _CODE_VARIABLES:
        yield from filter(None, env.get(name, "").split(os.pathsep))
    words = [word for each in arguments for word in (each.split("=", 1) if each[:2] == "--" else [each])]
    for before, word in pairwise(["", *words]):
        executable = os.path.isabs(word) and os.path.isfile(word) and os.access(word, os.X_OK)
        if before in _CODE_OPTIONS or word.endswith(_CODE_SUFFIXES) or executable:
            yield word


def _from_home(word: str) -> str:
    """People write `~/notes` as they would for a shell, and there is none here to expand it."""
    return os.path.expanduser(word) if word.startswith("~/") else word


def _folder(spec: ServerSpec, home: Path) -> Path:
    """Return where it runs. The current folder may be a workspace, from which `npx` would run code."""
    if not spec.cwd:
        (home / "mcp").mkdir(exist_ok=True)
    folder = home / os.path.expanduser(spec.cwd or "mcp")
    if not folder.is_dir():
        raise Unavailable(f"Its cwd, {folder}, is not a folder.")
    return folder
