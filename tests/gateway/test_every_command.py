"""Walks over all the commands, found by discovery, so that a new one is covered the day it is written."""

import asyncio
import json
from contextlib import AsyncExitStack, chdir, suppress
from types import SimpleNamespace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from agentevolver.capability import AgentEvolverError
from agentevolver.protocol.server import builtin_areas, commands_of
from agentevolver.protocol.types import error_types
from tests.support.gateway import WAIT_S, serving

from .wire import new_session, receive, socket_to

COMMANDS = {command.method: command for area in builtin_areas() for command in commands_of(area)}
STATED_CODES = set(error_types()) - {"internal_error"}

OPERATORS_ONLY = (
    *("config.", "secret.", "token.", "gateway.", "skill.install", "skill.remove"),
    *("model.test", "model.save", "skill.tune", "skill.describe"),
    *("extension.promote", "extension.rollback", "extension.withdraw", "extension.grant", "extension.cases."),
)

# A closed list: nothing here can name a host, a provider, a tool, or a path outside the test's folder.
AWKWARD = [
    *(None, True, 0, -1, 1.5, 2**53 - 1, 2**63, -(10**30), 1e308, [], {}, [None], [[]], [{}], {"": None}),
    *("", " ", "\0", "a\0b", "a\nb", ".", "..", "../a", "-a", "%", "'", '"', "\\", "*", "(", "{{a}}", "²"),
    *(
        "\x1b[2J",
        "😀",
        "é" * 200,
        "a" * 5000,
        "~no-such-user",
        "runtime",
        {"\0": "\0"},
        ["\0"],
        {"../a": "a"},
    ),
]


EXTRA = {"extension.propose": {"path": "tool.py"}}
"""Parameters that a command needs although its schema cannot say so."""


def typical(schema, definitions, known, name=""):
    """Return a value that fits a schema, using the ids in `known` wherever a field bears their name."""
    match schema:
        case _ if name in known:
            return known[name]
        case {"$ref": ref}:
            return typical(definitions[ref.rpartition("/")[2]], definitions, known)
        case {"anyOf": [first, *_]} | {"oneOf": [first, *_]}:
            return typical(first, definitions, known)
        case {"enum": [value, *_]} | {"const": value}:
            return value
        case {"properties": fields}:
            wanted = [each for each in fields if each in schema.get("required", ()) or each in known]
            return {each: typical(fields[each], definitions, known, each) for each in wanted}
        case {"type": "array"}:
            return [typical(schema.get("items", {}), definitions, known)] * schema.get("minItems", 0)
    return {"object": {}, "integer": 1, "number": 1, "boolean": False}.get(schema.get("type"), "a")


def typical_params(method, known):
    schema = COMMANDS[method].params.model_json_schema()
    return typical(schema, schema.get("$defs", {}), known), list(schema["properties"])


async def operators_ids(client):
    session_id = await new_session(client)
    task = await client.call("task.submit", session_id=session_id, content="Private.")
    return {"session_id": session_id, "task_id": task["task_id"]}


async def outcome(client, method, params):
    try:
        await asyncio.wait_for(client.call(method, params), WAIT_S)
    except AgentEvolverError as error:
        return error.code
    return "ok"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One gateway without a model, on a loop of its own, since hypothesis drives synchronous tests."""
    folder = tmp_path_factory.mktemp("walk")
    (here := folder / "current" / "folder").mkdir(parents=True)
    stack = AsyncExitStack()
    with chdir(here), asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        gateway = serving(folder / "home", environ={"ANTHROPIC_API_KEY": ""})
        served = runner.run(stack.enter_async_context(gateway))
        analyst = runner.run(served.connect_as("analyst"))
        yield SimpleNamespace(run=runner.run, served=served, analyst=analyst)
        runner.run(stack.aclose())


@pytest.mark.parametrize("method", COMMANDS)
def test_a_user_can_neither_operate_nor_reach_anothers_session(shared, method):
    command = COMMANDS[method]
    assert command.description, "Give the command a docstring: it is the reference page."
    if method.startswith(OPERATORS_ONLY):
        assert command.role == "operator"

    if command.role == "operator":
        assert shared.run(outcome(shared.analyst, method, {})) == "forbidden"
        return
    known = shared.run(operators_ids(shared.served.client))
    params, names = typical_params(method, known | {"digest": "0" * 64} | EXTRA.get(method, {}))
    if known.keys() & names and method != "session.unsubscribe":
        assert shared.run(outcome(shared.analyst, method, params)) == "not_found"
    unaimed = {name: value for name, value in params.items() if name not in known}
    with suppress(AgentEvolverError):
        answer = str(shared.run(shared.analyst.call(method, unaimed)))
        assert not [private for private in (*known.values(), "Private.") if private in answer]


def test_a_user_lists_only_their_own_sessions_and_cannot_read_the_runtimes_stream(shared):
    shared.run(operators_ids(shared.served.client))
    reviewer = shared.run(shared.served.connect_as("reviewer"))
    own = shared.run(new_session(reviewer))

    assert [each["session_id"] for each in shared.run(reviewer.call("session.list"))["sessions"]] == [own]
    for method in ("session.subscribe", "session.events"):
        assert shared.run(outcome(reviewer, method, {"session_id": None})) == "forbidden"


@pytest.mark.slow
@pytest.mark.parametrize("method", COMMANDS)
def test_wrong_parameters_get_a_stated_error(shared, method):
    client = shared.served.client
    known = shared.run(operators_ids(client)) | {"digest": "0" * 64}
    params, names = typical_params(method, known | EXTRA.get(method, {}))

    def check(changes):
        assert shared.run(outcome(client, method, params | changes)) in STATED_CODES | {"ok"}, changes

    async def each_field_in_turn():
        changes = [{name: value} for name in names for value in AWKWARD]
        codes = await asyncio.gather(*(outcome(client, method, params | change) for change in changes))
        return [change for change, code in zip(changes, codes, strict=True) if code == "internal_error"]

    defects = shared.run(each_field_in_turn())
    assert [str(change)[:60] for change in defects] == []
    mixtures = st.dictionaries(st.sampled_from([*names, "idempotency_key", "?"]), st.sampled_from(AWKWARD))
    settings(max_examples=10, phases=[Phase.generate])(given(mixtures)(check))()


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
ENVELOPES = st.fixed_dictionaries(
    {"method": st.sampled_from(["hello", "docs.get", "session.events", "", 7, None, ["hello"]])},
    optional={"id": st.integers() | JSON, "params": JSON, "protocol_version": st.just(1) | JSON},
).map(json.dumps)
FRAMES = st.one_of(
    st.binary(),
    st.text(),
    JSON.map(json.dumps),
    ENVELOPES,
    st.tuples(ENVELOPES, st.integers(0, 80)).map(lambda pair: pair[0][: pair[1]]),
    st.tuples(st.sampled_from(["[", '{"a":', "9", '"']), st.integers(1, 300_000)).map(lambda p: p[0] * p[1]),
)


@pytest.mark.slow
def test_any_frame_gets_one_well_formed_response(shared):
    async def dial():
        return await socket_to(shared.served, ping_interval=None)

    socket = shared.run(dial())

    @settings(max_examples=300)
    @given(FRAMES)
    def check(frame):
        shared.run(socket.send(frame))
        response = shared.run(receive(socket))
        assert response["ok"] or response["error"]["code"] in STATED_CODES

    try:
        check()
    finally:
        shared.run(socket.close())
