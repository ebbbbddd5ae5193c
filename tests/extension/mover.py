"""For each line of input, fork a process that promotes and rolls back until it is killed.

Forking spares two hundred interpreter starts. A child prints its id, then each move that it was told is done.
"""

import asyncio
import os
import sys
from pathlib import Path

from agentevolver.component.promotion import Promotions
from agentevolver.component.server import Components
from agentevolver.component.tables.stacks import latest_generation
from agentevolver.component.types import Key
from agentevolver.config import Redactor
from agentevolver.event import Log
from agentevolver.store import open_store


async def move(home, digest):
    store = await open_store(home, None)
    promotions, key = Promotions(Components(store), Log(store, Redactor())), Key("tool", "double")
    moves = await store.read(latest_generation)
    print(os.getpid(), flush=True)
    while True:
        await (
            promotions.promote(key, digest, "operator")
            if moves % 2
            else promotions.roll_back(key, "operator")
        )
        moves += 1
        os.write(1, b"%d\n" % moves)


if __name__ == "__main__":
    for _ in sys.stdin:
        if os.fork() == 0:
            asyncio.run(move(Path(sys.argv[1]), sys.argv[2]))
        os.wait()
        print("gone", flush=True)
