"""What a request tells the model about its tools."""

from agentevolver.model import Call, Turn

MAX_DEFAULT_REQUEST_BYTES = 4_950
"""About 1,500 tokens: JSON Schema takes more of them than prose does."""


def load(*names):
    return Turn(calls=[Call("load_tools", {"names": [*names]})])


async def test_the_default_agents_first_request_stays_small(session):
    await session.run(["Hello."], model="openai-chat:m")

    assert len(session.model.prompts[0].raw) < MAX_DEFAULT_REQUEST_BYTES


async def test_a_deferred_tool_is_described_once_it_is_loaded_or_called_also_after_a_restart(session):
    session.declare(
        "spare", "tools: [load_tools, read_file, grep, list_dir]\ndeferred_tools: [gr*, list_dir]"
    )

    await session.run(
        [load("gerp"), load("grep"), Turn(calls=[Call("list_dir", {"path": "."})]), "Done."], agent="spare"
    )

    first, mistyped, loaded, called = session.model.prompts
    assert set(first.tools) == {"read_file", "load_tools"}
    assert first.tools["load_tools"].description.endswith("grep, list_dir")
    assert "Did you mean grep" in mistyped.results[0].content
    assert set(loaded.tools) == {"read_file", "grep", "load_tools"}
    assert called.results[0].success and set(called.tools) == {"read_file", "grep", "list_dir"}

    await session.restart(())
    await session.run(["Again."], agent="spare")
    assert session.model.prompts[0].tools == called.tools


async def test_an_agent_that_may_not_load_tools_is_given_them_all(session):
    session.declare("plain", "tools: [grep]\ndeferred_tools: [grep]")

    await session.run(["Done."], agent="plain")

    assert set(session.model.prompts[0].tools) == {"grep"}
