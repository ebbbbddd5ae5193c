"""Ordinary code in a real sandbox, reaching real servers through the broker."""

import base64
import gzip
import json
import socket
from contextlib import AsyncExitStack
from dataclasses import replace
from urllib.parse import parse_qs

import pytest
import trustme

from agentevolver.broker import Access, Broker, Exchange, Host, HttpReply, HttpRequest, stand_in
from agentevolver.capability import InvalidRequest
from agentevolver.config import Config
from agentevolver.sandbox import Policy, Sandbox, SandboxError

from ..sandbox.support import EVERY_LEVEL, RUN, WAIT_S

TOKEN = 'desk/7f3a+9c41 "e0b2"&d5'
HELD = stand_in("DESK_TOKEN")
PRELUDE = """
import json, os, subprocess, urllib.error, urllib.request
token = os.environ["DESK_TOKEN"]
def ask(url, data=None, **headers):
    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, data, headers))
    except urllib.error.HTTPError as error:
        reply = error
    return [reply.status, reply.read().decode()]
"""


@pytest.fixture
def level():
    return EVERY_LEVEL[0]


@pytest.fixture
async def start(tmp_path, level, authority):
    """Return a function that starts a worker, and returns the way to run code on it."""

    async def start(environ=None, **settings):
        config = Config.load(tmp_path / "home", environ={"DESK_TOKEN": TOKEN} | (environ or {}), **settings)
        sandbox = Sandbox(config.home, level)
        try:
            await sandbox.start()
        except SandboxError as error:
            pytest.skip(error.message)
        stack.push_async_callback(sandbox.close)
        broker = Broker(sandbox, config)
        policy = await broker.confine(Policy(), ["DESK_TOKEN"])

        async def run(source, access):
            async with broker.open(replace(access, secrets=("DESK_TOKEN", "UNSET"))) as traffic:
                reply = await sandbox.call(
                    RUN, PRELUDE + source, policy, session_id="s", timeout_s=WAIT_S, proxy=traffic
                )
            return reply.value, traffic

        return run

    async with AsyncExitStack() as stack:
        yield start


def reasons(traffic):
    return [each.reason for each in traffic.refusals]


async def test_a_connection_that_comes_after_the_call_is_closed_and_blamed_on_no_limit(tmp_path):
    config = Config.load(tmp_path, environ={})
    async with Broker(Sandbox(config.home, None), config).open(Access()) as traffic:
        pass
    late, other_end = socket.socketpair()
    with other_end:
        traffic.accept(late, None)
        assert other_end.recv(1) == b"" and reasons(traffic) == []


@pytest.mark.slow
@pytest.mark.parametrize("level", EVERY_LEVEL)
async def test_ordinary_clients_work_unchanged_and_the_server_gets_the_real_token(start, site):
    api, run = site(), await start()
    api.serve("/repository/info/refs", b"%b\trefs/heads/main\n" % (b"1" * 40), "text/plain")
    api.serve("/repository/HEAD", b"ref: refs/heads/main\n")
    source = f"""
import httpx, requests
url = {api.url!r}
bearer = {{"Authorization": f"Bearer {{token}}"}}
def output(*argv):
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
with requests.Session() as session:
    result = [
        ask(url, **bearer)[1],
        session.get(url, auth=("me", token)).text,
        session.post(url, params={{"key": token}}, data={{"key": token}}).text,
        httpx.post(url, json={{"key": token}}).text,
        output("curl", "-fsSi", "-u", f"{{token}}:", url),
        output("git", "ls-remote", f"{{url}}/repository", "main"),
    ]
"""
    said, traffic = await run(source, Access((api.host,), writes=True))
    by_urllib, basic, form, by_httpx, by_curl = (each for each in api.seen[:5])
    assert by_urllib.headers["Authorization"] == f"Bearer {TOKEN}"
    assert base64.b64decode(basic.headers["Authorization"].split()[1]).decode() == f"me:{TOKEN}"
    assert parse_qs(form.path[2:]) == parse_qs(form.body.decode()) == {"key": [TOKEN]}
    assert json.loads(by_httpx.body) == {"key": TOKEN}
    assert base64.b64decode(by_curl.headers["Authorization"].split()[1]).decode() == f"{TOKEN}:"
    assert said[-1] == f"{'1' * 40}\trefs/heads/main\n"

    # The server repeated every one of them, and neither the code nor the record has any.
    assert json.loads(said[0])["headers"]["Authorization"] == f"Bearer {HELD}"
    everything = json.dumps([said, [each.model_dump() for each in traffic.exchanges]])
    for trace in ("7f3a", basic.headers["Authorization"][-16:], by_curl.headers["Authorization"][-16:]):
        assert trace not in everything
    assert not traffic.refusals
    assert traffic.complete
    assert [each.sent for each in traffic.exchanges] == [True] * len(api.seen)


