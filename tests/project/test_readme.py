"""The README's commands, typed word for word into a shell in a new clone."""

import shutil
import sys

import httpx2
import pytest

from agentevolver.model import ScriptedServer
from tests.support.docs import code_blocks
from tests.terminal.emulator import CTRL_C, CTRL_D, ENTER

from .checkout import copy_checkout
from .shell import Shell

pytestmark = [
    pytest.mark.slow,
    pytest.mark.release,
    pytest.mark.timeout(600),
    pytest.mark.skipif(not (shutil.which("make") and shutil.which("npm")), reason="make or npm is missing"),
]


async def test_the_readme_works_word_for_word_in_a_new_clone(tmp_path):
    (run, test), (activate, leave, demo, onboard, chat), (new, propose, promote, rollback) = map(
        str.splitlines, code_blocks("README.md", "sh")
    )
    clone = copy_checkout(tmp_path / "clone")

    async with ScriptedServer(["OK", "Hello from the model."]) as model:
        variables = {
            "ANTHROPIC_BASE_URL": model.environment["ANTHROPIC_BASE_URL"],
            "AGENTEVOLVER_GATEWAY__IDLE_EXIT_S": "2",
            "PYTHON": sys.executable,
            "PORT": "0",
            "TMPDIR": str(tmp_path),
            # One file, since the whole lane is what is running this.
            "PYTEST_FLAGS": "tests/project/test_promises.py",
        }
        async with Shell(tmp_path / "home", clone, **variables) as shell:
            await shell.enter(run)
            for stage in ("npm ci", "npm run build"):  # Together they may take longer than one wait.
                await shell.waits_for(stage)
            address = (await shell.waits_for(r"(http://\S+token=\S+)\s"))[1]
            async with httpx2.AsyncClient(trust_env=False) as browser:
                assert '"/assets/' in (await browser.get(address)).text
            shell.type(CTRL_C)
            await shell.enter(test)
            await shell.succeeds(r"Tests +\d+ passed.*= \d+ passed")

            for line in (activate, leave):
                await shell.enter(line)
                await shell.succeeds()
            await shell.enter(demo)
            for step in range(1, 10):
                await shell.waits_for(rf"{step}/10.*Enter goes on")
                shell.type(ENTER)
            await shell.succeeds("was rolled back")

            await shell.onboard(onboard, "the-new-key")

            await shell.enter(chat)
            await shell.waits_for("/help")
            shell.send("Hello?")
            await shell.waits_for("Hello from the model.*tokens in")
            shell.type(CTRL_D)
            await shell.succeeds()
            assert "the-new-key" in model.prompts[-1].headers["authorization"]

            for line, outcome in (
                (new, "propose"),
                (propose, "passed"),
                (promote, "live"),
                (rollback, "withdrawn"),
            ):
                await shell.enter(line)
                await shell.succeeds(outcome)
