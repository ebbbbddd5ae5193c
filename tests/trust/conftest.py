import pytest

from agentevolver.sandbox import Sandbox, SandboxError


@pytest.fixture
async def level(request, tmp_path):
    """The level that a test is parametrized with, else bubblewrap, once it is known to work here."""
    sandbox = Sandbox(tmp_path / "probe", getattr(request, "param", "bubblewrap"))
    try:
        await sandbox.start()
    except SandboxError as error:
        pytest.skip(error.message)
    await sandbox.close()
    return sandbox.level
