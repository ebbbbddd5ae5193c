import asyncio
import gzip
import json
import os
import ssl
import stat

import pytest
import trustme
from websockets.exceptions import ConnectionClosed, InvalidStatus

from agentevolver.capability import Conflict, Forbidden, RateLimited, Unavailable
from agentevolver.client import Address, Client
from agentevolver.config import Config
from agentevolver.gateway import GatewaySettings, Listener
from agentevolver.gateway.guard import check_source
from agentevolver.gateway.tokens import Tokens
from agentevolver.model import Turn, Usage
from agentevolver.protocol.types import Unauthorized
from agentevolver.session import Sessions
from tests.support.gateway import run_task, serving

from .wire import http, new_session, socket_to


async def handshake(server, token=None, **options):
    try:
        async with socket_to(server, token, **options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


async def test_a_handshake_needs_a_token_and_no_foreign_origin(served):
    bearer = {"Authorization": f"Bearer {served.token}"}

    assert await handshake(served) == 101
    assert await handshake(served, "wrong", additional_headers=bearer) == 101
    assert await handshake(served, origin=served.url) == 101
    assert await handshake(served, "wrong") == 401
    assert (await http(served, "/ws"))[0] == 401
    assert await handshake(served, origin="https://other.example") == 403
    assert (await http(served, "/ws", Host="other.example", **bearer))[0] == 403


@pytest.mark.parametrize(
    ("host", "origin", "bound_to", "admitted"),
    [
        ("localhost:5173", "http://localhost:5173", "127.0.0.1", True),
        ("[::1]:9876", "http://[::1]:9876", "::1", True),
        ("agents.example:8443", None, "127.0.0.1", True),
        ("127.0.0.1:9876", "https://Agents.example:443", "127.0.0.1", True),
        ("lan.example", "https://lan.example", "0.0.0.0", True),
        ("localhost:9876", "http://localhost:3000", "127.0.0.1", False),
        ("localhost:9876", "http://agents.example", "127.0.0.1", False),
        ("localhost:9876", "null", "127.0.0.1", False),
        ("localhost:9876", "", "127.0.0.1", False),
        ("other.example:9876", "http://other.example:9876", "127.0.0.1", False),
        ("localhost.other.example", None, "127.0.0.1", False),
        ("other.example@localhost", None, "127.0.0.1", False),
        ("", None, "localhost", False),
        ("[", "http://[", "0.0.0.0", False),
    ],
)
def test_only_the_servers_own_pages_and_the_allowed_origins_are_admitted(host, origin, bound_to, admitted):
    try:
        check_source(host, origin, bound_to=bound_to, allowed=["https://agents.example/"])
    except Forbidden:
        assert not admitted
    else:
        assert admitted


async def test_the_first_start_makes_a_private_token_that_later_starts_keep(tmp_path):
    first, second = (Tokens(Config.load(tmp_path, environ={})) for _ in range(2))

    assert first.operator == second.operator == (tmp_path / "token").read_text().strip()
    assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600
    assert first.local != second.local


async def test_revoking_a_token_closes_its_connections_and_no_others(served):
    token = (await served.client.call("token.create", name="analyst"))["token"]
    analyst, reviewer = await served.connect(token), await served.connect_as("reviewer")
    events = await analyst.subscribe(await new_session(analyst), 1)

    async with socket_to(served, token) as socket:
        await served.client.call("token.revoke", name="analyst")
        with pytest.raises(ConnectionClosed) as closed:
            await socket.recv()

    assert closed.value.rcvd.code == 4401
    with pytest.raises(Unauthorized):
        await anext(events)
    assert await handshake(served, token) == 401
    assert (await reviewer.call("hello"))["user"] == "reviewer"
    assert [each["name"] for each in (await served.client.call("token.list"))["tokens"]] == ["reviewer"]


async def test_a_name_has_one_token_and_the_operators_cannot_be_taken(served):
    await served.client.call("token.create", name="analyst")

    for name in ("analyst", "operator"):
        with pytest.raises(Conflict):
            await served.client.call("token.create", name=name)


async def test_an_operator_who_is_made_a_user_keeps_their_sessions_but_not_the_role_in_them(served):
    session_id = await new_session(await served.connect_as("reviewer", "operator"))
    await served.client.call("token.revoke", name="reviewer")

    demoted = await served.connect_as("reviewer")

    assert (await demoted.call("session.get", session_id=session_id))["owner"] == "reviewer"
    assert (await served.runtime.require(Sessions).context(session_id)).user.role == "user"


async def test_a_user_past_the_command_rate_is_told_when_to_retry_and_hinders_no_one(tmp_path):
    limits = {"commands_per_minute": 2, "users": {"reviewer": {"commands_per_minute": 100}}}
    async with serving(tmp_path, limits=limits) as served:
        analyst, reviewer = await served.connect_as("analyst"), await served.connect_as("reviewer")

        answers = await asyncio.gather(*(analyst.call("hello") for _ in range(3)), return_exceptions=True)
        for client in (reviewer, served.client) * 5:
            await client.call("hello")

    assert [type(answer) for answer in answers] == [dict, dict, RateLimited]
    assert 0 < answers[2].details["retry_after_s"] <= 30


async def test_a_user_may_hold_only_so_many_connections(tmp_path):
    async with serving(tmp_path, limits={"connections": 1}) as served:
        token = (await served.client.call("token.create", name="analyst"))["token"]
        await (await served.connect(token)).call("hello")

        assert (await handshake(served, token), await handshake(served)) == (429, 101)


async def test_a_resent_task_does_not_count_against_the_task_rate(tmp_path):
    async with serving(tmp_path, environ={"ANTHROPIC_API_KEY": ""}, limits={"tasks_per_hour": 1}) as served:
        analyst = await served.connect_as("analyst")
        task = {"session_id": await new_session(analyst), "content": "Go."}
        first = await analyst.call("task.submit", task, idempotency_key="k")

        assert await analyst.call("task.submit", task, idempotency_key="k") == first
        with pytest.raises(RateLimited, match="1 tasks an hour"):
            await analyst.call("task.submit", task)


@pytest.mark.slow
async def test_a_user_who_has_spent_the_days_cap_waits_until_midnight(tmp_path):
    async with serving(tmp_path, limits={"daily_spend_usd": 0.01}) as served:
        served.model.play(lambda _: Turn("Done.", usage=Usage(input_tokens=100_000, output_tokens=1000)))
        analyst, reviewer = await served.connect_as("analyst"), await served.connect_as("reviewer")
        session_id = await new_session(analyst)
        await run_task(analyst, session_id)

        with pytest.raises(RateLimited, match="midnight UTC") as caught:
            await run_task(analyst, session_id)

        assert 0 < caught.value.details["retry_after_s"] <= 86_400
        with pytest.raises(RateLimited, match="midnight UTC"):
            await analyst.call("tool.call", name="propose_tool", arguments={}, session_id=session_id)
        assert (await run_task(reviewer, await new_session(reviewer)))[-1].type == "task.completed"


async def test_health_is_open_and_metrics_are_for_operators(served):
    token = (await served.client.call("token.create", name="analyst"))["token"]
    await new_session(served.client)

    health = await http(served, "/health")
    status, _, body = await http(served, "/metrics", Authorization=f"Bearer {served.token}")

    assert (health[0], json.loads(health[2])) == (200, {"ok": True, "protocol_version": 1})
    assert [(await http(served, f"/metrics{query}"))[0] for query in ("", f"?token={token}")] == [401, 403]
    assert status == 200
    assert b'agentevolver_commands_total{method="session.create",outcome="ok"} 1.0' in body
    assert b'agentevolver_events_total{type="session.created"} 1.0' in body
    assert b"agentevolver_connections 1.0" in body


async def test_the_dashboard_is_served_under_a_strict_policy_and_nothing_beside_it(served, tmp_path):
    (tmp_path / "build" / "assets").mkdir(parents=True)
    (tmp_path / "build" / "index.html").write_text("page")
    (tmp_path / "build" / "assets" / "app.js").write_text("script")
    (tmp_path / "beside").write_text("private")

    async with Listener(served.gateway, dashboard=tmp_path / "build") as site:
        status, headers, body = await http(site, "/assets/app.js")
        views = [(await http(site, path))[2] for path in ("/", "/?token=x", "/docs/gateway.md", "/%00")]
        missing = [(await http(site, path))[0] for path in ("/assets/old.js", "/../beside", "/%2e%2e/beside")]
        head, post = await http(site, "/", "HEAD"), await http(site, "/", "POST")

    assert (status, headers["Content-Type"], body) == (200, "text/javascript; charset=utf-8", b"script")
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert (views, missing) == ([b"page"] * 4, [404] * 3)
    assert (head[1]["Content-Length"], head[2], post[0]) == ("4", b"", 405)


@pytest.mark.parametrize(
    ("accepted", "packed"), [("gzip, br", True), ("br, GZIP;q=0.5", True), ("gzip;q=0, br", False)]
)
async def test_the_dashboard_is_gzipped_for_a_browser_that_takes_it(served, tmp_path, accepted, packed):
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "index.html").write_text("page")

    async with Listener(served.gateway, dashboard=tmp_path / "build") as site:
        _, headers, body = await http(site, "/", **{"Accept-Encoding": accepted})

    assert headers.get("Content-Encoding") == ("gzip" if packed else None)
    assert (gzip.decompress(body) if packed else body) == b"page"


async def test_tls_serves_clients_that_trust_the_certificate_and_local_commands(served, tmp_path):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    pem = tmp_path / "server.pem"
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem)

    async with Listener(served.gateway, GatewaySettings(port=0, tls_cert=pem)) as secure:
        url = f"wss://localhost:{secure.port}/ws"
        async with Client(url, served.token, tls=trusting) as client:
            assert (await client.call("hello"))["role"] == "operator"
        with pytest.raises(Unavailable, match="not trusted"):
            await Client(url, served.token).open()
        with Address(url=secure.url, token=served.token, pid=os.getpid(), tls_cert=pem).published(tmp_path):
            async with Address.client(tmp_path) as client:
                assert (await client.call("hello"))["role"] == "operator"


async def test_a_taken_port_or_a_missing_certificate_is_named(served, tmp_path):
    with pytest.raises(Unavailable, match=f"Port {served.port} is taken"):
        await Listener(served.gateway, GatewaySettings(port=served.port)).start()
    with pytest.raises(Unavailable, match=r"absent\.pem"):
        await Listener(served.gateway, GatewaySettings(port=0, tls_cert=tmp_path / "absent.pem")).start()
