"""Bedrock and Vertex, against a loopback stand-in, with made-up credentials and no metadata service."""

import hashlib
import hmac
import json
import os
import re
import sys

import pytest
import trustme
from aiohttp import web

from agentevolver.model import Call, Message, ModelError, ToolResult, Turn
from agentevolver.model.scripted.streams import STREAMS
from tests.support.requests import check_request

from .conftest import Asker

BEDROCK = "bedrock:anthropic.claude-sonnet-5-6"
VERTEX = "vertex:claude-sonnet-5-6"
SECRET = "made-up-secret"


@pytest.fixture(autouse=True)
def _no_real_cloud(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "GCE_", "CLOUDSDK_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "private")
    monkeypatch.setenv("ANTHROPIC_AWS_API_KEY", "private")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "authorization: Bearer private\nX-Proxy-Key: private")


def is_signed(request, body):
    """Check a request by AWS Signature Version 4."""
    form = r"AWS4-HMAC-SHA256 Credential=MADEUP/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
    scope, names, signature = re.fullmatch(form, request.headers["authorization"]).groups()
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    canonical = f"POST\n{request.path}\n\n{headers}\n{names}\n{hashlib.sha256(body).hexdigest()}"
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    key = f"AWS4{SECRET}".encode()
    for step in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n{digest}"]:
        key = hmac.digest(key, step.encode(), "sha256")
    return key.hex() == signature and "/eu-west-1/bedrock-mantle/" in scope


class Cloud:
    def __init__(self):
        self.paths, self.bodies, self.tokens = [], [], []
        self.token_lifetime_s = 3600

    async def answer(self, request):
        self.paths.append(request.path)
        raw, given = await request.read(), request.headers.get("authorization", "")
        assert "private" not in str(dict(request.headers))
        match request.path:
            case "/role":
                keys = {"AccessKeyId": "MADEUP", "SecretAccessKey": SECRET, "Token": "made-up"}
                return web.json_response(keys | {"Expiration": "2999-01-01T00:00:00Z"})
            case "/token" if self.token_lifetime_s is None:
                return web.json_response({"error": "invalid_grant"}, status=400)
            case "/token":
                self.tokens.append(f"token-{len(self.tokens)}")
                return web.json_response(
                    {"access_token": self.tokens[-1], "expires_in": self.token_lifetime_s}
                )
            case "/anthropic/v1/messages":
                body = json.loads(raw)
                known = given == "Bearer made-up-key" if "Bearer" in given else is_signed(request, raw)
            case path:
                place = "projects/acme/locations/europe-west1/publishers/anthropic"
                assert path == f"/v1/{place}/models/claude-sonnet-5-6:streamRawPredict"
                body, known = json.loads(raw), given == f"Bearer {self.tokens[-1]}"
                assert "model" not in body and body["anthropic_version"]
        if not known:
            return web.json_response({"message": "The security token is invalid."}, status=403)
        if "cache_control" in body:
            return web.json_response({"message": "cache_control: Extra inputs are not permitted"}, status=400)
        check_request("anthropic", {"model": "in the address"} | body)
        self.bodies.append(body)
        events = STREAMS["anthropic"](Turn("Hi.", [Call("look")], thinking="Hm."))
        return web.Response(body=b"".join(events.content + events.closing), content_type="text/event-stream")


@pytest.fixture
async def cloud():
    cloud = Cloud()
    runner = web.ServerRunner(web.Server(cloud.answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    cloud.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    cloud.variables = {
        "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": f"{cloud.url}/anthropic",
        "AWS_REGION": "eu-west-1",
        "ANTHROPIC_VERTEX_BASE_URL": f"{cloud.url}/v1",
        "CLOUD_ML_REGION": "europe-west1",
    }
    yield cloud
    await runner.cleanup()


@pytest.fixture
def signed_in(cloud, monkeypatch, tmp_path):
    profile = f"[default]\naws_access_key_id = MADEUP\naws_secret_access_key = {SECRET}\n"
    (tmp_path / "AWS_SHARED_CREDENTIALS_FILE").write_text(profile)
    account = {
        "type": "service_account",
        "project_id": "acme",
        "client_email": "agent@acme.example",
        "token_uri": f"{cloud.url}/token",
        "private_key": trustme.CA(key_type=trustme.KeyType.RSA).private_key_pem.bytes().decode(),
    }
    (tmp_path / "account.json").write_text(json.dumps(account))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))


