"""`agentevolver onboard`."""

import pytest

from agentevolver.model import HttpError
from tests.support.gateway import run_cli, serving

pytestmark = pytest.mark.slow
GOOD, BAD = "the-key-that-works", "the-key-with-a-typo"


@pytest.fixture
async def served(tmp_path):
    """A gateway with no key for OpenAI, whose model accepts one key."""
    async with serving(tmp_path / "home", environ={"OPENAI_API_KEY": ""}) as served:
        refusal = HttpError(401, "Incorrect key.")
        served.model.play(lambda prompt: "OK" if GOOD in prompt.headers["authorization"] else refusal)
        yield served


async def test_it_asks_until_a_key_works_and_never_shows_one(served, launch):
    terminal = await launch("onboard")

    await terminal.shows("Provider [anthropic]:")
    terminal.send("opneai")
    await terminal.shows("Provider [anthropic]:", times=2)
    terminal.send("openai-chat")
    await terminal.shows("Model [")
    terminal.send("small")
    await terminal.asks_hidden("OPENAI_API_KEY:")
    terminal.send(BAD)
    await terminal.asks_hidden("OPENAI_API_KEY:", times=2)
    terminal.send(GOOD)

    assert await terminal.exit_status() == 0
    assert "Incorrect key." in terminal.text and "the-key" not in terminal.text
    assert (await served.client.call("model.test"))["message"] == "openai-chat:small answers."


async def test_a_key_that_fails_leaves_the_working_one_and_the_model_as_they_were(served, home):
    await served.client.call("secret.set", name="OPENAI_API_KEY", value=GOOD)

    status, _, errors = await run_cli(home, "onboard", "--provider", "openai-chat", stdin=BAD.encode())

    assert status == 1 and "Incorrect key." in errors and "Nothing was saved." in errors
    assert served.runtime.config.secrets.get("OPENAI_API_KEY") == GOOD
    assert (await served.client.call("config.get", key="model"))["source"] == "default"


async def test_bedrock_without_a_region_asks_for_its_address(served, launch):
    served.model.play(["OK"])
    terminal = await launch("onboard", "--provider", "bedrock", "--model", "small")

    await terminal.shows("Address:")
    terminal.send(served.model.url)
    await terminal.shows("AWS_BEARER_TOKEN_BEDROCK (Enter")
    terminal.send(GOOD)

    assert await terminal.exit_status() == 0
    assert served.model.prompts[0].headers["authorization"] == f"Bearer {GOOD}"
    assert served.model.prompts[0].tools
