import pytest

from .support import serving


@pytest.fixture
async def served(tmp_path):
    async with serving(tmp_path / "home") as served:
        yield served
