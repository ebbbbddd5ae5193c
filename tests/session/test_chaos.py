"""Dropped connections and `kill -9`, at random moments of streaming tasks."""

import asyncio
import itertools
import random
from collections import Counter
from contextlib import AsyncExitStack, suppress

import pytest

from agentevolver.client import Client
from agentevolver.model import Call, ScriptedServer, Turn
from agentevolver.protocol import Envelope
from tests.support.gateway import TERMINAL, WAIT_S, ServerProcess
from tests.support.requests import check_request

from .support import new_session, payloads, stored, submit

KILLS = 20
DISCONNECTS_A_KILL = 5
SESSIONS = 3


class Wire:
    """A loopback relay to the server, whose connections can be cut."""

    def __init__(self, server):
        self.up = asyncio.Event()
        """Clients are held at the door while it is clear, which spares the test their back-off."""
        self._server = server
        self._live = []
        self._relays = set()

    async def __aenter__(self):
        self.up.set()
        self._listener = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._listener.close()
        self.up.set()
        for writer in self._live:
            writer.transport.abort()
        await asyncio.gather(*self._relays)

    async def cut(self, chance):
        while not self._live:
            await asyncio.sleep(0.01)
        self._live.pop(chance.randrange(len(self._live))).transport.abort()

    async def _relay(self, reader, writer):
        self._relays.add(asyncio.current_task())
        await self.up.wait()
        try:
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._server.port)
        except OSError:
            writer.transport.abort()
            return
        self._live.append(writer)
        await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer))
        with suppress(ValueError):
            self._live.remove(writer)


async def pump(reader, writer):
    with suppress(OSError):
        while (data := await reader.read(65536)) and not writer.is_closing():
            writer.write(data)
    writer.transport.abort()


class Person:
    """Follows one session, and keeps two tasks in it until told to stop."""

    def __init__(self, client, session_id):
        self.client, self.session_id = client, session_id
        self.seen, self.submitted, self.stopping = [], [], False

    async def work(self):
        unfinished = 0
        async with self.client.subscribe(self.session_id) as stream:
            while unfinished or not self.stopping:
                while unfinished < 2 and not self.stopping:
                    self.submitted.append(await submit(self.client, self.session_id))
                    unfinished += 1
                self.seen.append(event := await anext(stream))
                unfinished -= event.type in TERMINAL


def model_that_appends():
    """Each task streams, appends a line that no other call has to a ledger, and streams again."""
    numbers = itertools.count()

    def answer(prompt):
        check_request(prompt.api, prompt.body)
        line = f"call_{next(numbers)}"
        calls = [] if prompt.step else [Call("shell", {"command": f"echo {line} >> ledger; sleep 0.2"}, line)]
        return Turn("Some words. " * 10, calls, chunks=10, interval_s=0.03)

    return answer


async def fresh_event(client, session_id, kind):
    """Wait for an event of this type that has not happened yet."""
    last_seq = (await client.call("session.get", session_id=session_id))["last_seq"]
    async with asyncio.timeout(WAIT_S), client.subscribe(session_id, last_seq) as stream:
        async for event in stream:
            if event.type == kind:
                return


@pytest.mark.slow
@pytest.mark.release
@pytest.mark.timeout(900)
async def test_a_hundred_disconnects_and_twenty_kills_lose_nothing_and_repeat_nothing(tmp_path):
    chance = random.Random(4)
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(ScriptedServer(model_that_appends(), record=False))
        # Of the two SDKs this loads sooner, and loading it twenty times is most of this test's work.
        variables = model.environment | {"AGENTEVOLVER_MODEL": "openai-chat:scripted"}
        server = await stack.enter_async_context(ServerProcess(tmp_path / "home", **variables))
        wire = await stack.enter_async_context(Wire(server))
        people = []
        for _ in range(SESSIONS):
            client = await stack.enter_async_context(Client(wire.url, server.token))
            people.append(Person(client, await new_session(client)))

        async with asyncio.TaskGroup() as working:
            for person in people:
                working.create_task(person.work())
            for moment in itertools.islice(itertools.cycle(["message.delta", "tool.started"]), KILLS):
                session_id = chance.choice(people).session_id
                async with Client(server.url, server.token) as direct:
                    await fresh_event(direct, session_id, "message.delta")
                    for _ in range(DISCONNECTS_A_KILL):
                        await asyncio.sleep(chance.uniform(0, 0.1))
                        await wire.cut(chance)
                    await fresh_event(direct, session_id, moment)
                await asyncio.sleep(chance.uniform(0, 0.25))
                wire.up.clear()
                await server.restart()
                wire.up.set()
            for person in people:
                person.stopping = True

        logs = [await stored(person.client, person.session_id) for person in people]

    for person, events in zip(people, logs, strict=True):
        assert person.seen == [Envelope(**event) for event in events]
        assert [event.seq_no for event in person.seen] == list(range(1, len(events) + 1))
        assert [event.task_id for event in person.seen if event.type == "task.submitted"] == person.submitted
        assert [event.task_id for event in person.seen if event.type in TERMINAL] == person.submitted
        assert all("without completing a step" in each["error"] for each in payloads(events, "task.failed"))

        ran = Counter((server.home / "workspaces" / person.session_id / "ledger").read_text().split())
        started = [call["call_id"] for call in payloads(events, "tool.started")]
        results = payloads(events, "tool.completed")
        assert set(ran.values()) == {1}
        assert [result["call_id"] for result in results] == started and len(set(started)) == len(started)
        assert {result["call_id"] for result in results if result["success"]} <= ran.keys() <= set(started)

    everything = [event for events in logs for event in events]
    unknown = [
        each for each in payloads(everything, "tool.completed") if "Outcome unknown" in each["message"]
    ]
    assert unknown and payloads(everything, "message.discarded"), "No kill came during a call, or a reply."
    assert "Traceback" not in server.log
