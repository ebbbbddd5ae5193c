"""From one machine to several: the settings that are refused, and `agentevolver migrate`."""

import asyncio
import sys

import pytest

from agentevolver import function_tool, run_agent
from agentevolver.capability import AgentEvolverError, Conflict
from agentevolver.config import Config
from agentevolver.runtime import Runtime
from agentevolver.store import add_tables, copy_to_postgres
from agentevolver.store.schema import Migration
from tests.extension.support import Evolved, double, play
from tests.session.support import calling, new_session, stored
from tests.support.gateway import run_cli, serving
from tests.support.services import database_settings

ON_SQLITE = {"AGENTEVOLVER_DATABASE_URL": ""}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"temporal_address": "127.0.0.1:7233"}, "needs AGENTEVOLVER_DATABASE_URL"),
        ({"database_url": "mysql://me:hunter2@host/db"}, "must look like postgresql://"),
    ],
)
async def test_half_a_cluster_is_refused_with_the_reason(tmp_path, settings, reason):
    with pytest.raises(AgentEvolverError, match=reason) as refusal:
        await Runtime(Config.load(tmp_path, environ={}, **settings)).__aenter__()

    assert "hunter2" not in str(refusal.value)


async def test_tools_given_in_code_are_not_sent_to_workers_that_lack_them(tmp_path):
    (tmp_path / "config.toml").write_text('temporal_address = "127.0.0.1:7233"')

    @function_tool
    def answer() -> int:
        """Say what the answer is, when someone asks."""
        return 42

    with pytest.raises(AgentEvolverError, match="Install those as a plugin"):
        await run_agent("Go.", tools=[answer], home=tmp_path)


@pytest.mark.slow
async def test_one_machine_imports_neither_services_library_and_needs_no_worker(tmp_path):
    program = (
        "import asyncio, sys\n"
        "from agentevolver.config import Config\n"
        "from agentevolver.gateway import Gateway\n"
        "from agentevolver.runtime import Runtime\n"
        "async def main():\n"
        "    async with Runtime(Config.load(sys.argv[1], environ={})) as runtime, Gateway(runtime):\n"
        "        print({'psycopg', 'temporalio', 'sqlite3'} & set(sys.modules))\n"
        "asyncio.run(main())"
    )
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, tmp_path, stdout=asyncio.subprocess.PIPE
    )
    status, _, errors = await run_cli(tmp_path, "worker")

    assert (await process.communicate())[0] == b"{'sqlite3'}\n"
    assert (status, "`agentevolver serve` runs the tasks itself" in errors) == (1, True)


async def interrupted_copy(home, url):
    """Cancel a copy at its first row, as Ctrl-C would. It must leave the database empty."""
    loop = asyncio.get_running_loop()

    async def cancel():
        copying.cancel()
        await asyncio.sleep(0)

    def progress(*_):
        asyncio.run_coroutine_threadsafe(cancel(), loop).result()

    copying = asyncio.create_task(copy_to_postgres(home, url, progress))
    with pytest.raises(asyncio.CancelledError):
        await copying


@pytest.mark.cluster
async def test_a_migrated_home_goes_on_where_it_was_and_is_copied_only_once(tmp_path):
    async def everything(served):
        return (
            await stored(served.client, session_id),
            await served.client.call("session.list"),
            await served.client.call("session.search", query="grüße"),
            await served.client.call("memory.list"),
            await served.client.call("config.history"),
            await served.client.call("task.usage"),
            (await Evolved(served.client).ask("get"))["history"],
            [row["note"] for row in await served.runtime.store.all("SELECT note FROM gone_notes")],
        )

    async with serving(tmp_path, environ=ON_SQLITE) as served:
        session_id = await new_session(served.client)
        await Evolved(served.client).ship(double())
        await play(served, session_id, calling("double", x=4), content="Grüße \0 \uffff " + "x" * 200_000)
        await served.client.call("config.set", key="tasks.max_queued", value=7)
        token = (await served.client.call("token.create", name="ada"))["token"]
        script = "CREATE TABLE gone_notes (note TEXT NOT NULL)"
        await served.runtime.store.write(lambda tx: add_tables(tx, [Migration("plugin:gone", 1, script)]))
        await served.runtime.store.execute("INSERT INTO gone_notes VALUES ('Of a plugin that was removed.')")
        before = await everything(served)
        status, _, errors = await run_cli(tmp_path, "migrate")
        assert (status, "Another AgentEvolver is using" in errors) == (1, True)

    url = database_settings(tmp_path)["AGENTEVOLVER_DATABASE_URL"]
    await interrupted_copy(tmp_path, url)
    status, output, errors = await run_cli(tmp_path, "migrate")
    assert (status, "Copied and verified" in output) == (0, True), errors
    (tmp_path / "data").rename(tmp_path / "set-aside")

    async with serving(tmp_path) as served:
        assert await everything(served) == before
        assert await (await served.connect(token)).call("session.list")
        (result,) = await play(served, session_id, calling("double", x=21))
        assert result["data"] == 42

    (tmp_path / "set-aside").rename(tmp_path / "data")
    with pytest.raises(Conflict, match="Nothing was copied"):
        await copy_to_postgres(tmp_path, url, lambda *_: None)
    status, _, errors = await run_cli(tmp_path, "backup", tmp_path.with_name("copy"))
    assert (status, "pg_dump" in errors) == (1, True)
