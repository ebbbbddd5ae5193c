"""The main job, through a server process, a socket and a provider's own SDK."""

import signal

import pytest

from agentevolver.capability import NotFound, NotVerified
from agentevolver.model import Call, ScriptedServer, Turn
from tests.support.gateway import ServerProcess, run_task

pytestmark = pytest.mark.slow

TOOL = {"kind": "tool", "name": "initials"}
NAIVE = '''\
def initials(title: str) -> str:
    """Return the first letter of each word."""
    return "".join(word[0] for word in title.split())
'''
CAPITALS = NAIVE.replace("word[0]", "word[0].upper()")
HYPHENS = CAPITALS.replace("title.split()", 'title.replace("-", " ").split()')
OWN = {"Portable Network Graphics": "PNG", "Read Only Memory": "ROM", "Local Area Network": "LAN"}
HELD_OUT = {"zero quiet xylophones": "ZQX"}


def cases(answers):
    return [{"arguments": {"title": title}, "expect": answer} for title, answer in answers.items()]


def proposing(source):
    return Turn(calls=[Call("propose_tool", {"name": "initials", "source": source, "cases": cases(OWN)})])


async def work(client, model, *turns):
    """Run one task in a new session, and return its id and its events."""
    model.play([*turns, "Done."])
    session_id = (await client.call("session.create"))["session_id"]
    events = await run_task(client, session_id)
    assert events[-1].type == "task.completed", events[-1].payload
    return session_id, events


def payloads(events, kind):
    return [event.payload for event in events if event.type == kind]


async def answer_in_a_new_session(client, model):
    _, events = await work(client, model, Turn(calls=[Call("initials", {"title": "write-ahead log"})]))
    (result,) = payloads(events, "tool.completed")
    assert ("initials" in model.prompts[-1].tools) == result["success"]
    return result["version"], result["data"]


@pytest.mark.parametrize(("spec", "api"), [("anthropic:any", "anthropic"), ("openai-chat:any", "chat")])
async def test_a_tool_is_written_checked_promoted_used_and_rolled_back_across_restarts(tmp_path, spec, api):
    async with (
        ScriptedServer() as model,
        ServerProcess(
            tmp_path / "home", **model.environment, AGENTEVOLVER_MODEL=spec, AGENTEVOLVER_EXAMINER="off"
        ) as server,
    ):
        client = await server.connect()
        await client.call("extension.cases.add", TOOL, cases=cases(HELD_OUT))

        author, events = await work(client, model, proposing(NAIVE), proposing(CAPITALS))
        failed, passed = payloads(events, "extension.verified")
        assert [each["name"] for each in failed["checks"] if each["status"] == "failed"] == ["held_out_cases"]
        assert passed["verdict"] == "passed"
        assert await answer_in_a_new_session(client, model) == (None, None)
        with pytest.raises(NotVerified):
            await client.call("extension.promote", TOOL, digest=failed["digest"])

        await client.call("extension.promote", TOOL, digest=passed["digest"])
        assert await answer_in_a_new_session(client, model) == (2, "WL")

        _, events = await work(client, model, proposing(HYPHENS))
        await client.call(
            "extension.promote", TOOL, digest=payloads(events, "extension.verified")[0]["digest"]
        )
        transcript = await client.call("session.events", session_id=author)
        await server.restart(signal.SIGKILL)
        assert await client.call("session.events", session_id=author) == transcript
        assert await answer_in_a_new_session(client, model) == (3, "WAL")

        assert (await client.call("extension.rollback", TOOL))["live"] == passed["digest"]
        assert await answer_in_a_new_session(client, model) == (2, "WL")
        assert (await client.call("extension.rollback", TOOL))["live"] is None
        await server.restart(signal.SIGTERM)
        with pytest.raises(NotFound):
            await client.call("tool.call", name="initials", arguments={"title": "gone"})

        component = await client.call("extension.get", TOOL)
        assert [each["verdict"] for each in component["versions"]] == ["failed", "passed", "passed"]
        moves = [(each["action"], each["version"]) for each in component["history"]]
        assert moves == [("promoted", 2), ("promoted", 3), ("rolled_back", 3), ("rolled_back", 2)]
        assert {prompt.api for prompt in model.prompts} == {api}
        assert not any(b"xylophones" in prompt.raw or b"ZQX" in prompt.raw for prompt in model.prompts)
