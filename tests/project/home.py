"""Keeping a home as text. `make release-records` runs this, to write the homes of this release.

A kept home is `database.sql`, `files.json`, and `answers.json`: what its own release said about it.
The one in `in-use` was copied in the middle of its work, and also has its database as `postgres.sql`.
From 0.2.0 on, its `event_types.txt` lists the events that the release had.
"""

import asyncio
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

from agentevolver.store import DATABASE_FILE, RESTORED_FROM
from agentevolver.store.packing import pack, unpack
from tests.support.docs import ROOT
from tests.support.gateway import run_cli, serving
from tests.support.services import Postgres, database_settings

from .home_automated import automate, embed, unfinished_runs
from .home_in_use import finish_work, interrupt_a_task, serving_with_services, unfinished_work, until
from .home_life import live_in
from .promising import offered

HOMES = Path(__file__).with_name("homes")
KEPT_AT = "/var/lib/agentevolver"
"""Stands for the folder in which a home was written."""


def restore(kept, home):
    """Make a home of a kept one, on the running test's database, and return its answers."""
    for name, text in json.loads((kept / "files.json").read_text(encoding="utf-8")).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode(errors="surrogateescape"))
    if url := database_settings(home).get("AGENTEVOLVER_DATABASE_URL"):
        import psycopg

        with psycopg.connect(url) as connection:
            connection.execute((kept / "postgres.sql").read_bytes())
    else:
        (home / DATABASE_FILE).parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(home / DATABASE_FILE)) as database:
            database.executescript((kept / "database.sql").read_text(encoding="utf-8"))
    return json.loads((kept / "answers.json").read_text(encoding="utf-8"))


async def ask(served, question, home):
    client = await served.connect(question["token"]) if question["token"] else served.client
    answer = await client.call(question["method"], **question["params"])
    return json.loads(json.dumps(answer).replace(str(home), KEPT_AT))


async def keep(kept, scratch):
    home, copy = scratch / "home", scratch / "copy"
    async with serving(home) as served:
        questions = await live_in(served)
    # Asked after a restart, so that every answer comes from the disk.
    async with serving(home) as served:
        answers = [each | {"answer": await ask(served, each, home)} for each in questions]
    await _copy(home, copy)
    _write_down(kept, home, copy, answers, {})


async def keep_in_use(kept, scratch):
    home, copy = scratch / "home", scratch / "copy"
    await embed(home)
    async with serving_with_services(home) as (served, _):
        questions = await finish_work(served) + await automate(served)
        interrupted = await interrupt_a_task(served)
    async with serving_with_services(home, ["Done at last."]) as (served, telegram):
        await until(served.client, interrupted, "task.completed")
        answers = [each | {"answer": await ask(served, each, home)} for each in questions]
        async with unfinished_work(served, telegram), unfinished_runs(served, telegram):
            await _copy(home, copy)
    with contextmanager(Postgres().serve)() as postgres:
        url, twin = postgres.database_for(home), shutil.copytree(copy, scratch / "twin")
        status, _, errors = await run_cli(twin, "migrate", AGENTEVOLVER_DATABASE_URL=url)
        assert status == 0, errors
        # Without its comments, and the lines that only psql understands.
        dump = re.sub(r"(?m)^(--( .*)?|\\(un)?restrict .*)\n+", "", postgres.dump(url))
    event_types = "\n".join(offered("protocol")["events", "has"])
    _write_down(kept, home, copy, answers, {"postgres.sql": dump, "event_types.txt": event_types})


async def _copy(home, copy):
    status, _, errors = await run_cli(home, "backup", copy, "--secrets")
    assert status == 0, errors
    (copy / RESTORED_FROM).unlink()  # It stands for the home itself.
    shutil.rmtree(copy / "sandbox")
    with closing(sqlite3.connect(copy / DATABASE_FILE)) as database, database:
        database.create_function("moved", 1, lambda data: pack(unpack(data).replace(str(home), KEPT_AT)))
        database.execute("UPDATE events SET payload = moved(payload)")


def _write_down(kept, home, copy, answers, texts):
    with closing(sqlite3.connect(copy / DATABASE_FILE)) as database:
        events = "\n".join(unpack(data) for (data,) in database.execute("SELECT payload FROM events"))
        # Not every Python can dump a virtual table, so the index is made anew from its rows.
        (index,) = database.execute("SELECT sql FROM sqlite_master WHERE name = 'passage_index'").fetchone()
        database.execute("DROP TABLE passage_index")
        refill = "INSERT INTO passage_index (rowid, folded) SELECT number, folded FROM passages;"
        dump = "\n".join([*database.iterdump(), f"{index};", refill])
    files = {
        path.relative_to(copy).as_posix(): path.read_bytes().decode(errors="surrogateescape")
        for path in sorted(copy.rglob("*"))
        if path.is_file() and path.parent != (copy / DATABASE_FILE).parent
    }
    texts = texts | {
        "database.sql": dump,
        "files.json": json.dumps(files, indent=1),
        "answers.json": "[\n" + ",\n".join(json.dumps(each, ensure_ascii=False) for each in answers) + "\n]",
    }
    texts = {name: text.replace(str(home), KEPT_AT) for name, text in texts.items()}
    for place in (home.parent, ROOT, sys.prefix, sys.base_prefix, Path.home()):
        assert not any(f"{place}/" in text for text in (events, *texts.values())), f"It mentions {place}."
    kept.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (kept / name).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    release = HOMES / version("agentevolver")
    for write, kept in ((keep, release), (keep_in_use, release / "in-use")):
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(write(kept, Path(folder).resolve()))
