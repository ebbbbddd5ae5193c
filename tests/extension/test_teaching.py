"""What a model is told so that its first proposal can pass, and so that it can mend a crash."""

import json
import re

import pytest

from agentevolver.model import Call, HttpError, Turn
from tests.support.gateway import run_task

from .support import double, doubles, new_session, play, proposing

DEEP_IN_A_LIBRARY = "copy.deepcopy([[[[[[[[(each for each in ())]]]]]]]])"


async def first_prompt(served, agent):
    served.model.play(["Hello."])
    await run_task(served.client, await new_session(served.client), agent=agent)
    return served.model.prompts[-1]


async def test_only_an_agent_with_a_full_prompt_is_taught_and_all_see_the_same_tool(served):
    default, *short = [await first_prompt(served, agent) for agent in ("default", "small", "toolsmith")]

    for lesson in ("# dependencies = [", "`files`", "`expect_files`", "ValueError"):
        assert lesson in default.system
        assert not any(lesson.encode() in each.raw for each in short)
    assert all(each.tools["propose_tool"] == default.tools["propose_tool"] for each in short)


@pytest.mark.slow
async def test_the_cases_that_are_taught_pass_at_the_first_try(served, tmp_path):
    system = (await first_prompt(served, "default")).system
    with_files = json.loads(re.search(r'\{"arguments": \{"path".*\}', system)[0])
    refusal = json.loads(re.search(r'\{"arguments": \{…\}.*?\}', system)[0].replace("…", '"path": ""'))
    writing = {"arguments": {"path": "d"}, "files": {"d": "12"}, "expect_files": {"size.txt": "2"}}
    varying = {"arguments": {"path": "e"}, "files": {"e": "1"}, "expect_schema": {"type": "integer"}}
    (tmp_path / "project/samples").mkdir(parents=True)
    (tmp_path / "project/samples/a.pdf").write_bytes(b"%\xff\x00")
    session = await served.client.call("session.create", workspace=str(tmp_path / "project"))
    source = (
        "def size(path: str) -> int:\n"
        "    if not path:\n"
        "        raise ValueError('Give a path.')\n"
        "    return open('size.txt', 'w').write(str(n := len(open(path, 'rb').read()))) and n\n"
    )

    proposal = proposing(source, [with_files, refusal, writing, varying], "size", mutates=True)
    (told,) = await play(served, session["session_id"], proposal)

    assert told["success"], told["message"]


@pytest.mark.slow
@pytest.mark.parametrize("line", [DEEP_IN_A_LIBRARY, "raise KeyError('long ' * 200)"])
async def test_a_crash_shows_its_line_in_an_own_case_and_in_a_call(served, line):
    source = double(f"import copy\nif x > 100:\n    {line}\nreturn x * 2")
    turns = proposing(source, doubles(1, 2, 101)), proposing(source), Turn(calls=[Call("double", {"x": 101})])

    own, passed, called = await play(served, await new_session(served.client), *turns)

    assert passed["success"]
    for told in (own, called):
        assert told["message"].count(f'"tool.py", line 6, in double\n    {line}') == 1
        assert "copy.py" not in told["message"]


@pytest.mark.slow
async def test_a_crash_in_a_secret_case_shows_no_line(served, tool):
    await tool.ask("cases.add", cases=doubles(101))
    source = double("if x > 100:\n    raise KeyError(x)\nreturn x * 2")

    (told,) = await play(served, await new_session(served.client), proposing(source))

    assert "1 held-out case failed" in told["message"]
    assert not re.search(r"line \d|KeyError|tool\.py", json.dumps(told))


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["default", "small"])
async def test_a_draft_outlasts_a_summary_that_omits_it_and_can_be_called(served, agent):
    too_long = HttpError(400, "prompt is too long: 9000 tokens > 8000 maximum")
    served.model.play(
        [proposing(double()), too_long, "Nothing.", Turn(calls=[Call("double", {"x": 4})]), "8"]
    )

    await run_task(served.client, await new_session(served.client), agent=agent)

    last = served.model.prompts[-1]
    assert "work in this session:\n- the tool 'double', version 1" in last.messages[0].text
    assert last.results[-1].content == "8"
