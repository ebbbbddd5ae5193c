"""The checkout's own files, copies of them, and running programs apart from this run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.docs import ROOT

WAIT_S = 500
_BUILT = {"__pycache__", "node_modules", "dist", "static"}


def own_files():
    """Yield what people wrote, relative to the checkout. Not by asking git, which a copy lacks."""
    for folder, folders, names in os.walk(ROOT):
        folders[:] = sorted(
            name for name in folders if name == ".ci" or not (name in _BUILT or name.startswith("."))
        )
        for name in sorted(names):
            if name not in (".git", ".env") and not name.startswith(".coverage"):
                yield Path(folder, name).relative_to(ROOT)


def copy_checkout(target):
    for path in own_files():
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, target / path)
    return target


def apart(**variables):
    """Return the environment without what ties a process to this run: its measuring, options and `make`."""
    ties = ("COV", "PYTEST_", "PYTHON", "MAKE", "GIT_", "VIRTUAL_ENV", "AGENTEVOLVER_")
    return {name: value for name, value in os.environ.items() if not name.startswith(ties)} | variables


def run(*command, cwd, env):
    """Return a command's exit status, and all that it printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=WAIT_S,
        check=False,
    )
    return done.returncode, done.stdout


def run_pytest(project, *arguments, plugins=(), **variables):
    """Run pytest on a project's own code, with only the plugins named, which halves its start."""
    # PYTHONPATH comes before an editable install, in the tests' child processes too.
    env = apart(PYTHONPATH=str(project), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **variables)
    options = [f"-p{plugin}" for plugin in ("no:cacheprovider", *plugins)]
    return run(sys.executable, "-m", "pytest", *options, *arguments, cwd=project, env=env)
