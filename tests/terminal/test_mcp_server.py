"""`agentevolver mcp`, through the official client."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

import pytest

from tests.extension.support import Evolved, double
from tests.support.docs import code_blocks
from tests.support.gateway import WAIT_S, clean_environment

from .samples import DOUBLE, KEY

pytestmark = pytest.mark.slow
AUTHORS_TOOLS = ["propose_tool", "read_component", "map_tool"]


@asynccontextmanager
async def hosting(home, folder, mode="auto", **variables):
    """Yield a client, and a function that waits for its next notice of a changed list."""
    import mcp

    notices = asyncio.Queue()

    async def on_message(message):
        if isinstance(message, mcp.types.ToolListChangedNotification):
            notices.put_nowait(message)

    (settings,) = code_blocks("cookbook/mcp-host.md", "json")
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "agentevolver.cli", *json.loads(settings)["mcpServers"]["agentevolver"]["args"]],
        env=clean_environment(home, **variables),
        cwd=folder,
    )
    async with mcp.Client(server, mode=mode, message_handler=on_message) as host:
        if mode == "legacy":
            yield host, lambda: asyncio.wait_for(notices.get(), WAIT_S)
        else:
            async with host.listen(tools_list_changed=True) as changes:
                yield host, lambda: asyncio.wait_for(anext(changes), WAIT_S)


async def offered(host):
    return {tool.name: tool for tool in (await host.list_tools(cache_mode="refresh")).tools}


def text_of(result):
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_host_proposes_an_operator_promotes_and_the_host_sees_it_without_reconnecting(
    served, home, folder, mode
):
    async with hosting(home, folder, mode) as (host, changed):
        assert list(await offered(host)) == AUTHORS_TOOLS

        assert "request" in (await offered(host))["propose_tool"].input_schema["properties"]

        proposed = await host.call_tool("propose_tool", DOUBLE | {"request": "I need twice a number."})
        proposal = proposed.structured_content
        await changed()
        review = await served.client.call("extension.review", KEY, digest=proposal["digest"])
        assert review["verification"]["reason"] == "I need twice a number."
        assert f"An operator reviews it at {proposal['review_url']}" in proposal["message"]
        assert proposal["review_url"] == f"{served.url}/review/tool/double/{proposal['digest']}"
        assert "draft" in (await offered(host))["double"].description
        assert text_of(await host.call_tool("double", {"n": 4})) == "8"

        await served.client.call("extension.promote", KEY, digest=proposal["digest"])
        await changed()
        live = (await offered(host))["double"]
        assert (live.description, live.input_schema["required"]) == ("Return twice a number.", ["n"])
        assert text_of(await host.call_tool("double", {"n": 21})) == "42"
        assert DOUBLE["source"] in text_of(await host.call_tool("read_component", {"name": "double"}))

        (session,) = (await served.client.call("session.list"))["sessions"]
        await served.client.call("session.delete", session_id=session["session_id"])
        assert text_of(await host.call_tool("double", {"n": 5})) == "10"

        await served.client.call("extension.rollback", KEY)
        await changed()
        assert list(await offered(host)) == AUTHORS_TOOLS
        assert (await host.call_tool("double", {"n": 21})).is_error


async def test_a_host_is_only_an_author_although_its_token_is_an_operators(served, home, folder):
    (folder / "notes.txt").write_text("private words")
    await served.client.call("extension.cases.add", KEY, cases=[{"arguments": {"n": 7391}, "expect": 14782}])
    narrow = DOUBLE | {"source": DOUBLE["source"].replace("n * 2", "n % 100 * 2")}

    async with hosting(home, folder) as (host, _):
        failed = await host.call_tool("propose_tool", narrow)
        digest = (await host.call_tool("propose_tool", DOUBLE)).structured_content["digest"]
        refused = [
            await host.call_tool("read_file", {"path": "notes.txt"}),
            await host.call_tool("extension.promote", KEY | {"digest": digest}),
            await host.call_tool("read_component", {}),
            await host.call_tool("double", {"n": "many"}),
        ]

    assert all(result.is_error for result in [failed, *refused])
    assert "1 held-out case failed" in text_of(failed)
    told = "".join(result.model_dump_json() for result in [failed, *refused])
    assert not any(secret in told for secret in (" 7391", ":7391", "14782", "private words", served.token))
    component = await served.client.call("extension.get", KEY)
    assert component["live"] is None and {each["author"]["kind"] for each in component["versions"]} == {
        "agent"
    }


async def test_a_call_that_needs_approval_says_so_and_runs_once_in_the_hosts_folder(served, home, folder):
    source = (
        "def note(text: str) -> int:\n"
        '    """Append to notes.txt."""\n'
        '    with open("notes.txt", "a") as notes:\n'
        "        return notes.write(text)\n"
    )
    cases = [{"arguments": {"text": t}, "expect": 1, "expect_files": {"notes.txt": t}} for t in "abc"]

    async with hosting(home, folder) as (host, _):
        await host.call_tool(
            "propose_tool", {"name": "note", "source": source, "cases": cases, "mutates": True}
        )
        (session,) = (await served.client.call("session.list", source="mcp"))["sessions"]
        await served.client.call("session.mode.set", session_id=session["session_id"], mode="ask")

        assert "waits for a person's approval" in text_of(await host.call_tool("note", {"text": "hi"}))
        (waiting,) = (await served.client.call("approval.list"))["approvals"]
        await served.client.call(
            "approval.respond", approval_id=waiting["request"]["approval_id"], decision="allow_once"
        )
        assert text_of(await host.call_tool("note", {"text": "hi"})) == "2"

    assert (folder / "notes.txt").read_text() == "hi"


async def test_a_tool_with_the_network_is_not_offered_as_one_that_only_reads(served, home, folder):
    for name, network in ("double", False), ("refund", True):
        tool = Evolved(served.client, name)
        digest = (await tool.propose(double(name=name), grants={"network": network}))["digest"]
        await tool.ask("grant", digest=digest)
        await tool.ask("promote", digest=digest)

    async with hosting(home, folder) as (host, _):
        hints = {name: tool.annotations for name, tool in (await offered(host)).items()}

    assert (hints["double"].read_only_hint, hints["double"].open_world_hint) == (True, False)
    assert (hints["refund"].read_only_hint, hints["refund"].open_world_hint) == (False, True)


async def test_a_hosts_draft_over_an_operators_own_tool_waits_for_a_person(served, home, folder):
    await Evolved(served.client).ship(DOUBLE["source"].replace("Return twice", "Double"), DOUBLE["cases"])

    async with hosting(home, folder) as (host, _):
        assert "waits for a person's approval" in text_of(await host.call_tool("propose_tool", DOUBLE))
        assert (await offered(host))["double"].description == "Double a number."
        (waiting,) = (await served.client.call("approval.list"))["approvals"]
        await served.client.call(
            "approval.respond", approval_id=waiting["request"]["approval_id"], decision="allow_once"
        )
        assert (await host.call_tool("propose_tool", DOUBLE)).structured_content["draft"]
        assert "draft" in (await offered(host))["double"].description


async def test_with_no_gateway_and_no_key_a_host_still_gets_its_tool(tmp_path, folder):
    async with hosting(tmp_path / "home", folder, AGENTEVOLVER_GATEWAY__IDLE_EXIT_S="1") as (host, _):
        assert (await host.call_tool("propose_tool", DOUBLE)).structured_content["verdict"] == "passed"
        assert text_of(await host.call_tool("double", {"n": 4})) == "8"


async def test_a_host_with_a_users_token_learns_that_an_operators_version_replaced_its_draft(
    served, tmp_path
):
    token = (await served.client.call("token.create", name="analyst"))["token"]
    remote = {"AGENTEVOLVER_URL": f"{served.url}/?token={token}"}
    files = {"tool.py": DOUBLE["source"].replace("Return twice", "Double")}

    async with hosting(tmp_path / "elsewhere", tmp_path, **remote) as (host, changed):
        proposal = await host.call_tool("propose_tool", DOUBLE)
        await changed()
        version = await served.client.call("extension.propose", KEY, files=files, cases=DOUBLE["cases"])
        await served.client.call("extension.promote", KEY, digest=version["digest"])
        await changed()

        assert (await offered(host))["double"].description == "Double a number."
        assert f"{served.url}/review/" in text_of(proposal) and token not in text_of(proposal)
