"""A server with a price that makes sums easy: a dollar for each thousand tokens written."""

import asyncio

from agentevolver.model import Turn, Usage
from agentevolver.session import Tasks
from tests.support.gateway import WAIT_S

MODEL = "anthropic:claude-sonnet-5-6"
PRICED = {"prices": {MODEL: {"input": 0, "output": 1000}}, "max_tokens": 300}
"""No reply can cost more than $0.30."""


def costing(dollars, text="Done.", **more):
    return Turn(text, usage=Usage(input_tokens=100, output_tokens=round(dollars * 1000)), **more)


async def idle(served):
    """Wait for every task, and for what follows each."""
    async with asyncio.timeout(WAIT_S):
        while await served.runtime.require(Tasks).busy():
            await asyncio.sleep(0.02)


async def costs(client, by="purpose", **filters):
    shares = (await client.call("usage.report", **filters))[f"by_{by}"]
    return {each["name"]: round(each["usage"]["cost_usd"] or 0, 6) for each in shares}
