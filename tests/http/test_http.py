"""The HTTP API, on a real port."""

import asyncio
import json
import os
import shutil
import ssl
import sys
from contextlib import asynccontextmanager

import httpx2
import jsonschema
import pytest
import trustme

from agentevolver import HttpApp
from agentevolver.capability import Unavailable
from agentevolver.config import Config
from agentevolver.gateway import Gateway
from agentevolver.http_api import HttpListener
from agentevolver.model import ScriptedServer, Turn
from agentevolver.runtime import Runtime
from tests.support.docs import code_blocks
from tests.support.gateway import TOKEN, WAIT_S, ServerProcess, clean_environment, serving

from .applications import served_app

SSE = {"Accept": "text/event-stream"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def client_for(url, **options):
    return httpx2.AsyncClient(base_url=url, headers=bearer(TOKEN), timeout=WAIT_S, trust_env=False, **options)


@asynccontextmanager
async def api_of(home, **flags):
    async with (
        serving(home, **flags) as served,
        HttpListener(served.gateway, 0) as listener,
        client_for(f"http://127.0.0.1:{listener.port}") as http,
    ):
        yield served, http


@pytest.fixture
async def api(tmp_path):
    flags = {"http": {"heartbeat_s": 0.05}, "gateway.allow_origins": ["https://app.example"]}
    async with api_of(tmp_path, **flags) as both:
        yield both


def frames(response):
    lines = (json.loads(line) for line in response.text.split("\n") if line)
    return [frame for frame in lines if frame["kind"] != "heartbeat"]


def sent_events(text):
    blocks = [dict(line.split(": ", 1) for line in block.split("\n")) for block in text.split("\n\n")[:-1]]
    return [(block.get("id"), json.loads(block["data"])) for block in blocks if "data" in block]


async def read_until(lines, wanted):
    async for line in lines:
        if wanted in line:
            return line
    raise AssertionError(f"The stream ended without {wanted}.")


async def token_for(served, name):
    return bearer((await served.client.call("token.create", name=name))["token"])


async def test_a_command_is_a_post_and_a_key_makes_it_safe_to_resend(api):
    _, http = api
    request = {"json": {"name": "Über"}, "headers": {"Idempotency-Key": "once"}}

    first, second = [await http.post("/commands/session.create", **request) for _ in range(2)]

    assert first.json() == second.json()
    assert [each["name"] for each in (await http.post("/commands/session.list")).json()["sessions"]] == [
        "Über"
    ]


async def test_a_body_gives_the_same_result_however_its_file_was_saved(api):
    _, http = api
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        body = '{\r\n"name": "Über"}\r\n'.encode(encoding)
        assert (await http.post("/commands/session.create", content=body)).json()["name"] == "Über"


async def test_each_refusal_has_its_status_and_the_protocols_code(api):
    served, http = api
    analyst = await token_for(served, "analyst")
    session_id = (await served.client.call("session.create"))["session_id"]

    async def endless():
        for _ in range(5):
            yield b" " * 2**20

    for path, request, status, code in [
        ("/commands/hello", {"headers": {"Authorization": ""}}, 401, "forbidden"),
        ("/stream", {"headers": bearer("wrong")}, 401, "forbidden"),
        ("/commands/hello", {"headers": {"Origin": "https://other.example"}}, 403, "forbidden"),
        ("/commands/hello", {"headers": {"Host": "other.example"}}, 403, "forbidden"),
        ("/commands/token.list", {"headers": analyst}, 403, "forbidden"),
        ("/commands/session.get", {"headers": analyst, "json": {"session_id": session_id}}, 404, "not_found"),
        ("/commands/sesion.get", {}, 404, "unknown_method"),
        ("/elsewhere", {}, 404, "not_found"),
        ("/commands/hello", {"content": b'{"a": NaN}'}, 400, "invalid_json"),
        ("/commands/hello", {"json": []}, 400, "invalid_command"),
        ("/commands/hello", {"content": b"[" * 70 + b"]" * 70}, 413, "too_large"),
        ("/commands/hello", {"content": b" " * (4 * 2**20 + 1)}, 413, "too_large"),
        ("/commands/hello", {"content": endless()}, 413, "too_large"),
        ("/commands/session.subscribe", {"json": {"session_id": session_id}}, 400, "invalid_request"),
        ("/stream", {"json": {"contnet": "Hi."}}, 400, "invalid_request"),
        ("/stream", {"headers": {"Last-Event-ID": "seven"}}, 400, "invalid_request"),
    ]:
        response = await http.post(path, **request)
        assert (response.status_code, response.json()["error"]["code"]) == (status, code), path
    assert (await http.get("/commands/hello")).status_code == 405
    assert len((await served.client.call("session.list"))["sessions"]) == 1


async def test_a_users_rate_is_shared_with_the_websocket(tmp_path):
    async with api_of(tmp_path, limits={"commands_per_minute": 1}) as (served, http):
        token = (await served.client.call("token.create", name="analyst"))["token"]
        await (await served.connect(token)).call("hello")

        response = await http.post("/commands/hello", headers=bearer(token))

    assert response.status_code == 429 and 0 < int(response.headers["Retry-After"]) <= 60


async def test_a_page_from_an_allowed_origin_passes_its_preflight(api):
    _, http = api

    response = await http.options("/stream", headers={"Origin": "https://app.example", "Authorization": ""})

    assert response.headers["Access-Control-Allow-Origin"] == "https://app.example"
    assert "Authorization" in response.headers["Access-Control-Allow-Headers"]


async def test_a_stream_announces_its_new_session_and_holds_only_its_own_task(api):
    served, http = api
    served.model.play(["One.", "Two."])
    request = {"json": {"content": "First."}, "headers": {"Idempotency-Key": "once"}}

    accepted, *events = frames(await http.post("/stream", **request))
    resent = frames(await http.post("/stream", **request))
    again, *later = frames(
        await http.post("/stream", json={"content": "Next.", "session_id": accepted["session_id"]})
    )

    assert (accepted["new_session"], again["new_session"]) == (True, False)
    assert resent == [accepted, *events]
    assert [each[0]["type"] for each in (events, later)] == ["task.submitted"] * 2
    assert [each[-1]["payload"]["text"] for each in (events, later)] == ["One.", "Two."]
    assert {each["task_id"] for each in later} == {again["task_id"]}


async def test_a_client_that_left_resumes_from_its_last_event_id(api):
    served, http = api
    served.model.play([Turn("Half and half.", pause=(pause := asyncio.Event()))])
    before = ""
    async with http.stream("POST", "/stream", json={"content": "Go."}, headers=SSE) as response:
        async for text in response.aiter_text():
            before += text
            if ": heartbeat\n\n" in before.partition("message.delta")[2]:
                break
    pause.set()
    last_id = sent_events(before)[-1][0]

    after = await http.post("/stream", json={"content": "Go."}, headers=SSE | {"Last-Event-ID": last_id})

    seen = sent_events(before)[1:] + sent_events(after.text)[1:]
    whole = frames(await http.get("/stream", params={"task_id": seen[0][1]["task_id"]}))
    assert [event for _, event in seen] == whole[1:]
    assert whole[-1]["payload"]["text"] == "Half and half." and len(served.model.prompts) == 1
    assert (await http.get("/stream", headers={"Last-Event-ID": seen[-1][0]})).status_code == 204
    stranger = await token_for(served, "analyst") | SSE | {"Last-Event-ID": last_id}
    ((_, refusal),) = sent_events((await http.get("/stream", headers=stranger)).text)
    assert refusal["error"]["code"] == "not_found"


async def test_a_stream_counts_as_a_connection_and_ends_with_an_error_when_its_token_is_revoked(tmp_path):
    async with api_of(tmp_path, limits={"connections": 1}) as (served, http):
        served.model.play([Turn("Never ends.", pause=asyncio.Event())])
        request = {"json": {"content": "Go."}, "headers": await token_for(served, "analyst")}
        async with http.stream("POST", "/stream", **request) as response:
            lines = response.aiter_lines()
            task_id = json.loads(await read_until(lines, "message.delta"))["task_id"]
            assert (await http.post("/stream", **request)).status_code == 429
            await served.client.call("token.revoke", name="analyst")

            *_, last = [json.loads(line) async for line in lines]

        await served.client.call("task.cancel", task_id=task_id)
    assert last["error"]["message"] == "The token was revoked."


@pytest.mark.slow
async def test_the_openapi_document_describes_what_is_served(api):
    served, http = api
    served.model.play(["Done."])
    document = (await http.get("/openapi.json", headers={"Authorization": ""})).json()

    def check(value, path, status, media_type="application/json"):
        schema = document["paths"][path]["post"]["responses"][status]["content"][media_type]["schema"]
        jsonschema.Draft202012Validator(schema | {"components": document["components"]}).validate(value)

    listed = {path.removeprefix("/commands/") for path in document["paths"]}
    assert listed ^ set(served.gateway.commands.methods) == {
        "/stream",
        "session.subscribe",
        "session.unsubscribe",
    }
    check((await http.post("/commands/session.create")).json(), "/commands/session.create", "200")
    check((await http.post("/commands/session.get")).json(), "/commands/session.get", "default")
    for frame in frames(await http.post("/stream", json={"content": "Go."})):
        check(frame, "/stream", "200", "application/x-ndjson")
    with pytest.raises(jsonschema.ValidationError):
        check({"session_id": 7}, "/commands/session.create", "200")


async def test_it_speaks_tls_with_the_gateways_certificate(tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "chain.pem")
    home = tmp_path / "secure"
    config = Config.load(home, environ=clean_environment(home), gateway={"tls_cert": tmp_path / "chain.pem"})
    async with (
        Runtime(config) as runtime,
        Gateway(runtime) as gateway,
        HttpListener(gateway, 0) as listener,
        client_for(f"https://127.0.0.1:{listener.port}", verify=trust) as http,
    ):
        assert (await http.get("/health")).json() == {"ok": True, "protocol_version": 1}


async def test_a_taken_port_and_a_missing_extra_each_name_their_fix(served, monkeypatch):
    with pytest.raises(Unavailable, match="--http-port"):
        await HttpListener(served.gateway, served.port).__aenter__()
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(Unavailable, match=r'needs uvicorn.*pip install "\.\[http\]"'):
        await HttpListener(served.gateway, 0).__aenter__()
    monkeypatch.setitem(sys.modules, "starlette.requests", None)
    monkeypatch.delitem(sys.modules, "agentevolver.http_api.routes", raising=False)
    with pytest.raises(Unavailable, match=r'needs starlette.*pip install "\.\[http\]"'):
        HttpApp(served.gateway)


async def test_a_stream_may_bring_its_own_key_where_the_operator_allows_it(api):
    served, http = api
    served.model.play(["Yours."])
    own = {"model": "anthropic:claude-sonnet-5-6", "api_key": "the-callers-key", "base_url": served.model.url}

    refused = await http.post("/stream", json={"content": "Go."} | own)
    served.runtime.config.write(f'[models]\ntask_addresses = ["{served.model.url}"]\n')
    answered = await http.post("/stream", json={"content": "Go."} | own)

    assert refused.status_code == 403 and frames(answered)[-1]["payload"]["text"] == "Yours."
    assert [prompt.headers["authorization"] for prompt in served.model.prompts] == ["Bearer the-callers-key"]


async def test_the_manuals_application_mounts_it(tmp_path, monkeypatch):
    async with ScriptedServer(["Mounted."]) as model:
        for name in os.environ.keys() - clean_environment(tmp_path).keys():
            monkeypatch.delenv(name)
        for name, value in clean_environment(tmp_path, **model.environment).items():
            monkeypatch.setenv(name, value)
        exec(code_blocks("docs/http.md")[0], recipe := {})
        async with served_app(recipe["app"]) as http:
            events = frames(await http.post("/agents/stream", json={"content": "Go."}, headers=bearer(TOKEN)))
            servers = (await http.get("/agents/openapi.json")).json()["servers"]

    assert events[-1]["payload"]["text"] == "Mounted." and servers == [{"url": "/agents"}]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
async def test_the_manuals_curl_example_runs_and_a_stopping_server_tells_its_streams(tmp_path):
    script = ["42", Turn("Never ends.", pause=asyncio.Event())]
    async with (
        ScriptedServer(script) as model,
        ServerProcess(
            tmp_path / "home", "--http-port", 0, AGENTEVOLVER_TASKS__DRAIN_S="0", **model.environment
        ) as server,
    ):
        url = (await server.process.stdout.readline()).decode().split()[-1]
        shell = await asyncio.create_subprocess_shell(
            code_blocks("docs/http.md", "sh")[0],
            env={"PATH": os.environ["PATH"], "API": url, "TOKEN": TOKEN},
            stdout=asyncio.subprocess.PIPE,
        )
        output = (await shell.communicate())[0].decode()
        async with (
            client_for(url) as http,
            http.stream("POST", "/stream", json={"content": "Go."}) as response,
        ):
            lines = response.aiter_lines()
            await read_until(lines, "message.delta")
            assert await server.stop() == 0
            *_, last = [json.loads(line) async for line in lines]

    listing, accepted, *_, completed = map(json.loads, output.splitlines())
    assert listing["sessions"] == [] and accepted["new_session"] and completed["payload"]["text"] == "42"
    assert last["error"]["details"] == {"stopping": True}
