"""The shell, its jobs, the Python session and `fetch_page` on a real gateway, reaching loopback servers."""

import asyncio
import io
import json
import os
import shutil
import tarfile
import tomllib
from contextlib import AsyncExitStack

import pytest

from agentevolver.broker import NetworkSettings
from agentevolver.capability import Forbidden, InvalidRequest, NotFound
from agentevolver.model import Call, Turn
from agentevolver.sandbox import SandboxError
from agentevolver.sandbox.probe import probe
from tests.agent.session import payloads
from tests.default_tools.conftest import Session
from tests.support.docs import code_blocks
from tests.support.gateway import WAIT_S, run_cli, run_task, serving

from ..sandbox.support import EVERY_LEVEL, build_wheel, confining

pytestmark = pytest.mark.slow


@pytest.fixture
def level():
    return EVERY_LEVEL[0]


@pytest.fixture
async def start(tmp_path, level, authority):
    """Return a function that serves the same home afresh, with these settings, and opens a session."""

    async def start(**flags):
        await stack.aclose()
        try:
            served = await stack.enter_async_context(serving(tmp_path / "home", sandbox=level, **flags))
        except SandboxError as error:
            pytest.skip(error.message)
        return await another(served)

    async with AsyncExitStack() as stack:
        yield start


async def another(served):
    return Session(served, await served.client.call("session.create"))


def shell(command, **arguments):
    return Turn(calls=[Call("shell", {"command": command, **arguments})])


async def unattended(session, *turns):
    """Return the results of a task's calls, and the hosts that it asked for."""
    session.served.model.play([*turns, "Done."])
    events = await run_task(session.served.client, session.id, attended=False)
    results = [each["message"] for each in payloads(events, "tool.completed")]
    return results, [each["host"] for each in payloads(events, "approval.requested")]


async def request_in(session, nth=1):
    async with asyncio.timeout(WAIT_S), session.served.client.subscribe(session.id) as events:
        async for event in events:
            if event.type == "approval.requested" and not (nth := nth - 1):
                return event
    raise AssertionError("The subscription ended.")


async def respond(session, request, decision):
    approval_id = request.payload["approval_id"]
    await session.served.client.call("approval.respond", approval_id=approval_id, decision=decision)


@confining
async def test_a_host_is_allowed_once_for_the_session_or_always(start, site, looked_up):
    api, session = site(), await start()
    api.serve("/", b"hello")
    # The server's own authority is the only one that curl trusts, so nothing in between can decrypt.
    twice = f"curl -fsS {api.url} && curl -fsS {api.url}"

    request, result = await session.answering("reject", "shell", command=f"{twice} || {twice}")
    assert (request["host"], request["arguments"]) == (api.host, {"command": f"{twice} || {twice}"})
    assert f"[The process exited with code 22. {api.host} needs approval" in result["message"]
    assert api.seen == []
    for decision in ("allow_once", "allow_session"):
        assert (await session.answering(decision, "shell", command=twice))[1]["message"] == "hellohello"
    code = f"import urllib.request; urllib.request.urlopen({api.url!r}).read()"
    assert await session.ok("python_run", code=code) == "b'hello'\n"

    session = await another(session.served)
    request, result = await session.answering("allow_always", "python_run", code=code)
    assert (request["name"], result["message"]) == ("python_run", "b'hello'\n")
    session = await start()
    fetch = Turn(calls=[Call("fetch_page", {"url": api.url})])
    results, asked = await unattended(session, shell(twice), fetch, shell("curl -s https://far.desk.test"))
    assert (results[:2], asked, looked_up) == (["hellohello", "hello"], ["far.desk.test"], [])
    assert "far.desk.test needs approval and was not reached" in results[2]

    await session.served.client.call("network.withdraw", hosts=[api.host])
    assert (await unattended(session, shell(twice)))[1] == [api.host]


@pytest.mark.parametrize("level", ["landlock"])
async def test_hosts_are_not_offered_where_the_kernel_cannot_hold_code_to_them(start, site, monkeypatch):
    async def without_the_checker(settings):
        if settings.checks_syscalls:
            raise SandboxError("This kernel is too old.")
        return await probe(settings)

    monkeypatch.setattr("agentevolver.sandbox.server.probe", without_the_checker)
    api = site()
    session, fetch = await start(network={"allow_hosts": [api.host]}), f"curl -fsS {api.url}"

    assert (await unattended(session, shell(fetch)))[1] == api.seen == []
    assert "only in a call that sets `network`" in session.served.model.prompts[0].system
    request, result = await session.answering("allow_once", "shell", command=fetch, network=True)
    assert "whole network" in request["prompt"] and result["success"]


