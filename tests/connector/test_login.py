"""Signing in with OAuth."""

import asyncio
import re
import sys

import httpx2
import pytest

from agentevolver.capability import Forbidden, InvalidRequest
from agentevolver.operations.checks.services import check_mcp
from tests.support.gateway import clean_environment, serving

from .hosted import Protected, consent, hosting, shop
from .support import call, connect, plain

pytestmark = pytest.mark.slow
ORIGIN = "http://127.0.0.1:8123"


@pytest.fixture
async def service():
    server = shop()

    @server.tool()
    def whoami() -> str:
        return f"You hold {protected.bearers[-1]} and {list(protected.refresh)[-1]}"

    protected = Protected(server.streamable_http_app())
    async with hosting(protected) as origin:
        protected.origin, protected.orders = origin, server.orders
        protected.entry = {"url": f"{origin}/mcp", "autoApprove": ["*"]}
        yield protected


async def begin(served):
    return await consent((await served.client.call("mcp.login", name="shop", origin=ORIGIN))["url"])


async def sign_in(served):
    return await served.client.call("mcp.login.finish", callback_url=await begin(served))


async def test_tokens_are_private_masked_refreshed_and_outlast_a_restart(service, tmp_path):
    async with serving(tmp_path) as served:
        before = (await connect(served, shop=service.entry))["shop"]
        [finding] = [each async for each in check_mcp(served.runtime.config)]
        after = await sign_in(served)
    async with serving(tmp_path) as served:
        shown = [(await call(served, "shop__whoami"))["message"]]
        service.access.clear()
        shown += [(await call(served, "shop__whoami"))["message"]]

    assert (before["state"], before["login"]) == ("failed", "needed")
    assert "agentevolver connector login shop" in before["error"]
    assert "agentevolver connector login shop" in finding.fix
    assert (after["state"], after["login"], after["error"]) == ("connected", "done", None)
    assert shown == ["You hold [redacted] and [redacted]"] * 2
    assert service.grants == ["authorization_code", "refresh_token"]
    assert {each.stat().st_mode & 0o077 for each in (tmp_path / "mcp-logins").iterdir()} == {0}


async def test_a_changed_address_is_sent_no_token(served, service):
    await connect(served, shop=service.entry)
    await sign_in(served)

    async with hosting(other := Protected(shop().streamable_http_app())) as origin:
        moved = (await connect(served, shop={"url": f"{origin}/mcp"}))["shop"]

    assert moved["login"] == "needed"
    assert set(other.bearers) == {""}


async def test_a_sign_in_is_finished_only_with_its_state_and_by_who_began_it(served, service):
    await connect(served, shop=service.entry)
    back = await begin(served)
    colleague = await served.connect_as("colleague", role="operator")

    with pytest.raises(InvalidRequest, match="unknown or expired"):
        await served.client.call("mcp.login.finish", callback_url=back + "x")
    with pytest.raises(InvalidRequest, match="different"):
        await colleague.call("mcp.login.finish", callback_url=back)
    with pytest.raises(Forbidden):
        await (await served.connect_as("analyst")).call("mcp.login", name="shop", origin=ORIGIN)
    assert not service.grants
    for _ in range(2):
        assert (await served.client.call("mcp.login.finish", callback_url=back))["state"] == "connected"


async def test_a_call_that_needs_a_new_sign_in_says_so_and_runs_after_it(served, service):
    await connect(served, shop=service.entry)
    await sign_in(served)

    service.scope = "write"
    narrow = await call(served, "shop__order", item="tea")
    await sign_in(served)
    await call(served, "shop__order", item="jam")
    service.access.clear()
    service.refresh.clear()
    revoked = await call(served, "shop__order", item="tea")

    assert all("connector login shop" in each["message"] for each in (narrow, revoked))
    assert (await served.client.call("mcp.list"))["servers"][0]["login"] == "needed"
    assert service.orders == ["jam"]


async def test_signing_out_revokes_and_declining_says_why(served, service):
    await connect(served, shop=service.entry, local=plain())
    await sign_in(served)

    assert (await served.client.call("mcp.logout", name="shop"))["login"] == "needed"
    assert not service.refresh
    service.declines = True
    with pytest.raises(InvalidRequest, match="access_denied"):
        await sign_in(served)
    with pytest.raises(InvalidRequest, match="local program"):
        await served.client.call("mcp.login", name="local", origin=ORIGIN)


async def test_a_client_that_was_registered_by_hand_is_used(served, service):
    service.registers = False
    await connect(served, shop=service.entry)
    with pytest.raises(InvalidRequest, match="clientId") as refusal:
        await sign_in(served)
    service.clients["ours"] = re.findall(r"URI (\S+),", refusal.value.message)

    await connect(served, shop=service.entry | {"oauth": {"issuer": service.origin, "clientId": "ours"}})

    assert (await sign_in(served))["login"] == "done"


@pytest.mark.parametrize("flags", [(), ("--paste",)])
async def test_the_command_signs_in_through_a_remote_gateway(served, service, tmp_path, flags):
    await connect(served, shop=service.entry)
    command = await asyncio.create_subprocess_exec(
        *(
            sys.executable,
            "-m",
            "agentevolver.cli",
            "connector",
            "login",
            "shop",
            "--url",
            served.url,
            *flags,
        ),
        env=clean_environment(tmp_path / "elsewhere", AGENTEVOLVER_GATEWAY_TOKEN=served.token),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    back = await consent((await command.stdout.readline()).decode().strip())
    if not flags:
        async with httpx2.AsyncClient(trust_env=False) as browser:
            assert (await browser.get(back + "x")).status_code == 404
            assert "close this page" in (await browser.get(back)).text
    output, _ = await command.communicate(f"{back}\n".encode())

    assert (command.returncode, b"connected" in output) == (0, True)
    assert (await call(served, "shop__order", item="tea"))["success"]
