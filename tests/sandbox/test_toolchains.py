"""The tools that the user has set up are there in the sandbox, without what is kept beside them."""

import os
import shutil
import subprocess
import sys

import pytest

from agentevolver.sandbox import ShellSettings
from agentevolver.workspace import WritableFolders

from .support import build_wheel, confining

pytestmark = [pytest.mark.slow, confining]


def make_venv(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (next(folder.glob("lib/*/site-packages")) / "theirs.py").write_text(f"WORD = {folder.name!r}")


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


async def test_the_active_environment_is_used_unchanged_until_the_project_has_its_own(
    sh, workspace, tmp_path, monkeypatch
):
    make_venv(active := tmp_path / "envs/science")
    write_program(active / "bin/plot", "echo plotted")
    write_program(active / "etc/conda/activate.d/keys.sh", "planted")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("CONDA_PREFIX", str(active))
    use = "python -c 'import theirs; print(theirs.WORD)'"

    install = f"pip install -q --no-index {build_wheel(workspace).name}"
    script = f"{install} && python -c 'import greeting' && {use} && plot"
    assert (await sh(script, development=True)).output == "science\nplotted\n"
    assert not (
        await sh(f"cat {active}/etc/conda/activate.d/keys.sh || touch {active}/bin/x", development=True)
    ).ok
    assert not list(active.rglob("greeting.py"))

    make_venv(workspace / "venv")
    assert (await sh(use, development=True)).output == "venv\n"


async def test_a_toolchain_on_the_path_runs_and_nothing_beside_it_is_shown(
    sh, sandbox, tmp_path, monkeypatch
):
    user = tmp_path / "user"
    node = user / ".nvm/versions/node/v22.1.0"
    write_program(node / "bin/node", "echo v22.1.0")
    write_program(node / "lib/node_modules/typescript/bin/tsc", "node")
    (node / "bin/tsc").symlink_to("../lib/node_modules/typescript/bin/tsc")
    write_program(user / ".local/bin/deno", "echo deno")
    private = [
        node / "etc/npmrc",
        user / ".local/share/keyring",
        user / ".local/bin/deploy",
        user / "bin/backup",
    ]
    for path in private:
        write_program(path, "planted")
    (tmp_path / "earlier/bin").mkdir(parents=True)
    (tmp_path / "earlier/bin/go").symlink_to(private[1])
    WritableFolders(sandbox.home).add(tmp_path / "earlier")
    monkeypatch.setenv("HOME", str(user))
    folders = (node / "bin", user / ".local/bin", user / "bin", tmp_path / "earlier/bin", os.environ["PATH"])
    monkeypatch.setenv("PATH", ":".join(map(str, folders)))

    outcome = await sh(f"tsc; deno; cat {' '.join(map(str, private))}", development=True)

    assert outcome.output.startswith("v22.1.0\ndeno\n") and "planted" not in outcome.output


@pytest.mark.parametrize(("manager", "command"), [("rustup", "rustc --version"), ("pyenv", "pyenv root")])
async def test_a_version_manager_answers_as_it_does_outside(sh, workspace, manager, command):
    outside = subprocess.run(command, shell=True, cwd=workspace, capture_output=True, text=True)
    if outside.returncode or not shutil.which(manager):
        pytest.skip(f"{manager} is not set up.")

    assert (await sh(command, development=True)).output == outside.stdout


@pytest.mark.skipif(not os.path.isdir("/etc/chromium.d"), reason="Debian's Chromium is not installed.")
async def test_debians_chromium_renders_a_page(sh, workspace):
    (workspace / "page.html").write_text("<script>document.write(6 * 7 + 'nd')</script>")

    outcome = await sh(
        "chromium --headless --dump-dom page.html",
        development=True,
        limits=ShellSettings().policy(workspace).limits,
    )

    assert outcome.ok and "42nd" in outcome.output, outcome.output
