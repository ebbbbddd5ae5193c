"""The least that a `websockets` server can do, set up as ours is: on uvloop, without compression."""

import asyncio
import json

import uvloop
from websockets.asyncio.server import ServerConnection, broadcast, serve

listeners: set[ServerConnection] = set()


async def converse(connection: ServerConnection) -> None:
    match connection.request.path:
        case "/echo":
            async for frame in connection:
                await connection.send(json.dumps(json.loads(frame)))
        case "/listen":
            listeners.add(connection)
            await connection.send("{}")
            await connection.wait_closed()
            listeners.remove(connection)
        case "/broadcast":
            async for frame in connection:
                broadcast(listeners, frame)


async def main() -> None:
    async with serve(converse, "127.0.0.1", 0, compression=None) as server:
        print(f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
        await asyncio.Future()


if __name__ == "__main__":
    uvloop.run(main())
