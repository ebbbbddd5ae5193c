"""The `bwrap` command line for a view."""

import os
import subprocess
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from agentevolver.workspace import WritableFolders

from .folders import TemporaryFolders
from .types import SandboxError
from .view import View

TMPDIR = Path("/run/tmp")
"""Not /tmp, where the way to a workspace or an interpreter may take up the very name that a program wants."""
_TMP = Path("/tmp")
_HELP_TIMEOUT_S = 10


def command(
    view: View,
    home: Path,
    workspace: Path | None,
    temporary: TemporaryFolders,
    held: ExitStack,
    *,
    network: bool,
) -> tuple[list[str], list[int]]:
    """Return the arguments up to the program to run, and the descriptors they name, which `held` closes."""
    program = WritableFolders(home).which("bwrap")
    if program is None:
        raise SandboxError("bwrap is not installed.")
    mounts = {path: ["--ro-bind", str(path), str(path)] for path in view.readable}
    mounts |= {path: ["--bind", str(path), str(path)] for path in view.writable}
    mounts |= {path: ["--symlink", target, str(path)] for path, target in view.links.items()}

    mounts |= {path: ["--ro-bind", os.devnull, str(path)] for path in view.hidden if not path.is_dir()}

    # The agent can swap anything in its workspace for a link, so what lies there is bound by descriptor.
    descriptors = []
    for path, writable in _pinned(view, workspace, home).items():
        if (descriptor := _open_exactly(path, held)) is None:
            continue
        flag = "--bind" if writable else "--ro-bind"
        if "--bind-fd" in _options(program):
            descriptors.append(descriptor)
            mounts[path] = [f"{flag}-fd", str(descriptor), str(path)]
        else:
            mounts[path] = [flag, str(path), str(path)]
    if workspace and not view.covers(workspace):
        mounts[workspace] = ["--dir", str(workspace)]  # It is shown entry by entry, and may have none.

    # Empty, read-only folders: one hides the home, the others keep mount points out of the private /tmp.
    below_tmp = {_TMP / path.parts[2] for path in mounts if _TMP in path.parents and _TMP not in mounts}
    masks = (below_tmp - set(mounts)) | ({home} if view.covers(home) else set())
    masks |= {path for path in view.hidden if path.is_dir()}
    for path in below_tmp:
        with suppress(OSError):  # bwrap would follow a link that an earlier command left here.
            os.unlink(temporary.slash_tmp / path.name)
    mounts |= {path: ["--tmpfs", str(path)] for path in masks}
    mounts.setdefault(_TMP, ["--bind", str(temporary.slash_tmp), str(_TMP)])
    mounts[TMPDIR] = ["--bind", str(temporary.tmpdir), str(TMPDIR)]
    mounts[Path("/proc")] = ["--proc", "/proc"]
    mounts[Path("/dev")] = ["--dev", "/dev", "--bind", str(temporary.shm), "/dev/shm"]

    arguments = [program, "--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
    arguments += ["--die-with-parent", "--new-session", "--as-pid-1", "--chdir", "/"]
    arguments += ["--disable-userns"] * ("--disable-userns" in _options(program))
    arguments += ["--share-net"] * network
    for path in sorted(mounts):
        arguments += mounts[path]
    # To the kernel, root without capabilities still owns most of /proc/sys.
    arguments += ["--ro-bind", "/proc/sys", "/proc/sys"] * (os.geteuid() == 0)
    for path in (*masks, Path("/dev"), Path("/")):
        arguments += ["--remount-ro", str(path)]
    return [*arguments, "--"], descriptors


def _pinned(view: View, workspace: Path | None, home: Path) -> dict[Path, bool]:
    """Return what is mounted on itself, and whether it stays writable.

    A mount point cannot be renamed, so nothing that is guarded can be moved out from under cover.
    """

    def movable(path: Path) -> bool:
        return not view.writable.isdisjoint(path.parents)

    guarded = (home, *filter(os.path.lexists, view.protected))
    pinned = {folder: True for path in guarded for folder in path.parents if movable(folder)}
    pinned |= {path: False for path in view.protected if movable(path)}
    if workspace is None or workspace not in view.writable:
        return pinned
    git = workspace / ".git"
    return {git: git.is_dir() and not git.is_symlink()} | pinned


def _open_exactly(path: Path, held: ExitStack) -> int | None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return None
    held.callback(os.close, descriptor)
    return descriptor if os.readlink(f"/proc/self/fd/{descriptor}") == str(path) else None


@cache
def _options(program: str) -> frozenset[str]:
    shown = subprocess.run(
        [program, "--help"],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_HELP_TIMEOUT_S,
        env={},
    )
    return frozenset(shown.stdout.split())
