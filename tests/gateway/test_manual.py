import asyncio
import shlex
import subprocess
import sys

import pytest

from agentevolver.config import Config
from agentevolver.gateway.types import LimitSettings
from agentevolver.model import Call, Turn
from tests.support.docs import code_blocks
from tests.support.gateway import WAIT_S, serving

from .wire import new_session


@pytest.mark.slow
async def test_the_client_recipe_streams_a_task(served, tmp_path):
    (program,), (command,) = code_blocks("cookbook/client.md"), code_blocks("cookbook/client.md", "sh")
    (tmp_path / "ask.py").write_text(program)
    _, *arguments = shlex.split(command.replace("9876", str(served.port)).replace("…", served.token))
    served.model.play([Turn(calls=[Call("list_dir", {"path": "."})]), "It is empty."])

    printed = await asyncio.to_thread(
        subprocess.check_output, [sys.executable, *arguments], cwd=tmp_path, text=True, timeout=WAIT_S
    )

    assert printed == "[list_dir]\nIt is empty.\ntask.completed\n"


async def test_the_command_recipe_counts_words(tmp_path):
    exec(code_blocks("cookbook/command.md")[0], recipe := {"__name__": "recipe"})
    async with serving(tmp_path, environ={"ANTHROPIC_API_KEY": ""}) as served:
        served.gateway.commands.add(recipe["WordCommands"](served.gateway))
        session_id = await new_session(served.client)
        await served.client.call("task.submit", session_id=session_id, content="one two three")

        assert await served.client.call("word.count", session_id=session_id) == {"words": 3}


def test_the_example_settings_load(tmp_path):
    (tmp_path / "config.toml").write_text(code_blocks("docs/configuration.md", "toml")[0])

    assert Config.load(tmp_path, environ={}).section(LimitSettings).users["analyst"].daily_spend_usd == 20
