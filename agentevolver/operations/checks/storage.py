"""Checking the database and, in a cluster, Temporal and the shared volume."""

import asyncio
from contextlib import AsyncExitStack

from agentevolver.capability import AgentEvolverError, NotFound, Unavailable
from agentevolver.cluster import check_volume, count_workers
from agentevolver.config import Config
from agentevolver.store import DATABASE_FILE, check_database, open_store

from ..types import Finding, Findings
from .machine import MB


async def check_store(config: Config) -> Findings:
    if url := config.settings.database_url:
        try:
            await (await open_store(config.home, url)).close()
        except AgentEvolverError as error:
            fix = "Check AGENTEVOLVER_DATABASE_URL, and that PostgreSQL accepts connections from here."
            yield Finding("database", "fail", error.message, fix)
        else:
            yield Finding("database", "ok", "PostgreSQL answers, and its tables are up to date.")
        return
    try:
        size_bytes = await asyncio.to_thread(check_database, config.home)
    except NotFound:
        yield Finding("database", "ok", "There is none yet. The first start makes it.")
    except Unavailable as error:
        fix = "Stop whatever else has it open, and see that you can write to it and its folder."
        if error.details.get("damaged"):
            fix = "Serve from a backup, or move the home's data folder away to start afresh."
        elif error.details.get("newer"):
            fix = "Upgrade. In your clone, run: git pull && pip install ."
        yield Finding("database", "fail", error.message, fix)
    else:
        yield Finding(
            "database", "ok", f"{config.home / DATABASE_FILE} is sound ({size_bytes / MB:,.1f} MB)."
        )


async def check_cluster(config: Config) -> Findings:
    if not (address := config.settings.temporal_address):
        return
    if not (url := config.settings.database_url):
        yield Finding("temporal", "fail", "Nodes need one database.", "Set AGENTEVOLVER_DATABASE_URL too.")
        return
    cluster_id = None
    try:
        async with AsyncExitStack() as stack:
            store = await open_store(config.home, url)
            stack.push_async_callback(store.close)
            cluster_id = await check_volume(store, config.home)
    except AgentEvolverError as error:
        yield Finding("volume", "fail", error.message, "Give this node the database and home of the others.")
    else:
        if cluster_id:
            yield Finding("volume", "ok", "This node sees the cluster's workspaces.")
        else:
            yield Finding("volume", "skip", "No node has started yet. The first one marks its volume.")
    try:
        workers = await count_workers(config, cluster_id)
    except AgentEvolverError as error:
        fix = "Check AGENTEVOLVER_TEMPORAL_ADDRESS, which is host:port, and the TEMPORAL_ variables."
        yield Finding("temporal", "fail", error.message, fix)
        return
    if workers:
        yield Finding("temporal", "ok", f"It answers at {address}. Workers seen lately: {workers}.")
    else:
        detail = f"It answers at {address}, but knows of no worker, so tasks would wait."
        yield Finding("temporal", "warn", detail, "Run `agentevolver worker` on at least one machine.")
