import asyncio

import pytest

from agentevolver.capability import Conflict
from agentevolver.protocol import Call, Commands, Params, Result, command


class BumpParams(Params):
    by: int = 1
    fail: str = ""


class Count(Result):
    count: int


class TextParams(Params):
    text: str
    times: int = 1


class Text(Result):
    text: str


class Counter(Commands):
    """Commands as a plugin would add them. `counter.bump` waits while `gate` is clear."""

    def __init__(self, gateway):
        super().__init__(gateway)
        self.count = 0
        self.entered = asyncio.Event()
        self.gate = asyncio.Event()
        self.gate.set()

    @command(role="user", changes=True)
    async def _command_counter_bump(self, params: BumpParams, call: Call) -> Count:
        self.entered.set()
        await self.gate.wait()
        if params.fail == "refuse" and self.count == 0:
            raise Conflict("Not yet.")
        self.count += params.by
        if params.fail == "crash":
            raise RuntimeError("Halfway.")
        return Count(count=self.count)

    @command(role="user")
    async def _command_counter_say__back(self, params: TextParams, call: Call) -> Text:
        return Text(text=params.text.replace("<half>", "\udce9") * params.times)


@pytest.fixture
def counter(served):
    area = Counter(served.gateway)
    served.gateway.commands.add(area)
    return area
