import asyncio
import os
import socket
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

import pytest

from agentevolver.channel import Channels
from agentevolver.model import Call, Turn
from tests.support.gateway import WAIT_S, Served, serving

from .services.base import Service
from .services.dingtalk import DingTalk
from .services.discord import Discord
from .services.email import Email
from .services.feishu import Feishu
from .services.imessage import IMessage
from .services.qq import QQ
from .services.signal import Signal
from .services.slack import Slack
from .services.telegram import Telegram
from .services.wecom import WeCom

SERVICES = {
    each.name: each
    for each in (Telegram, Slack, Discord, Email, Feishu, DingTalk, WeCom, QQ, Signal, IMessage)
}


def on(*names):
    """Run a test on these services only."""
    return pytest.mark.parametrize("service", names, indirect=True)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Should an SDK ever ignore the address that it is given, it fails here and reaches no real service."""
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"{host} is not loopback"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PTB_TIMEDELTA", "1")
    monkeypatch.setattr("agentevolver.channel.waiting.FIRST_PAUSE_S", 0.02)


@pytest.fixture(params=SERVICES)
async def service(request, monkeypatch, tmp_path, loopback_only):
    service = SERVICES[request.param]()
    async with service.stack:
        await service.start(monkeypatch, tmp_path)
        yield service


def echo(prompt):
    return f"Heard {prompt.text}"


def calling(name, **arguments):
    """Return a script that makes one call, and answers with its result."""
    return lambda prompt: prompt.results[0].content if prompt.step else Turn(calls=[Call(name, arguments)])


async def logged(caplog, words):
    async with asyncio.timeout(WAIT_S):
        while words not in caplog.text:
            await asyncio.sleep(0.01)


@dataclass
class Chat:
    """A gateway with one channel, on which Ana and Ben are listed."""

    served: Served
    service: Service
    running: AsyncExitStack = field(default_factory=AsyncExitStack)

    async def start(self):
        await self.running.enter_async_context(Channels(self.served.gateway))

    async def ask(self, text, sender=None, **options):
        """Say something, as Ana by default, and return the next text that comes back."""
        await self.service.say(text, sender or self.service.ana, **options)
        return (await self.service.next()).text

    async def settled(self):
        """Wait until the last delivery is on record."""
        async with asyncio.timeout(WAIT_S):
            while await self.served.runtime.store.one("SELECT 1 FROM channel_replies"):
                await asyncio.sleep(0.01)

    async def sessions(self):
        return (await self.served.client.call("session.list"))["sessions"]

    async def set(self, key, value):
        await self.served.client.call("config.set", key=key, value=value)


@asynccontextmanager
async def chatting(service, home):
    async with serving(home, environ=service.secrets, **{"memory.extract_after": 0}) as served:
        chat = Chat(served, service)
        table = service.settings | {"allow": [service.ana, service.ben], "enabled": True}
        for key, value in table.items():
            await chat.set(f"channels.{service.name}.{key}", value)
        served.model.play(echo)
        async with chat.running:
            await chat.start()
            yield chat


@pytest.fixture
async def chat(service, tmp_path):
    async with chatting(service, tmp_path / "home") as chat:
        yield chat
