"""The same agent in each peer. These files run in the peers' own environments, without AgentEvolver."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

MODEL = "claude-sonnet-5-6"
INSTRUCTIONS = "Act with tools, then answer briefly."
MAX_STEPS = 10_000

Converse = Callable[[str, str], Awaitable[str]]
"""Given a new session's id and a request, run the agent and return all the text that it streamed."""


async def think(thought: str) -> str:
    """Reason through a hard step before acting."""
    return "Noted."


def serve(package: str, open_agent: Callable[[Path], AbstractAsyncContextManager[Converse]]) -> None:
    """Answer each line of input, a job, with the length of the text that each of its sessions streamed."""

    async def work() -> None:
        async with open_agent(Path(sys.argv[1])) as converse:
            print(version(package), flush=True)
            while line := await asyncio.to_thread(sys.stdin.readline):
                job = json.loads(line)
                sessions = (converse(uuid4().hex, job["request"]) for _ in range(job["sessions"]))
                print(json.dumps([len(text) for text in await asyncio.gather(*sessions)]), flush=True)

    asyncio.run(work())