@pytest.mark.parametrize("spec", [BEDROCK, VERTEX])
async def test_a_conversation_is_signed_cached_and_priced(spec, cloud, signed_in, open_models):
    ask = Asker(open_models(cloud.variables), spec)

    first = (await ask(Message.user("Look."))).message
    result = ToolResult(call_id=first.calls[0].id, name="look", content="Seen.", success=True)
    second = await ask(Message.user("Look."), first, Message(role="tool", parts=(result,)))

    blocks = [block for message in cloud.bodies[1]["messages"] for block in message["content"]]
    assert [block["type"] for block in blocks if "cache_control" in block] == ["tool_result"]
    assert blocks[1]["signature"] == first.parts[0].issued["signature"]
    assert second.usage.cost_usd > 0
    assert await (await ask.models.get(spec)).context_window() == 1_000_000
    assert len(cloud.paths) == 2 + (spec == VERTEX)


async def test_a_bedrock_key_needs_no_extra_and_signing_in_says_how_to_get_it(
    cloud, open_models, monkeypatch
):
    monkeypatch.setitem(sys.modules, "boto3", None)
    models = open_models(cloud.variables)

    assert (await models.probe(BEDROCK, "made-up-key")).ok
    assert (await models.probe(BEDROCK, "wrong-key")).kind == "auth"
    assert "pip install 'agentevolver[bedrock]'" in (await models.probe(BEDROCK)).message


async def test_an_expired_google_token_is_renewed_and_a_refusal_is_told(cloud, signed_in, open_models):
    cloud.token_lifetime_s = 1
    models = open_models(cloud.variables)

    assert [(await models.probe(VERTEX)).ok for _ in range(2)] == [True, True]
    assert len(cloud.tokens) == 2
    cloud.token_lifetime_s = None
    refused = await models.probe(VERTEX)
    assert refused.kind == "auth"
    assert "invalid_grant" in refused.message


async def test_the_machines_identity_is_asked_for_only_when_the_operator_says_so(
    cloud, open_models, monkeypatch, tmp_path
):
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{cloud.url}/role")

    for spec in (BEDROCK, VERTEX):
        probe = await open_models(cloud.variables).probe(spec)
        assert probe.kind == "unconfigured"
        assert "machine_credentials = true" in probe.message
    assert cloud.paths == []

    (tmp_path / "config.toml").write_text("[models]\nmachine_credentials = true\n")
    assert (await open_models(cloud.variables).probe(BEDROCK)).ok
    assert cloud.paths[0] == "/role"


@pytest.mark.parametrize("spec", [BEDROCK, VERTEX])
async def test_a_sign_in_is_not_sent_to_an_address_that_is_only_tried(spec, cloud, signed_in, open_models):
    probe = await open_models(cloud.variables).probe(spec, base_url=f"{cloud.url}/elsewhere")

    assert "only being tried" in probe.message
    assert cloud.paths == []


async def test_the_region_chooses_the_address_and_bedrock_assumes_none(open_models):
    named = open_models({"AWS_DEFAULT_REGION": "eu-west-1", "CLOUD_ML_REGION": "us-east5"})

    addresses = {each.name: each.address for each in named.providers()}

    assert addresses["bedrock"] == "https://bedrock-mantle.eu-west-1.api.aws/anthropic"
    assert addresses["vertex"] == "https://us-east5-aiplatform.googleapis.com/v1"
    with pytest.raises(ModelError, match="bedrock needs a region"):
        await open_models({}).get(BEDROCK)
