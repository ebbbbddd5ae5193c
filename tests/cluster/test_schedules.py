from collections import Counter

import pytest

from tests.schedule.support import survive_kills
from tests.schedule.test_kills import KILLS

pytestmark = [pytest.mark.cluster, pytest.mark.asyncio(loop_scope="package")]


@pytest.mark.timeout(180 + 30 * KILLS)
async def test_two_gateways_take_each_due_time_once_through_kills(cluster, tmp_path):
    await cluster.one.call("config.set", key="schedules.keep_runs", value=100_000)

    runs = await survive_kills(cluster.gateways, KILLS, tmp_path)

    cluster.one, cluster.two = [await gateway.connect() for gateway in cluster.gateways]
    print(KILLS, "kills:", Counter(run["status"] for run in runs))
    last = next(run for run in reversed(runs) if run["status"] == "completed")
    assert last["session_id"] in await cluster.workflow("describe", last["session_id"])
