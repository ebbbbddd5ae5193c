import asyncio

import pytest
from pydantic import Field

from agentevolver import Environment, action, environment_manager
from agentevolver.capability import Context, RegistrationError, Unavailable
from agentevolver.environment import Environments
from agentevolver.model import Call, Turn
from tests.support.docs import code_blocks
from tests.support.gateway import run_task
from tests.support.waiting import eventually

CLOSED = []


class Tally(Environment):
    name: str = Field(default="word_tally")
    description: str = "Words counted so far."
    words: list[str] = Field(default_factory=list)

    async def start(self, ctx):
        self.session_id = ctx.session_id

    @action
    async def add_word(self, word: str) -> int:
        """Count one more word."""
        before = self.words
        await (asyncio.Event().wait() if word == "for ever" else asyncio.sleep(0))
        self.words = [*before, word]
        return len(self.words)

    @action(mutates=False)
    def size_of(self, path: str) -> int:
        """Measure a file."""
        with open(path) as file:
            return len(file.read())

    def get_state(self):
        return self.words

    async def close(self):
        CLOSED.append(self.session_id)


@pytest.fixture(autouse=True)
def tally():
    CLOSED.clear()
    environment_manager.register(Tally)
    yield
    environment_manager.unregister("word_tally")


@pytest.fixture
async def add(tmp_path, request):
    """Return a function that adds a word in a session, with these bounds on the instances."""
    environments = Environments(**request.param)
    await environments.start()

    async def add(session_id, word="x"):
        ctx = Context(tmp_path, session_id)
        spec = await environments.catalogue.get("word_tally", ctx)
        return (await environments.act(spec, "add_word", {"word": word}, ctx)).data

    yield add
    await environments.close()


async def test_each_session_has_its_own_instance_which_takes_one_action_at_a_time(session):
    client = session.served.client
    other = (await client.call("session.create"))["session_id"]

    await asyncio.gather(*(session.ok("word_tally_add_word", word="x") for _ in range(8)))

    assert (await session.call("word_tally_state"))["data"] == ["x"] * 8
    assert (await client.call("tool.call", name="word_tally_state", arguments={}, session_id=other))[
        "data"
    ] == []
    await client.call("session.delete", session_id=other)
    assert [other] == CLOSED


async def test_the_first_action_after_its_state_was_lost_says_so(session):
    assert await session.ok("word_tally_add_word", word="x") == "1"

    await session.served.runtime.require(Environments).release(session.id)
    again = await session.call("word_tally_add_word", word="y")

    assert again["data"] == 1 and again["message"].startswith("1\n[word_tally started afresh")
    assert await session.ok("word_tally_add_word", word="z") == "2"


async def test_an_action_obeys_the_rules_of_a_tool(session, workspace):
    (workspace / "a").write_text("abc")

    assert await session.ok("word_tally_size_of", path="a") == "3"
    assert "outside the workspace" in await session.refusal("word_tally_size_of", path="../a")
    assert "Bad arguments" in await session.refusal("word_tally_add_word", words="x")
    listed = (await session.served.client.call("capability.list"))["capabilities"]
    assert {("environment", "word_tally"), ("tool", "word_tally_add_word")} <= {
        (c["kind"], c["name"]) for c in listed
    }


@pytest.mark.parametrize("add", [{}], indirect=True)
async def test_an_instance_is_closed_when_it_has_no_session_or_its_definition_changes(add):
    assert [await add(None), await add(None), await add("a"), await add("a")] == [1, 1, 1, 2]

    environment_manager.unregister("word_tally")
    environment_manager.register(Tally)

    assert await add("a") == 1
    assert CLOSED == [None, None, "a"]


@pytest.mark.parametrize("add", [{"max_instances": 2}], indirect=True)
async def test_room_is_made_by_closing_the_longest_unused_but_never_a_busy_one(add):
    assert [await add(session_id) for session_id in "abac"] == [1, 1, 2, 1]
    await eventually(lambda: CLOSED == ["b"])

    busy = [asyncio.create_task(add(session_id, "for ever")) for session_id in "ac"]
    await asyncio.sleep(0)
    with pytest.raises(Unavailable):
        await add("d")
    for task in busy:
        task.cancel()
    await asyncio.wait(busy)


@pytest.mark.parametrize("add", [{"idle_s": 0.05}], indirect=True)
async def test_an_unused_instance_is_closed(add):
    await add("a")

    await eventually(lambda: CLOSED)

    assert await add("a") == 1


@pytest.mark.parametrize(
    ("name", "method", "words"),
    [
        ("idle", None, "no actions"),
        ("door", "close", "Rename the action"),
        ("door", "state", "hide get_state"),
        ("front door", "push", "Providers would refuse"),
    ],
)
def test_a_mistake_is_loud_and_registers_nothing(name, method, words):
    body = {"__annotations__": {"name": str}, "name": name, "get_state": lambda self: None}
    kind = type("Mistaken", (Environment,), body | ({method: action(lambda self: None)} if method else {}))

    with pytest.raises(RegistrationError, match=words):
        environment_manager.register(kind(description="Something with state."))
    assert name not in environment_manager


async def test_the_cookbooks_environment_is_played_by_an_agent(session):
    (recipe,) = code_blocks("cookbook/environment.md")
    exec(recipe, {"__name__": "recipe"})
    moves = [Call("hanoi_move", {"source": move[0], "target": move[1]}) for move in ("AB", "AB", "AC", "BC")]
    session.served.model.play([Turn(calls=(*moves, Call("hanoi_state", {}))), "Solved."])
    try:
        events = await run_task(session.served.client, session.id)
    finally:
        environment_manager.unregister("hanoi")

    results = [event.payload for event in events if event.type == "tool.completed"]
    assert [result["success"] for result in results] == [True, False, True, True, True]
    assert results[-1]["data"] == {"pegs": {"A": [], "B": [], "C": [2, 1]}, "solved": True}
