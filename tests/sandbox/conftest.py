from dataclasses import replace

import pytest

from agentevolver.sandbox import Policy, Sandbox, SandboxError

from .support import EVERY_LEVEL, RUN, WAIT_S


@pytest.fixture(params=EVERY_LEVEL)
def level(request):
    return request.param


@pytest.fixture
async def start(tmp_path, level):
    """Return a function that starts a sandbox at the level under test."""
    started = []

    async def start(home=tmp_path / "home", **options):
        started.append(sandbox := Sandbox(home, level, **options))
        try:
            await sandbox.start()
        except SandboxError as error:
            pytest.skip(error.message)
        return sandbox

    yield start
    for sandbox in started:
        await sandbox.close()


@pytest.fixture
async def sandbox(start):
    return await start()


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def sh(sandbox, workspace):
    async def sh(script, timeout_s=WAIT_S, **changes):
        policy = replace(Policy(workspace, writable=True), **changes)
        return await sandbox.run(["bash", "-c", script], policy, timeout_s=timeout_s)

    return sh


@pytest.fixture
async def worker(sandbox):
    async with sandbox.worker(RUN, Policy()) as worker:
        yield worker
