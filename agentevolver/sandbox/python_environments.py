"""Finding the Python environment that a project uses, and making private ones."""

import hashlib
import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from agentevolver.workspace import WritableFolders, hidden_in, route

_USUAL_NAMES = (".venv", "venv", "env", ".conda")
_ACTIVE = ("VIRTUAL_ENV", "CONDA_PREFIX")


def find_environment(workspace: Path, top: Path, writable: WritableFolders) -> Path | None:
    """Prefer the workspace's own, then one at the `top` of its repository, then the one that is active."""
    active = [Path(value) for name in _ACTIVE if os.path.isabs(value := os.environ.get(name, ""))]
    inside = [real for each in active if workspace in (real := each.parent.resolve() / each.name).parents]
    for folder in (*inside, *(workspace / name for name in _USUAL_NAMES)):
        if os.path.lexists(folder / "bin/python") and not any(
            map(folder.is_relative_to, hidden_in(workspace))
        ):
            return folder
    for folder in (*(top / name for name in _USUAL_NAMES if top != workspace), *active):
        # This one is shown from outside, so no link on the way to it may be of an agent's making.
        planted = any(writable.holding(link.parent) for link in route(folder)[:-1])
        if not planted and _packages_of(folder) and os.path.exists(folder / "bin/python"):
            return folder
    return None


def is_the_servers(environment: Path) -> bool:
    return environment.resolve() == Path(sys.prefix).resolve()


def overlay_on(environment: Path, persistent: Path) -> Path:
    """Return a private environment that also sees the packages of a read-only one."""
    if is_the_servers(environment):
        return private_venv(persistent / "overlay", inherited=Path(sysconfig.get_path("purelib")))
    python, packages = (environment / "bin/python").resolve(), _packages_of(environment)
    name = hashlib.sha256(os.fsencode(f"{python}\0{packages}")).hexdigest()[:8]
    return private_venv(persistent / f"overlay-{name}", python, packages)


def private_venv(folder: Path, python: Path | None = None, inherited: Path | None = None) -> Path:
    """Make a virtual environment in a few milliseconds, where `python -m venv` takes seconds.

    It is of the server's Python, unless given another with the `inherited` packages that tell its version.
    """
    if folder.exists():
        return folder
    library = inherited.parent.name if python and inherited else Path(sysconfig.get_path("stdlib")).name
    version = "" if python else f"version = {sys.version.split()[0]}\n"
    python = python or Path(os.path.realpath(getattr(sys, "_base_executable", sys.executable)))
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    (packages := draft / "lib" / library / "site-packages").mkdir(parents=True)
    (draft / "bin").mkdir()
    for name in {"python", "python3", library}:
        (draft / "bin" / name).symlink_to(python)
    (draft / "pyvenv.cfg").write_text(
        f"home = {python.parent}\ninclude-system-site-packages = false\n{version}"
    )
    # pip runs straight from the wheel that Python ships, which is enough for `python -m pip`.
    for wheel in python.parents[1].glob(f"lib*/{library}/ensurepip/_bundled/pip-*.whl"):
        (packages / "pip.pth").write_text(f"{wheel}\n")
    if inherited:
        (packages / "project.pth").write_text(f"import site; site.addsitedir({str(inherited)!a})\n")
    try:
        draft.rename(folder)
    except OSError:
        shutil.rmtree(draft)  # Another command got there first.
    return folder


def _packages_of(environment: Path) -> Path | None:
    # conda also has a link named `python3.1`.
    found = (each for each in environment.glob("lib/p*3*/site-packages") if not each.parent.is_symlink())
    return max(found, default=None)
