"""Tokens from other systems: the cookbook's OpenID Connect plugin, and authenticators that are broken."""

import time
import tomllib

import jwt
import pytest
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec

from agentevolver.access import authenticators
from agentevolver.capability import NotFound
from tests.support.docs import code_blocks

from .support import lay_out, lay_out_source

pytestmark = pytest.mark.slow

FICKLE = """
import asyncio

seen = []

class Fickle(Authenticator):
    async def authenticate(self, token):
        seen.append(token)
        if token == "hangs":
            await asyncio.Event().wait()
        if token == "exits":
            raise SystemExit
        answers = {"true": True, "root": User("a", "root"), "nameless": User(""), "fine": User("operator")}
        return answers[token]

plugin = Plugin(description="", provides=[Fickle])
"""


class Issuer:
    def __init__(self):
        self.key, self.url, self.is_up = ec.generate_private_key(ec.SECP256R1()), "", True

    def token(self, key=None, algorithm="ES256", kid="one", **claims):
        usual = {"iss": self.url, "aud": "agentevolver", "sub": "kim", "exp": time.time() + 3600}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.encode(claims, None if algorithm == "none" else key or self.key, algorithm, {"kid": kid})

    async def describe(self, request):
        document = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        return web.json_response(document, status=200 if self.is_up else 503)

    async def keys(self, request):
        key = jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return web.json_response({"keys": [key | {"kid": "one", "use": "sig", "alg": "ES256"}]})


@pytest.fixture
async def issuer(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    issuer, app = Issuer(), web.Application()
    app.router.add_get("/.well-known/openid-configuration", issuer.describe)
    app.router.add_get("/keys", issuer.keys)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    issuer.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield issuer
    await runner.cleanup()


async def status(http, token):
    return (
        await http.post("/commands/session.list", headers={"Authorization": f"Bearer {token}"})
    ).status_code


async def test_the_recipe_lets_in_only_valid_tokens_and_only_while_they_are(site, served, http, issuer):
    (source,), (project, settings) = code_blocks("cookbook/oidc.md"), code_blocks("cookbook/oidc.md", "toml")
    lay_out(site, project, {"agentevolver_oidc.py": source})
    call, good = served.client.call, issuer.token()
    await call("plugin.enable", name="oidc")
    assert await status(http, good) == 401
    for key, value in (tomllib.loads(settings)["plugins"]["oidc"] | {"issuer": issuer.url}).items():
        await call("config.set", key=f"plugins.oidc.{key}", value=value)

    issuer.is_up = False
    assert [await status(http, each) for each in (good, served.token)] == [503, 200]
    issuer.is_up = True
    assert await status(http, good) == 200
    for token in [
        issuer.token(exp=1),
        issuer.token(exp=None),
        issuer.token(aud="another"),
        issuer.token(iss="https://login.example.com"),
        issuer.token(key=Issuer().key),
        issuer.token(kid="two"),
        issuer.token(algorithm="none"),
        "not-a-jwt",
    ]:
        assert await status(http, token) == 401

    admin = await served.connect(issuer.token(sub="lee", groups=["agent-admins"]))
    session = await admin.call("session.create")
    await (await served.connect(good)).call("hello")  # Once it is answered, the server lists the peer.

    def connected():
        return {(peer.user.name, peer.user.role) for peer in served.gateway.peers if peer._open}

    await call("token.create", name="other")
    await call("token.revoke", name="other")
    assert connected() == {("operator", "operator"), ("oidc:lee", "operator"), ("oidc:kim", "user")}
    await call("config.set", key="plugins.oidc.operators", value=None)
    await served.gateway.services.require(authenticators.Authenticators).check_again()
    assert ("oidc:lee", "operator") not in connected() and ("oidc:kim", "user") in connected()
    assert await status(http, issuer.token(sub="lee")) == 200
    row = await served.runtime.store.one("SELECT * FROM sessions WHERE id = ?", (session["session_id"],))
    assert (row["owner"], row["owner_role"]) == ("oidc:lee", "user")

    with pytest.raises(NotFound):
        await call("token.revoke", name="oidc:kimm")
    await call("token.revoke", name="oidc:kim")
    assert connected() == {("operator", "operator")} and await status(http, issuer.token()) == 401
    await call("token.confirm", name="oidc:kim")
    assert (await (await served.connect(good)).call("hello"))["user"] == "oidc:kim"

    await call("plugin.disable", name="oidc")
    assert connected() == {("operator", "operator")} and await status(http, good) == 401


async def test_a_broken_authenticator_lets_nobody_in_and_sees_none_of_the_servers_tokens(
    site, served, http, monkeypatch, caplog
):
    lay_out_source(site, "fickle", FICKLE)
    await served.client.call("plugin.enable", name="fickle")
    named = (await served.client.call("token.create", name="kim"))["token"]
    tokens = ["raises-with-its-token", "exits", "true", "root", "nameless"]

    assert {await status(http, each) for each in tokens} == {503}
    assert [await status(http, each) for each in (served.token, named, named[:-1])] == [200, 200, 401]
    assert __import__("agentevolver_fickle").seen == tokens
    assert "KeyError" in caplog.text and tokens[0] not in caplog.text
    hello = await (await served.connect("fine")).call("hello")
    assert (hello["user"], hello["role"]) == ("fickle:operator", "user")
    monkeypatch.setattr(authenticators, "ANSWER_TIMEOUT_S", 0.01)
    assert await status(http, "hangs") == 503
