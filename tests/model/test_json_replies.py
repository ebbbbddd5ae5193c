"""JSON that is asked for outside a conversation."""

import pytest

from agentevolver.model import HttpError, Message, Request, Stop, Turn, ask_for_json

CASES = '[{"x": [1]}, {"x": []}]'


def objects(given):
    if not (isinstance(given, list) and all(isinstance(each, dict) for each in given)):
        raise ValueError
    return given


@pytest.fixture
def answer(ask, server):
    async def answer(*script):
        server.play(script)
        return await ask_for_json(await ask.models.get(ask.spec), Request("", [Message.user("Go.")]), objects)

    return answer


@pytest.mark.parametrize(
    "text",
    [
        f"For x in [0, 1] and {{x}} [see below]:\n```json\n{CASES}\n```",
        f'{CASES}\nI left out [] and [{{"x": 2}}], as in note [1].',
    ],
)
async def test_brackets_in_the_prose_around_it_do_not_hide_it(answer, server, text):
    assert (await answer(text)).value == [{"x": [1]}, {"x": []}]
    assert len(server.prompts) == 1


@pytest.mark.parametrize(
    "first", ["I see none.", '[{"x": oops}, [], {"x": 1}', Turn(CASES, stop=Stop.MAX_TOKENS)]
)
async def test_a_reply_that_cannot_be_read_is_asked_for_again_and_both_are_counted(answer, server, first):
    reply = await answer(first, "Nothing: []")

    assert (reply.value, reply.usage.output_tokens) == ([], 40)
    assert "could not be read" in server.prompts[1].messages[-1].text


@pytest.mark.parametrize("second", ["Still none.", HttpError(500)])
async def test_it_is_asked_for_again_only_once(answer, server, second):
    reply = await answer("None.", second, CASES)

    assert reply.value is None and reply.usage.output_tokens
    assert len(server.prompts) == 2