async def test_one_persons_hosts_are_not_anothers(start, site):
    (block,) = code_blocks("docs/network.md", "toml")
    assert "*.npmjs.org" in NetworkSettings(**tomllib.loads(block)["network"]).allow_hosts
    api, session = site(), await start(network={"allow_hosts": ["*.desk.test"]})
    operator, ana = session.served.client, await session.served.connect_as("ana")
    await operator.call("network.allow", hosts=["PyPI.org"])
    await ana.call("network.allow", hosts=[api.host])

    assert (await ana.call("network.list"))["hosts"] == [
        {"host": "*.desk.test", "scope": "server", "user": None},
        {"host": api.host, "scope": "user", "user": "ana"},
    ]
    assert (await unattended(session, shell(f"curl {api.url}")))[1] == [api.host]
    fetched = await ana.call("tool.call", name="fetch_page", arguments={"url": api.url})
    assert "private address" in fetched["message"] and api.seen == []
    with pytest.raises(Forbidden):
        await ana.call("network.withdraw", hosts=["pypi.org"], user="operator")
    with pytest.raises(NotFound):
        await operator.call("network.withdraw", hosts=["*.desk.test"])
    with pytest.raises(InvalidRequest, match="is not a host"):
        await ana.call("network.allow", hosts=["https://pypi.org"])
    await operator.call("network.withdraw", hosts=[api.host], user="ana")
    listed = await operator.call("network.list")
    assert [each["host"] for each in listed["hosts"]] == ["*.desk.test", "pypi.org"]


async def test_a_name_that_leads_to_a_private_address_asks_for_that_too(start, site):
    api = site()
    session = await start(network={"allow_hosts": [f"*.desk.test:{api.port}"]})

    request, result = await session.answering(
        "allow_once", "shell", command=f"curl -fsS https://api.desk.test:{api.port}"
    )

    assert request["host"] == api.host and "private address" in request["prompt"] and result["success"]


async def test_a_persons_time_is_not_the_commands_and_a_late_answer_still_counts(start, site):
    api, session = site(), await start()
    patient = asyncio.create_task(session.call("shell", command=f"curl -fsS {api.url}", timeout_s=2))
    request = await request_in(session)
    await asyncio.sleep(2.2)
    await respond(session, request, "allow_once")
    assert (await patient)["success"]

    # It hangs up as soon as it has asked, as a client with a short time-out does.
    hasty = f"""exec 3<>/dev/tcp/127.0.0.1/${{https_proxy##*:}}
        printf 'CONNECT {api.host} HTTP/1.1\\r\\nHost: x\\r\\n\\r\\n' >&3
        until [ -e asked ]; do sleep 0.05; done"""
    calling = asyncio.create_task(session.call("shell", command=hasty))
    request = await request_in(session, 2)
    await session.ok("write_file", path="asked", content="")
    assert not (await asyncio.wait([calling], timeout=0.5))[0]
    await respond(session, request, "allow_session")
    assert (await calling)["success"]
    await session.ok("shell", command=f"curl -fsS {api.url}")


async def test_a_job_goes_on_asking_after_its_task_and_stops_when_it_is_stopped(start, site):
    api, other, session = site(), site(), await start()
    api.serve("/", b"hello")
    client, asked = session.served.client, asyncio.Event()
    job = shell(f"curl -fsS {api.url}; curl {other.url}", background=True)
    session.served.model.play([job, Turn("Started.", pause=asked)])
    running = asyncio.create_task(run_task(client, session.id))
    assert (await request_in(session)).task_id
    asked.set()
    job_id = payloads(await running, "tool.completed")[0]["data"]["job"]

    again = await request_in(session, 2)
    assert (again.task_id, again.payload["host"]) == (None, api.host)
    assert f"waiting for a person to allow {api.host}" in await session.ok("job", id=job_id)
    await respond(session, again, "allow_once")
    await request_in(session, 3)
    said = await session.ok("job", id=job_id, action="stop")

    assert said.startswith("hello") and f"ended while waiting for a person to allow {other.host}" in said
    assert (await client.call("approval.list"))["approvals"] == other.seen == []


