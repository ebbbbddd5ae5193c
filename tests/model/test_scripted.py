import asyncio
import json
import urllib.request

import pytest

from agentevolver.model import Call, Message, ModelError, ScriptedServer, Text, ToolResult, Turn
from tests.support.docs import code_blocks

TURN = Turn("Two reads.", [Call("read", {"path": "a"}), Call("read", {"path": "b"})], thinking="Both.")


async def test_a_function_can_script_a_task_without_keeping_state(ask, server):
    async def script(prompt):
        return f"{prompt.text} {prompt.results[0].content}" if prompt.step else Turn(calls=[Call("add")])

    server.play(script)
    history = [
        Message.user("Earlier."),
        Message(role="assistant", parts=[Text(text="Yes.")]),
        Message.user("Sum:"),
    ]

    calls = (await ask(*history)).message
    result = ToolResult(call_id=calls.calls[0].id, name="add", content="3", success=True)

    assert (await ask(*history, calls, Message(role="tool", parts=[result]))).message.text == "Sum: 3"


async def test_a_script_that_runs_out_says_so(ask):
    with pytest.raises(ModelError, match="no more turns"):
        await ask()


async def test_a_mistake_in_the_script_is_raised_on_closing(open_models):
    with pytest.raises(ZeroDivisionError):
        async with ScriptedServer(lambda _: 1 / 0) as server:
            await open_models(server.environment).probe()


def test_a_blocking_caller_can_be_served_from_a_thread():
    with ScriptedServer(["Hi"]).in_thread() as server:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{server.url}/v1/chat/completions", b"{}") as response:
            assert response.read().endswith(b"data: [DONE]\n\n")


def read_with_the_sdks_own_parser(api, url):
    import anthropic
    import openai

    question = [{"role": "user", "content": "Go."}]
    if api == "anthropic":
        with (
            anthropic.Anthropic(api_key="key", base_url=url) as client,
            client.messages.stream(model="test", max_tokens=9, messages=question) as stream,
        ):
            _, text, *calls = stream.get_final_message().content
            return text.text, [call.input for call in calls]
    with openai.OpenAI(api_key="key", base_url=f"{url}/v1") as client:
        if api == "chat":
            with client.chat.completions.stream(model="test", messages=question) as stream:
                message = stream.get_final_completion().choices[0].message
                return message.content, [json.loads(call.function.arguments) for call in message.tool_calls]
        with client.responses.stream(model="test", input=question) as stream:
            response = stream.get_final_response()
            return response.output_text, [json.loads(item.arguments) for item in response.output[2:]]


@pytest.mark.slow
async def test_the_sdks_own_parsers_agree_with_the_script(api):
    async with ScriptedServer([TURN]) as server:
        read = await asyncio.to_thread(read_with_the_sdks_own_parser, api, server.url)

    assert read == ("Two reads.", [{"path": "a"}, {"path": "b"}])


def test_the_manuals_script_runs(capsys):
    [block] = code_blocks("docs/models.md")

    exec(block, {})

    assert "ANTHROPIC_BASE_URL" in capsys.readouterr().out