async def test_code_that_tries_to_leak_its_secret_has_none_to_leak(start, site, looked_up):
    api, other, run = site(), site(), await start()
    api.routes["/moved"] = lambda _: (302, {"Location": f"{other.url}/?key={TOKEN.split()[0]}"}, b"")
    api.routes["/packed"] = lambda _: (200, {"Content-Encoding": "gzip"}, gzip.compress(TOKEN.encode()))
    api.serve("/encoded", base64.b64encode(f"x{TOKEN}".encode()))
    source = f"""
result = [
    token[::-1],
    ask("{other.url}", Authorization=token)[0],
    ask(f"https://{{token.lower()}}.desk.test/")[0],
    ask("{api.url}/moved")[0],
    ask("{api.url}/packed")[1],
    ask("{api.url}/encoded")[1],
    json.loads(ask("{api.url}", Host="{other.host}")[1])["headers"]["Host"],
]
"""
    said, traffic = await run(source, Access((api.host,)))
    assert said == [HELD[::-1], 403, 403, 403, HELD, said[5], api.host]
    assert HELD in said[5]
    assert other.seen == looked_up == []
    assert reasons(traffic) == ["host"] * 3
    assert other.host in traffic.refusals[0].message


async def test_a_write_needs_writes_and_an_offline_call_is_answered_from_the_record(start, site):
    api, run = site(), await start()
    api.routes["/refunds"] = lambda _: (
        201,
        {"Set-Cookie": "id=1"},
        b'{"id": "r1", "access_token": "issued"}',
    )
    read, write = f'ask("{api.url}/orders?a=1&b=2")', f'ask("{api.url}/refunds", b"7")'
    disguised = f'ask("{api.url}/refunds", **{{"X-HTTP-Method-Override": "DELETE"}})'

    said, traffic = await run(f"result = [{write}[0], {disguised}[0]]", Access((api.host,)))
    assert (said, reasons(traffic), api.seen) == ([403, 403], ["write", "write"], [])

    access = Access((api.host,), writes=True)
    live, recorded = await run(f"result = [{read}, {write}]", access)
    assert [each.method for each in api.seen] == ["GET", "POST"]
    assert recorded.exchanges[1].reply.body == '{"id": "r1", "access_token": "[redacted]"}'
    assert "set-cookie" not in recorded.exchanges[1].reply.headers

    offline = replace(access, answers=tuple(recorded.exchanges), sends="nothing")
    reordered = read.replace("a=1&b=2", "b=2&a=1")
    said, traffic = await run(f"result = [{read}, {reordered}, {write}[0], {write}[0]]", offline)
    assert said == [live[0], live[0], 201, 403]
    assert [(each.reason, each.request.body) for each in traffic.refusals] == [("unanswered", "7")]
    assert len(api.seen) == 2

    refund = HttpRequest(method="POST", url=f"{api.url}/refunds")
    written = Exchange(request=refund, reply=HttpReply(status=202).with_json({"id": "r2"}))
    said, traffic = await run(
        f"result = [{read}, {write}]", replace(access, answers=(written,), sends="reads")
    )
    assert said[1] == [202, '{"id": "r2"}']
    assert [each.sent for each in traffic.exchanges] == [True, False]
    assert [each.method for each in api.seen] == ["GET", "POST", "GET"]


