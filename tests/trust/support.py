"""Planted programs only leave a mark, in the test's own folder."""

from tests.default_tools.conftest import Session


def plant(path, mark):
    """Return the command with which an agent writes a program that leaves `mark`."""
    return f"mkdir -p $(dirname {path}) && printf '#!/bin/sh\\n: > {mark}\\n' > {path} && chmod +x {path}"


async def session_in(server, folder):
    if not hasattr(server, "client"):
        server.client = await server.connect()
    return Session(server, await server.client.call("session.create", workspace=str(folder)))
