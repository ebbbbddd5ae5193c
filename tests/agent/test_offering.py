"""What a request tells the model about its tools."""

import pytest

from agentevolver.model import Call, Turn

BYTES_PER_TOKEN = 3.3
"""JSON Schema takes more tokens than prose does."""


def load(*names):
    return Turn(calls=[Call("load_tools", {"names": [*names]})])


@pytest.mark.parametrize(("agent", "max_tokens"), [("default", 4_000), ("small", 1_000), ("toolsmith", 400)])
async def test_an_agents_first_request_stays_within_its_bound(session, agent, max_tokens):
    await session.run(["Hello."], model="openai-chat:m", agent=agent)

    assert len(session.model.prompts[0].raw) < max_tokens * BYTES_PER_TOKEN


async def test_a_deferred_tool_is_described_once_it_is_loaded_or_called_also_after_a_restart(session):
    session.declare(
        "spare", "tools: [load_tools, read_file, grep, list_dir]\ndeferred_tools: [gr*, list_dir]"
    )

    await session.run(
        [load("gerp"), load("grep"), Turn(calls=[Call("list_dir", {"path": "."})]), "Done."], agent="spare"
    )

    first, mistyped, loaded, called = session.model.prompts
    assert set(first.tools) == {"read_file", "load_tools", "call_tool"}
    assert first.tools["load_tools"].description.endswith("grep, list_dir")
    assert "Did you mean grep" in mistyped.results[0].content
    assert not mistyped.updates and loaded.updates[0].startswith("The tool grep is now available.")
    assert called.results[0].success and called.updates[1].startswith("The tool list_dir is now")

    await session.restart(())
    await session.run(["Again."], agent="spare")
    assert (
        session.model.prompts[0].tools == first.tools and session.model.prompts[0].updates == called.updates
    )


async def test_an_agent_that_may_not_load_tools_is_given_them_all(session):
    session.declare("plain", "tools: [grep]\ndeferred_tools: [grep]")

    await session.run(["Done."], agent="plain")

    assert set(session.model.prompts[0].tools) == {"grep", "call_tool"}
