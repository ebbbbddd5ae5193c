"""What a home should no longer hold once its work is over."""

import os
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from agentevolver.client import Client
from agentevolver.store import DATABASE_FILE
from tests.session.support import pages

from .server import Server


async def events_of(client: Client, session_id: str | None) -> list[dict]:
    events, more = [], True
    while more:
        after_seq = events[-1]["seq_no"] if events else 0
        page = await client.call("session.events", session_id=session_id, after_seq=after_seq, deltas=False)
        events, more = [*events, *page["events"]], page["has_more"]
    return events


async def session_ids(client: Client) -> list[str]:
    return [
        session["session_id"]
        for source in ({}, {"source": "schedule"})
        async for page in pages(client, "session.list", **source)
        for session in page["sessions"]
    ]


async def left_in_the_log(client: Client, sessions: list[str]) -> list[str]:
    left = [f"the request {each['request']}" for each in (await client.call("approval.list"))["approvals"]]
    for session_id in (None, *sessions):
        events = await events_of(client, session_id)
        started, completed = (
            Counter(event["payload"]["call_id"] for event in events if event["type"] == kind)
            for kind in ("tool.started", "tool.completed")
        )
        left += [
            f"the call {call_id}, begun {started[call_id]} and ended {completed[call_id]} times"
            for call_id in started | completed
            if (started[call_id], completed[call_id]) != (1, 1)
        ]
    return left


def left_on_disk(server: Server, sessions: list[str]) -> list[str]:
    """Look while a server runs, which has one temporary folder of its own."""
    home = server.home
    left = [path for path in home.glob("workspaces/*") if path.name not in sessions]
    left += [path for path in home.glob("sandbox/workspaces/*") if not (path / "workspace").exists()]
    left += [*home.glob("sandbox/running/*")][1:]
    left += [*home.glob("sandbox/unfinished/*"), *home.glob(".*.??*"), *server.temporary.iterdir()]
    for folder, _, names in os.walk(home / "workspaces"):
        left += [Path(folder, name) for name in names if name.startswith(".agentevolver-")]
    return [*map(str, left)]


def left_running(server: Server) -> list[str]:
    """Look once the server has stopped. Every confined process works in, or names, a folder of this run."""
    left, folder = [], f"{server.home.parent}/"
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and folder in " ".join([process.cwd(), *process.cmdline()]):
                left.append(f"the process {process.pid}, {process.name()}")
    return left


def damage(server: Server) -> list[str]:
    found = []
    for path in (server.home / DATABASE_FILE, *server.home.glob("undo/*.db")):
        with closing(sqlite3.connect(path)) as database:
            rows = [
                *database.execute("PRAGMA integrity_check"),
                *database.execute("PRAGMA foreign_key_check"),
            ]
        found += [f"{path}: {row}" for row in rows if row != ("ok",)]
    return found + [line for line in server.log.read_text().splitlines() if "traceback" in line.lower()]
