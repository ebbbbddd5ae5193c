import asyncio
import json
import logging

import pytest
from websockets.exceptions import ConnectionClosed

from agentevolver.capability import AgentEvolverError, NotFound, RegistrationError, Scope, TooLarge, User
from agentevolver.protocol import Call, Commands, Params, command
from agentevolver.protocol.types import UnknownMethod
from agentevolver.sandbox import Sandbox

from .conftest import Counter
from .wire import ask, receive, socket_to


def nested(levels):
    """Return a command whose frame is this many levels deep."""
    inner = "[" * (levels - 2) + "]" * (levels - 2)
    return f'{{"id": 7, "method": "hello", "params": {{"x": {inner}}}}}'


BAD_FRAMES = [
    ("{", None, "invalid_json"),
    (b'{"id": 7, "method": "hello"}', None, "invalid_json"),
    ('{"id": 7, "method": "hello", "params": {"x": NaN}}', 7, "invalid_json"),
    ('{"id": 7, "method": "hello", "params": {"x": 1e999}}', 7, "invalid_json"),
    ('{"id": 7, "method": "hello", "params": {"x": "\\ud83d"}}', 7, "invalid_json"),
    ('{"id": "\\ud83d", "method": "hello"}', None, "invalid_json"),
    ("[]", None, "invalid_command"),
    ('{"method": "hello"}', None, "invalid_command"),
    ('{"id": true, "method": "hello"}', None, "invalid_command"),
    ('{"id": 7}', 7, "invalid_command"),
    ('{"id": 7, "method": "hello", "params": []}', 7, "invalid_command"),
    ('{"id": "7", "method": "hello", "protocol_version": 2}', "7", "unsupported_protocol"),
    ('{"id": 7, "method": "docs_list"}', 7, "unknown_method"),
    ('{"id": 7, "method": "docs.get"}', 7, "invalid_request"),
    ('{"id": 7, "method": "session.create", "params": {"user": "reviewer"}}', 7, "invalid_request"),
    ('{"id": 7, "method": "session.create", "params": {"idempotency_key": 1}}', 7, "invalid_request"),
    (nested(64), 7, "invalid_request"),
    (nested(65), 7, "too_large"),
    (nested(100_000), 7, "too_large"),
    (json.dumps({"method": "hello", "id": 7, "params": {"x": [0] * 250_000}}), 7, "too_large"),
    (json.dumps({"params": {"id": 1, "x": [""] * 600_000}, "id": 7, "method": "hello"}), 7, "too_large"),
    (json.dumps({"id": 7, "method": "hello", "params": {"x": [{}] * 249_990}}), 7, "invalid_request"),
    (
        json.dumps({"id": 7, "method": "hello", "params": {"x": ["\\", '",[' * 300_000]}}),
        7,
        "invalid_request",
    ),
]


async def test_hello_names_the_server_and_the_caller_in_the_stated_envelope(served):
    async with socket_to(served) as socket:
        response = await ask(socket, "hello")

    result = response.pop("result")
    assert response == {"kind": "response", "id": "hello", "ok": True, "error": None, "protocol_version": 1}
    assert (result["protocol_version"], result["user"], result["role"]) == (1, "operator", "operator")
    assert result["sandbox"] == served.runtime.require(Sandbox).level
    assert {"hello", "docs.list", "session.subscribe"} <= set(result["methods"])


async def test_each_bad_frame_gets_its_error_and_leaves_the_connection_open(served):
    async with socket_to(served) as socket:
        for frame, expected_id, code in BAD_FRAMES:
            await socket.send(frame)
            response = await receive(socket)

            assert (response["id"], response["error"]["code"]) == (expected_id, code), frame[:80]
            assert (response["ok"], response["result"]) == (False, {})


async def test_a_frame_past_four_mebibytes_closes_the_connection_with_1009(served):
    async with socket_to(served) as socket:
        await socket.send(json.dumps({"id": 1, "method": "hello"}).ljust(4 * 2**20))
        assert (await receive(socket))["ok"]

        with pytest.raises(ConnectionClosed) as closed:
            await socket.send(" " * (4 * 2**20 + 1))
            await socket.recv()

    assert closed.value.rcvd.code == 1009


async def test_an_answer_that_cannot_fit_in_a_frame_is_an_error(served, counter):
    with pytest.raises(TooLarge, match="Ask for less"):
        await served.client.call("counter.say_back", text="é", times=600_000)


async def test_text_that_is_not_unicode_is_answered_with_a_stand_in(served, counter):
    assert await served.client.call("counter.say_back", text="caf<half>") == {"text": "caf?"}


async def test_a_slow_command_does_not_hold_up_the_next(served, counter):
    counter.gate.clear()
    slow = asyncio.create_task(served.client.call("counter.bump"))
    await counter.entered.wait()

    assert await served.client.call("counter.say_back", text="first") == {"text": "first"}
    counter.gate.set()
    assert await slow == {"count": 1}


async def test_far_more_commands_than_may_run_at_once_are_all_answered(served, counter):
    calls = (served.client.call("counter.say_back", text=str(number)) for number in range(300))

    assert [int(answer["text"]) for answer in await asyncio.gather(*calls)] == list(range(300))


async def test_a_defect_is_an_internal_error_whose_cause_goes_to_the_log_only(served, counter, caplog):
    with caplog.at_level(logging.ERROR), pytest.raises(AgentEvolverError) as caught:
        await served.client.call("counter.bump", fail="crash")

    assert (caught.value.code, "Halfway" in caught.value.message) == ("internal_error", False)
    assert "Halfway" in caplog.text


async def test_a_plugins_commands_come_and_go_with_its_scope(served):
    scope = Scope("plugin")
    served.gateway.commands.add(Counter(served.gateway), scope)
    assert "counter.bump" in (await served.client.call("hello"))["methods"]

    await scope.close()

    with pytest.raises(UnknownMethod):
        await served.client.call("counter.bump")


async def test_a_command_without_a_role_or_with_a_taken_name_is_refused_with_the_fix(served):
    class Careless(Commands):
        async def _command_open_door(self, params: Params, call: Call) -> None: ...

    class Namesake(Commands):
        @command(role="user")
        async def _command_hello(self, params: Params, call: Call) -> None: ...

    class Mistaken(Commands):
        @command(role="admin")
        async def _command_open_door(self, params: Params, call: Call) -> None: ...

    with pytest.raises(RegistrationError, match="Give it user or operator"):
        served.gateway.commands.add(Mistaken(served.gateway))
    with pytest.raises(RegistrationError, match="Add @command"):
        served.gateway.commands.add(Careless(served.gateway))
    with pytest.raises(RegistrationError, match="already served by SystemCommands"):
        served.gateway.commands.add(Namesake(served.gateway))


async def test_a_client_in_the_same_process_meets_the_same_rules(served):
    theirs = await served.client.call("session.create")

    async with served.gateway.client(User("analyst")) as client:
        mine = await client.call("session.create")
        async with client.subscribe(mine["session_id"]) as events:
            assert (await anext(events)).type == "session.created"
        with pytest.raises(NotFound):
            await client.subscribe(theirs["session_id"])


async def test_the_manual_is_served_by_listed_name_only(served):
    documents = (await served.client.call("docs.list"))["documents"]
    page = await served.client.call("docs.get", path="gateway.md")

    assert {"path": "gateway.md", "title": "The gateway"} in documents
    assert page["content"].startswith("# The gateway")
    with pytest.raises(NotFound):
        await served.client.call("docs.get", path="../README.md")
