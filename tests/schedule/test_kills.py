"""`AGENTEVOLVER_TEST_KILLS=30` makes this, and its twin among the cluster's tests, the long run."""

import os
from collections import Counter

import pytest

from tests.support.gateway import ServerProcess

from .support import survive_kills

KILLS = int(os.environ.get("AGENTEVOLVER_TEST_KILLS", 2))


@pytest.mark.slow
@pytest.mark.timeout(180 + 30 * KILLS)
async def test_no_due_time_is_run_twice_or_lost_through_kills(tmp_path):
    (folder := tmp_path / "work").mkdir()
    async with ServerProcess(tmp_path / "home", AGENTEVOLVER_SCHEDULES__KEEP_RUNS="100000") as server:
        runs = await survive_kills([server], KILLS, folder)

    print(KILLS, "kills:", Counter(run["status"] for run in runs))
    assert '"traceback"' not in server.log
