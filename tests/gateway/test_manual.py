import pytest

from agentevolver.config import Config
from agentevolver.gateway.types import LimitSettings
from agentevolver.model import Call, Turn
from tests.support.docs import code_blocks
from tests.support.gateway import serving

from .wire import new_session


def recipe(page):
    names = {"__name__": "recipe"}
    exec(code_blocks(page)[0], names)
    return names


@pytest.mark.slow
async def test_the_client_recipe_streams_a_task(served, capsys):
    served.model.play([Turn(calls=[Call("list_dir", {"path": "."})]), "It is empty."])

    await recipe("cookbook/client.md")["main"](f"{served.url}/?token={served.token}", "What is there?")

    assert capsys.readouterr().out == "[list_dir]\nIt is empty.\ntask.completed\n"


async def test_the_command_recipe_counts_words(tmp_path):
    async with serving(tmp_path, environ={"ANTHROPIC_API_KEY": ""}) as served:
        served.gateway.commands.add(recipe("cookbook/command.md")["WordCommands"](served.gateway))
        session_id = await new_session(served.client)
        await served.client.call("task.submit", session_id=session_id, content="one two three")

        assert await served.client.call("word.count", session_id=session_id) == {"words": 3}


def test_the_example_settings_load(tmp_path):
    (tmp_path / "config.toml").write_text(code_blocks("docs/configuration.md", "toml")[0])

    assert Config.load(tmp_path, environ={}).section(LimitSettings).users["analyst"].daily_spend_usd == 20
