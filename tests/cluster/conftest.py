import pytest_asyncio

from .support import running_cluster


@pytest_asyncio.fixture(scope="package", loop_scope="package")
async def _shared_cluster(tmp_path_factory, postgres, temporal):
    async with running_cluster(tmp_path_factory.mktemp("cluster") / "home", postgres, temporal) as cluster:
        yield cluster


@pytest_asyncio.fixture(loop_scope="package")
async def cluster(_shared_cluster):
    """The one cluster, with whatever an earlier test stopped running again."""
    _shared_cluster.temporal.start()
    await _shared_cluster.start_workers()
    yield _shared_cluster
    logs = [each.log for each in (*_shared_cluster.workers, _shared_cluster.gateways[0])]
    print(*logs, sep="\n")
    assert not any('"traceback"' in log for log in logs)
