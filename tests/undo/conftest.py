import pytest

from tests.trust.conftest import level  # noqa: F401

from .support import serving


@pytest.fixture
async def served(tmp_path):
    async with serving(tmp_path / "home") as served:
        yield served
