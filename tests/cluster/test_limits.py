"""Limits and caps hold across gateways and workers, and workers serve metrics."""

import asyncio
from collections import Counter

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from agentevolver.capability import RateLimited
from tests.meter.support import costing, costs
from tests.session.support import ending, new_session, submit
from tests.support.gateway import TOKEN
from tests.support.waiting import eventually

from .support import PRICED_MODEL

pytestmark = [pytest.mark.cluster, pytest.mark.asyncio(loop_scope="package")]


async def token_for(cluster, name):
    """The cluster's settings have limits for these users."""
    return (await cluster.one.call("token.create", name=name))["token"]


async def admitted(attempts):
    outcomes = await asyncio.gather(*attempts, return_exceptions=True)
    assert all(isinstance(each, RateLimited) for each in outcomes if isinstance(each, Exception)), outcomes
    return sum(not isinstance(each, Exception) for each in outcomes)


async def test_rates_and_connections_are_counted_across_gateways(cluster):
    cluster.model.play(lambda _: "Done.")
    token = await token_for(cluster, "hasty")
    clients = [await gateway.connect(token) for gateway in cluster.gateways]
    session_id = await new_session(clients[0])

    assert await admitted(submit(client, session_id) for client in clients * 3) == 3
    # Seven are gone, and one comes back every three seconds. Each gateway alone would admit 16.
    assert 10 <= await admitted(client.call("hello") for client in clients * 20) < 20

    def counted():
        return cluster.sql("SELECT SUM(connections) FROM connection_counts WHERE name = 'hasty'")[0][0]

    await eventually(lambda: counted() == 2)
    third = f"{cluster.gateways[0].ws_url}?token={token}"
    with pytest.raises(InvalidStatus, match="429"):
        await connect(third)
    await clients[1].close()
    await eventually(lambda: counted() == 1)
    await (await connect(third)).close()
    await cluster.one.call("session.delete", session_id=session_id)


async def test_a_cap_holds_across_workers_which_serve_what_they_spent(cluster):
    async def scraped(http):
        totals = Counter()
        for worker in cluster.workers:
            async with http.get(worker.metrics_url, params={"token": TOKEN}) as response:
                for family in text_string_to_metric_families(await response.text()):
                    for sample in family.samples:
                        totals[sample.name, sample.labels.get("type")] += sample.value
        return totals

    token = await token_for(cluster, "lavish")
    clients, held = [await gateway.connect(token) for gateway in cluster.gateways], asyncio.Event()
    cluster.script(costing(0.3, pause=held))
    async with aiohttp.ClientSession() as http:
        before = await scraped(http)
        sessions = [(client, await new_session(client)) for client in clients * 4]
        for client, session_id in sessions:
            await submit(client, session_id, model=PRICED_MODEL)
        await eventually(lambda: len(cluster.model.prompts) >= 4)
        held.set()
        endings = Counter([(await ending(client, session_id)).type for client, session_id in sessions])
        grown = await scraped(http) - before
        for given, status in (("", 401), (token, 403)):
            async with http.get(cluster.workers[0].metrics_url, params={"token": given}) as response:
                assert response.status == status

    assert endings == {"task.completed": 4, "task.failed": 4}
    assert await costs(clients[1]) == {"task": 1.2}
    assert grown["agentevolver_model_cost_usd_total", None] == pytest.approx(1.2)
    assert grown["agentevolver_events_total", "task.completed"] == 4
