"""`agentevolver worker` and `agentevolver migrate`: what running on several machines adds."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import asynchronous, load_config, print_table, retire_idle_gateway, say, target

if TYPE_CHECKING:
    from agentevolver.config import Config

app = typer.Typer()

RETIRE_WAIT_S = 20


@app.command()
def worker(
    host: Annotated[str | None, typer.Option(help="The address of /metrics. Default: 127.0.0.1.")] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Its port. Default: 9877, or else any free one."),
    ] = None,
) -> None:
    """Run a cluster's tasks until interrupted. It needs PostgreSQL, Temporal and the shared volume."""
    from agentevolver.config import ConfigError
    from agentevolver.gateway import run_server

    config = load_config(**{"gateway.host": host})
    if not config.settings.temporal_address:
        raise ConfigError(
            "A worker needs AGENTEVOLVER_TEMPORAL_ADDRESS and AGENTEVOLVER_DATABASE_URL. "
            "On one machine, `agentevolver serve` runs the tasks itself."
        )
    run_server(config, _work(config, port))


async def _work(config: "Config", port: int | None) -> None:
    import asyncio

    from agentevolver.access import NamedTokens
    from agentevolver.gateway import Metrics, serving_metrics, stop_on_signals
    from agentevolver.meter import Meter
    from agentevolver.runtime import Runtime

    from .server import Node

    metrics = Metrics()
    async with (
        Runtime(config) as runtime,
        serving_metrics(config, metrics, NamedTokens(runtime.store), port) as address,
    ):
        metrics.tallies += runtime.require(Meter).tallies.all
        runtime.log.observe(metrics.count_event)
        stop_on_signals(stop := asyncio.Event())
        ended = await runtime.require(Node).take_tasks()
        ended.add_done_callback(lambda _: stop.set())
        say(f"AgentEvolver is taking tasks from Temporal at {config.settings.temporal_address}")
        say(f"Its metrics are at {address}")
        await stop.wait()
        if ended.done():
            ended.result()


@app.command()
@asynchronous
async def migrate() -> None:
    """Copy the home's SQLite database into the empty one at AGENTEVOLVER_DATABASE_URL, and verify it.

    Stop the server first. All of it arrives or none, and the SQLite file is kept.
    """
    from rich.console import Console
    from rich.progress import Progress

    from agentevolver.capability import InvalidRequest
    from agentevolver.runtime import lock_home
    from agentevolver.store import DATABASE_FILE, copy_to_postgres

    if target.url:
        raise InvalidRequest("A migration reads the home's files. Run it on that machine, without --url.")
    config = load_config()
    if not (url := config.settings.database_url):
        raise InvalidRequest("Set AGENTEVOLVER_DATABASE_URL to the PostgreSQL database to copy into.")
    wait_s = RETIRE_WAIT_S if await retire_idle_gateway(config.home) else 0
    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with lock_home(config.home, wait_s=wait_s), bar:
        copying = bar.add_task("Copying and verifying", total=None)
        counts = await copy_to_postgres(
            config.home, url, lambda done, total: bar.update(copying, completed=done, total=total)
        )
    print_table(["table", "rows"], [(table, count) for table, count in sorted(counts.items()) if count])
    say(f"Copied and verified {sum(counts.values()):,} rows. {config.home / DATABASE_FILE} is kept, unused.")
