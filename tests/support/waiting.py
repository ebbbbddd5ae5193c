"""Waiting for what no event announces, such as the end of a process that is not our child."""

import asyncio

from .gateway import WAIT_S


async def eventually(condition):
    async with asyncio.timeout(WAIT_S):
        while not condition():
            await asyncio.sleep(0.02)
