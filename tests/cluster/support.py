"""Two gateways and two workers, each a process, on one home, one database and one Temporal."""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import psycopg

from agentevolver.model import ScriptedServer
from tests.session.support import stored
from tests.support.gateway import WAIT_S, ServerProcess, clean_environment

TAKEOVER_S = 4

PRICED_MODEL = "anthropic:priced"
SETTINGS = f"""
[limits.users]
hasty = {{ tasks_per_hour = 3, commands_per_minute = 20, connections = 2 }}
lavish = {{ daily_spend_usd = 1 }}

[models]
max_tokens = 300
prices = {{ "{PRICED_MODEL}" = {{ input = 0, output = 1000 }} }}
"""
"""Written before any node starts, since a later change takes a moment to reach each."""


class WorkerProcess:
    def __init__(self, home, name, variables):
        self.key = f"the-key-of-worker-{name}"
        """Its own, so that the model can tell who is asking."""
        self.process = None
        self._environment = clean_environment(home, **variables | {"ANTHROPIC_API_KEY": self.key})
        self._log = home.with_name(f"worker-{name}.log")

    @property
    def log(self):
        return self._log.read_text()

    async def start(self):
        if self.process is None or self.process.returncode is not None:
            with self._log.open("ab") as log:
                self.process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-m", "agentevolver.cli", "worker", "--port", "0"),
                    env=self._environment,
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=log,
                )
            assert b"taking tasks" in await asyncio.wait_for(self.process.stdout.readline(), WAIT_S), self.log
            self.metrics_url = (await self.process.stdout.readline()).decode().split()[-1]

    async def stop(self, number=signal.SIGTERM):
        if self.process.returncode is None:
            self.process.send_signal(number)
        return await asyncio.wait_for(self.process.wait(), WAIT_S)


class Cluster:
    """`one` and `two` are the operator's clients of the two gateways."""

    def __init__(self, home, postgres, temporal, model):
        postgres.run("CREATE DATABASE cluster")
        self.home, self.postgres, self.temporal, self.model = home, postgres, temporal, model
        self.variables = model.environment | {
            "AGENTEVOLVER_DATABASE_URL": postgres.url("cluster"),
            "AGENTEVOLVER_TEMPORAL_ADDRESS": temporal.address,
            "AGENTEVOLVER_CLUSTER__TAKEOVER_S": str(TAKEOVER_S),
            "AGENTEVOLVER_TASKS__DRAIN_S": "0",
            "AGENTEVOLVER_EXAMINER": "off",
            "AGENTEVOLVER_GATEWAY__LOG_LEVEL": "warning",
        }
        self.gateways = [ServerProcess(home, **self.variables) for _ in range(2)]
        self.workers = [WorkerProcess(home, name, self.variables) for name in "ab"]

    async def start_workers(self):
        await asyncio.gather(*(worker.start() for worker in self.workers))

    def script(self, *turns):
        """Give each session these replies in order. A request that is repeated gets the same one again."""
        self.model.prompts.clear()
        self.model.play(lambda prompt: turns[sum(each.role == "assistant" for each in prompt.messages)])

    def asker(self, prompt):
        return next(worker for worker in self.workers if worker.key in str(prompt.headers))

    def last_to_ask(self):
        return self.asker(self.model.prompts[-1])

    def workspace(self, session_id):
        return self.home / "workspaces" / session_id

    def sql(self, statement, *params):
        with psycopg.connect(self.postgres.url("cluster"), autocommit=True) as connection:
            cursor = connection.execute(statement, params)
            return cursor.description and cursor.fetchall()

    async def workflow(self, verb, session_id, *options):
        ((cluster_id,),) = self.sql("SELECT id FROM cluster")
        arguments = ("workflow", verb, "-w", f"agentevolver-{cluster_id}/{session_id}", *options)
        done = await asyncio.to_thread(self.temporal.run, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    async def events(self, session_id):
        events = await stored(self.one, session_id)
        assert [event["seq_no"] for event in events] == list(range(1, len(events) + 1))
        return events


@asynccontextmanager
async def running_cluster(home, postgres, temporal):
    async with AsyncExitStack() as stack:
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(SETTINGS)
        cluster = Cluster(home, postgres, temporal, await stack.enter_async_context(ScriptedServer()))
        for worker in cluster.workers:
            stack.push_async_callback(worker.stop, signal.SIGKILL)
        await cluster.start_workers()  # At once, so they race to make the tables and to mark the volume.
        for gateway in cluster.gateways:
            await stack.enter_async_context(gateway)
        cluster.one, cluster.two = [await gateway.connect() for gateway in cluster.gateways]
        yield cluster