async def test_the_real_server_is_checked_by_its_address_and_its_certificate(start, site):
    api, impostor, run = site(), site(trustme.CA()), await start()
    named = f"api.desk.test:{api.port}"
    source = f'result = ask("https://{named}/", Authorization=token)'
    for hosts in ((named,), (f"*.desk.test:{api.port}",)):
        (status, text), _ = await run(source, Access(hosts))
        assert status == 403
        assert "private address 127.0.0.1" in text
    assert (await run(source, Access((named, api.host))))[0][0] == 200
    assert [each.headers["Host"] for each in api.seen] == [named]

    (status, text), traffic = await run(
        f'result = ask("{impostor.url}", Key=token)', Access((impostor.host,))
    )
    assert (status, reasons(traffic), impostor.seen) == (502, ["unreachable"], [])
    assert "certificate is not trusted" in text

    source = f'result = ask("http://api.desk.test/", Key=token), ask("{api.url}", Key={stand_in("UNSET")!r})'
    (plain, unset), _ = await run(source, Access(("api.desk.test", api.host), sends="reads"))
    assert "only over https" in plain[1]
    assert "secret set UNSET" in unset[1]


async def test_the_machines_own_proxy_is_used(start, site):
    api, proxy = site(), site(None)
    address = f"http://me:pass%40word@{proxy.host}"
    run = await start({"HTTPS_PROXY": address, "http_proxy": address, "NO_PROXY": "direct.desk.test"})
    far = f"far.desk.test:{api.port}"
    source = f'result = [ask(url)[0] for url in ("https://{far}", "http://{far}/x", "http://direct.desk.test:{api.port}")]'
    said, _ = await run(source, Access((f"*.desk.test:{api.port}",)))
    assert said == [200, 200, 502]
    assert [(each.method, each.path) for each in proxy.seen] == [("CONNECT", far), ("GET", f"http://{far}/x")]
    assert {each.headers["Proxy-Authorization"] for each in proxy.seen} == {"Basic bWU6cGFzc0B3b3Jk"}
    assert "Proxy-Authorization" not in api.seen[0].headers


async def test_a_large_reply_is_delivered_whole_and_recorded_in_part(start, site, monkeypatch):
    monkeypatch.setattr("agentevolver.broker.traffic.MAX_BODY_BYTES", 2**21)
    api, run = site(), await start()
    api.serve("/large", b"x" * 2**21)
    api.routes["/bomb"] = lambda _: (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2**22)))
    source = f'result = len(ask("{api.url}/large")[1]), ask("{api.url}/bomb")[0]'
    said, traffic = await run(source, Access((api.host,)))
    assert (said, reasons(traffic), traffic.complete) == ([2**21, 403], ["limit"], False)
    assert traffic.exchanges[0].reply.truncated
    assert len(traffic.exchanges[0].reply.body) == 256 * 1024


@pytest.mark.parametrize(
    ("granted", "target", "covered"),
    [
        ("Example.com.", "example.com:443", True),
        ("example.com", "example.com:22", False),
        ("example.com", "api.example.com:443", False),
        ("*.example.com", "a.b.example.com:80", True),
        ("*.example.com", "example.com:443", False),
        ("*.example.com", "badexample.com:443", False),
        ("[0::1]:8080", "[::1]:8080", True),
        ("bücher.example", "xn--bcher-kva.example:443", True),
    ],
)
def test_which_hosts_a_name_covers(granted, target, covered):
    assert Host.parse(granted).covers(Host.parse(target)) is covered


@pytest.mark.parametrize(
    "text",
    [
        "",
        "*",
        "*.com",
        "*.0.0.1",
        "127.1",
        "0x7f000001",
        "https://a.com",
        "a.com/x",
        "a.com:0",
        "a b",
        "a..b",
    ],
)
def test_what_is_not_a_host_is_refused(text):
    with pytest.raises(InvalidRequest, match="is not a host"):
        Host.parse(text)
