from dataclasses import dataclass, field

import pytest

from agentevolver.config import Config
from agentevolver.model import Message, Models, Request, ScriptedServer, provider_manager
from tests.support.requests import check_request

SPECS = {"anthropic": "anthropic:test", "chat": "openai-chat:test", "responses": "openai:test"}


@pytest.fixture(autouse=True)
def _built_in_providers():
    provider_manager.discover("agentevolver.model.default")


@pytest.fixture
async def server():
    async with ScriptedServer() as server:
        yield server
    for prompt in server.prompts:
        check_request(prompt.api, prompt.body)


@pytest.fixture
async def open_models(tmp_path):
    """Makes `Models` that see only the given variables and flags."""
    opened = []

    def open_models(environ, **flags):
        opened.append(Models(Config.load(tmp_path, environ=environ, **flags)))
        return opened[-1]

    yield open_models
    for models in opened:
        await models.close()


@pytest.fixture(params=SPECS)
def api(request):
    return request.param


@dataclass
class Asker:
    """Asks a model, and keeps the deltas."""

    models: Models
    spec: str
    deltas: list = field(default_factory=list)

    async def __call__(self, *messages, spec=None, system="Be brief.", **request):
        model = await self.models.get(spec or self.spec)
        request = Request(system, messages or [Message.user("Hello")], **request)
        return await model.reply(request, lambda *delta: self.deltas.append(delta))

    def shown(self, part):
        return "".join(text for kind, text in self.deltas if kind == part)


@pytest.fixture
def ask(api, server, open_models):
    return Asker(open_models(server.environment), SPECS[api])
