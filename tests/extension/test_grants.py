import asyncio
import itertools
import json
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agentevolver.capability import Forbidden, NotVerified
from agentevolver.model import Call, Turn
from agentevolver.sandbox import Sandbox, remove
from tests.support.gateway import serving

from .support import Evolved, check, double, doubles, new_session, next_event, play, proposing, stream_text

TOKEN = "ticket-desk-token-5f1c9a"
TICKETS = '''
# /// script
# [tool.agentevolver]
# network = true
# secrets = ["DESK_TOKEN"]
# ///
import json, os, urllib.request

def ticket(number: int):
    """Look up a support ticket."""
    token = os.environ["DESK_TOKEN"]
    if number == 0:
        raise RuntimeError(f"Careless code: {token}")
    request = urllib.request.Request(f"URL/{number}", headers={"Authorization": token})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)
'''


@contextmanager
def http_server(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@pytest.mark.slow
async def test_a_tool_is_granted_an_api_and_its_token_in_mid_task_and_the_token_shows_nowhere(served, caplog):
    heard, serial = [], itertools.count(1)

    class Desk(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"status": next(serial), "echo": heard[-1]}).encode())

    await served.client.call("secret.set", name="DESK_TOKEN", value=TOKEN)
    analyst = await served.connect_as("analyst")
    tool, session_id = Evolved(served.client, "ticket"), await new_session(analyst)
    cases = [{"arguments": {"number": n}, "expect_schema": {"required": ["status"]}} for n in (1, 2, 3)]
    calls = [Turn(calls=[Call("ticket", {"number": number})]) for number in (7, 7, 0)]
    with http_server(Desk) as url:
        task = asyncio.create_task(
            play(served, session_id, proposing(TICKETS.replace("URL", url), cases, "ticket"), *calls)
        )
        async with analyst.subscribe(session_id) as events:
            asked = await next_event(events, "approval.requested")
        assert "DESK_TOKEN" in asked["prompt"] and "for real" in asked["prompt"] and heard == []
        with pytest.raises(Forbidden):
            await analyst.call("approval.respond", approval_id=asked["approval_id"], decision="allow_once")
        await served.client.call("approval.respond", approval_id=asked["approval_id"], decision="allow_once")
        proposed, first, second, careless = await task

    assert proposed["success"] and heard == [TOKEN] * 5
    assert (first["data"]["status"], second["data"]["status"]) == (4, 5)
    assert "Careless code" in careless["message"]
    shown = [
        await stream_text(analyst, session_id),
        [row["payload"] for row in await served.runtime.store.all("SELECT payload FROM events")],
        await tool.ask("review", digest=proposed["data"]["digest"]),
        await tool.ask("calls"),
        [prompt.body for prompt in served.model.prompts],
    ]
    assert TOKEN not in json.dumps(shown) + caplog.text
    grep = await asyncio.create_subprocess_exec("grep", "-rl", TOKEN, served.runtime.config.home, stdout=-1)
    assert (await grep.communicate())[0].decode().split() == [str(served.runtime.config.secrets.path)]


@pytest.mark.usefixtures("either_database")
async def test_a_grant_binds_to_one_digest_and_nothing_runs_before_it(served, tool):
    await tool.ask("cases.add", cases=doubles(9))
    starts = served.runtime.require(Sandbox).starts
    first = await tool.propose(double(), grants={"network": True}, as_agent=True)
    second = await tool.propose(double("return x + x"), grants={"network": True}, as_agent=True)

    assert (first["verdict"], served.runtime.require(Sandbox).starts) == ("needs_grant", starts)
    assert (await tool.ask("get"))["tries_left"] == 5
    await served.client.call("approval.respond", approval_id=first["approval_id"], decision="allow_once")
    async with served.client.subscribe(None) as events:
        verdicts = [(await next_event(events, "extension.verified"))["verdict"] for _ in range(3)]

    assert verdicts == ["needs_grant", "needs_grant", "passed"]
    with pytest.raises(NotVerified, match="grant"):
        await tool.ask("promote", digest=second["digest"])
    await tool.ask("reject", digest=second["digest"], reason="Not the network.")
    assert (await served.client.call("approval.list"))["approvals"] == []


def publish(index, version, factor):
    (index / "factor").mkdir(parents=True, exist_ok=True)
    info = f"factor-{version}.dist-info"
    with zipfile.ZipFile(index / f"factor/factor-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("factor.py", f"FACTOR = {factor}")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: factor\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.slow
async def test_packages_come_from_wheels_only_and_keep_the_versions_that_were_checked(tmp_path, monkeypatch):
    index, home = tmp_path / "index", tmp_path / "home"
    publish(index, "1.0", 2)
    (index / "unbuilt").mkdir()
    (index / "unbuilt/unbuilt-1.0.tar.gz").write_bytes(b"")
    header = '# /// script\n# dependencies = ["{}"]\n# ///\nfrom factor import FACTOR'
    with http_server(partial(SimpleHTTPRequestHandler, directory=index)) as url:
        for name, value in {"UV_DEFAULT_INDEX": url, "PIP_INDEX_URL": url, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("UV_INDEX_URL", raising=False)
        async with serving(home) as served:
            tool = Evolved(served.client)
            reports = []
            for package in ("unbuilt", "factor"):
                asked = await tool.propose(double("return x * FACTOR", header=header.format(package)))
                reports.append(await tool.ask("grant", digest=asked["digest"]))
            assert "no usable wheels" in check(reports[0], "contract")["detail"]
            assert (reports[1]["verdict"], reports[1]["packages"]) == ("passed", ["factor==1.0"])
            assert (await served.client.call("approval.list"))["approvals"] == []
            await tool.ask("promote", digest=reports[1]["digest"])

        publish(index, "2.0", 3)
        remove(home / "packages")
        async with serving(home) as served:
            tool = Evolved(served.client)
            assert (await tool.call(x=5))["data"] == 10

            revision = double("return x * FACTOR if x else 1 // x", header=header.format("factor"))
            await tool.ship(revision)
            wider = await tool.propose(double(header=header.format("factor>=1")))
            assert wider["verdict"] == "needs_grant"

            failed = await tool.call(x=0)
            served.model.play(
                [Turn(calls=[Call("python_run", {"code": "import factor; print(factor.FACTOR)"})]), "."]
            )
            repair = await served.client.call("extension.repair", call_id=failed["call_id"])
            async with served.client.subscribe(repair["session_id"]) as events:
                assert (await next_event(events, "tool.completed"))["message"].strip() == "2"


@pytest.mark.slow
async def test_where_nothing_is_confined_each_digest_needs_approval_and_users_get_no_code(tmp_path):
    async with serving(tmp_path / "home", sandbox="process", evolution={"policy": "auto"}) as served:
        tool, theirs = Evolved(served.client), Evolved(await served.connect_as("analyst"))
        await tool.ask("cases.add", cases=doubles(7, 8, 9))

        asked = await tool.propose(double())
        granted = await tool.ask("grant", digest=asked["digest"])

        assert (asked["verdict"], granted["verdict"], granted["live"]) == ("needs_grant", "passed", None)
        assert granted["sandbox"] == "process"
        await tool.ask("promote", digest=asked["digest"])
        assert (await tool.call(x=2))["data"] == 4
        assert "only operators" in (await theirs.call(x=2))["message"]
        with pytest.raises(Forbidden):
            await theirs.propose(double("return x + x"))