async def test_a_sessions_own_server_is_reached_unasked_also_while_it_starts(start, site):
    (gone := site(None)).close()
    session, fetch = await start(), f"curl -s {gone.url}/page.txt"
    as_printed = fetch.replace("127.0.0.1", "0.0.0.0")
    results, asked = await unattended(
        session,
        shell(fetch),
        shell(f"echo served > page.txt; python -m http.server {gone.port}", background=True),
        shell(f"until {fetch}; do sleep 0.1; done"),
        Turn(calls=[Call("python_run", {"code": f"import os; os.system({as_printed!r})"})]),
    )

    assert f"Nothing was listening at {gone.host}" in results[0]
    assert (results[2:], asked) == (["served\n", "served\n0\n"], [])
    assert "Nothing was listening" in await (await another(session.served)).refusal("shell", command=fetch)


def tarball(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            (member := tarfile.TarInfo(f"package/{name}")).size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@confining
async def test_pip_and_npm_install_with_only_their_hosts_allowed(start, site, tmp_path, monkeypatch):
    if not shutil.which("npm", path=os.defpath + ":/usr/local/bin"):
        pytest.skip("npm is not installed")
    index, files, registry = site(), site(), site()
    registry.host = f"localhost:{registry.port}"
    registry.url = f"https://{registry.host}"
    wheel, about = build_wheel(tmp_path), {"name": "greeting", "version": "1.0.0"}
    index.serve(
        "/simple/greeting/", f'<a href="{files.url}/{wheel.name}">{wheel.name}</a>'.encode(), "text/html"
    )
    files.serve(f"/{wheel.name}", wheel.read_bytes())
    versions = {"1.0.0": about | {"dist": {"tarball": f"{registry.url}/greeting.tgz"}}}
    listing = {"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    registry.serve("/greeting", json.dumps(listing).encode(), "application/json")
    registry.serve(
        "/greeting.tgz", tarball({"package.json": json.dumps(about), "index.js": "exports.word = 'hi'"})
    )
    for name in ("PIP_INDEX_URL", "UV_INDEX_URL", "UV_DEFAULT_INDEX"):
        monkeypatch.setenv(name, f"{index.url}/simple")
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", registry.url)
    session = await start(network={"allow_hosts": [index.host, registry.host]})

    (refused,), asked = await unattended(session, shell("UV_HTTP_RETRIES=0 pip install greeting"))
    assert f"{files.host} needs approval" in refused and (asked, files.seen) == ([files.host], [])

    await session.served.client.call("network.allow", hosts=[files.host], session_id=session.id)
    results, asked = await unattended(
        session,
        shell("pip install -q greeting && python -c 'import greeting; print(greeting.WORD)'"),
        shell(
            "python -m pip install -q --retries 0 --disable-pip-version-check -t to greeting && cat to/*.py"
        ),
        shell(
            "npm install -s --fetch-retries 0 --no-audit --prefix . greeting "
            "&& node -p 'require(\"greeting\").word'"
        ),
    )
    assert (results[0], results[2], asked) == ("hello\n", "hi\n", [])
    assert results[1].endswith('WORD = "hello"\n'), results[1]


async def test_run_names_the_host_that_it_refused_and_takes_it_as_an_option(start, site, tmp_path):
    api, served = site(), (await start()).served
    (folder := tmp_path / "folder").mkdir()
    for flags in [], ["--allow-host", api.host]:
        served.model.play([shell(f"curl -s {api.url}"), "Done."])
        status, _, errors = await run_cli(
            tmp_path / "home", "--url", served.url, "run", *flags, "Go.", cwd=folder
        )
        assert (status, bool(api.seen)) == (0, bool(flags)), errors
        assert (f"--allow-host {api.host} allows it" in errors) != bool(flags)


async def test_hosts_are_allowed_listed_and_withdrawn_in_a_terminal(start, tmp_path):
    served = (await start()).served
    said = [
        (await run_cli(tmp_path / "home", "--url", served.url, "network", *words.split()))[1]
        for words in ("allow PyPI.org a.test", "withdraw a.test", "list")
    ]
    assert said[:2] == ["Allowed a.test, pypi.org.\n", "Withdrew a.test.\n"]
    assert said[2].split()[-2:] == ["pypi.org", "operator"]
