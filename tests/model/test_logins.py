"""Addresses with `user:password@`, as for a model behind a proxy that asks for one."""

import base64

import pytest

from agentevolver.model import HttpError, provider_manager

from .conftest import Asker
from .test_conformance import failure_of

LOGIN = base64.b64encode("analyst:hunter/2@é".encode()).decode()


@pytest.fixture
def behind_a_proxy(server, open_models):
    def asker(name, key=None, password="hunter%2F2@é"):
        provider = provider_manager.get(name)
        address = server.url.replace("://", f"://analyst:{password}@") + "/v1"
        variables = {
            provider.base_url_variable: address,
            provider.key_variable: key or "",
            "AWS_REGION": "eu-west-1",
        }
        return Asker(open_models(variables), f"{name}:test")

    return asker


@pytest.mark.parametrize(
    ("name", "key"), [("anthropic", "its-own-key"), ("llamacpp", None), ("ollama", None)]
)
async def test_they_are_sent_as_basic_authentication_and_never_shown(name, key, behind_a_proxy, server):
    ask = behind_a_proxy(name, key)
    server.play(["Hi.", HttpError(404, f"Nothing here for Basic {LOGIN}")])

    assert (await ask()).message.text == "Hi."
    error = await failure_of(ask())

    headers = server.prompts[0].headers
    assert (headers["authorization"], headers.get("x-api-key")) == (f"Basic {LOGIN}", key)
    assert LOGIN not in error.message and "hunter" not in error.message


@pytest.mark.parametrize("name", ["openai", "gemini", "llamacpp", "bedrock"])
async def test_a_key_that_needs_the_same_header_is_explained(name, behind_a_proxy, server):
    error = await failure_of(behind_a_proxy(name, "its-own-key")())

    assert (error.kind, server.prompts) == ("unconfigured", [])
    assert "same Authorization header" in error.message and "hunter" not in error.message


async def test_a_password_that_breaks_the_address_is_explained(behind_a_proxy):
    error = await failure_of(behind_a_proxy("llamacpp", password="hunter/2")())

    assert "%2F" in error.message and "hunter" not in error.message
