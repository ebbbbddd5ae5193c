import pytest

from .support import receiving


@pytest.fixture
async def receiver(monkeypatch):
    monkeypatch.setattr("agentevolver.schedule.outbox.FIRST_PAUSE_S", 0.01)
    async with receiving() as receiver:
        yield receiver
