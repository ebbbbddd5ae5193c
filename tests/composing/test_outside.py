"""Composition where it meets APIs, MCP, the terminal and other users."""

import pytest

from tests.broker.conftest import authority, looked_up, site  # noqa: F401
from tests.connector.support import connect, plain
from tests.extension.support import DOUBLES, Evolved, check, double
from tests.support.gateway import run_cli
from tests.support.refunds import refund, refunds
from tests.terminal.test_mcp_server import hosting

from .support import QUADRUPLE, QUADRUPLES, TOTAL, TOTALS, block, cell, ship

pytestmark = pytest.mark.slow

CLOSE = f'''{block("refund", "desk__echo")}
def close(order: int) -> str:
    """Refund an order, and tell the desk."""
    return str(tools.call("desk__echo", word=tools.call("refund", order=order)))
'''
ANSWERS = [
    {"name": "refund", "data": "r1"},
    {"name": "desk__echo", "arguments": {"word": "r1"}, "data": "ok"},
]
CLOSINGS = [{"arguments": {"order": order}, "tools": ANSWERS, "expect": "ok"} for order in (1, 2, 3)]


async def test_an_api_and_an_mcp_server_hear_only_of_real_calls(served, site):  # noqa: F811
    desk, api = site(), Evolved(served.client, "refund")
    desk.routes["/refunds"] = lambda seen: (201, {}, b'{"id": "real7"}')
    await served.client.call("secret.set", name="DESK_TOKEN", value="refund-desk-token-7c41e0")
    await api.ask(
        "promote", digest=(await api.propose(refund(desk), refunds(desk, 1, 2, 3)))["digest"], grant=True
    )
    await connect(served, desk=plain())

    close = await ship(served, "close", CLOSE, CLOSINGS)
    source = refund(desk).replace("order: int", "order: int, why: str")
    cases = [each | {"arguments": each["arguments"] | {"why": "Late."}} for each in refunds(desk, 1, 2, 3)]
    for inherited in (await api.ask("cases.list"))["cases"]:
        await api.ask("cases.retire", case_id=inherited["case_id"])
    stricter = check(await api.propose(source, cases), "dependents")

    assert stricter["failures"] == 3 and "refund needs the argument why" in stricter["cases"][0]["detail"]
    reach = (await close.ask("get"))["reach"]
    assert reach["grants"]["writes"] and reach["uses"][0]["allows"][0].startswith("Can send changes to")
    assert not desk.seen
    assert "real7" in (await close.call(order=7))["data"] and len(desk.seen) == 1


async def test_an_author_sees_a_dependents_case_only_if_it_is_not_private_to_another(served):
    await ship(served, "total", TOTAL, TOTALS)
    source = f'{block("total")}\ndef pay(path: str) -> int:\n    return tools.call("total", path=path)\n'
    cases = [{"arguments": {"path": "a"}, "files": {"a": f"{n}"}, "expect": n} for n in (7771, 7772, 7773)]
    await ship(served, "pay", source, cases)
    token = await served.client.call("token.create", name="bob", role="user")
    theirs = Evolved(await served.connect(token["token"]), "total")

    report = await theirs.propose(TOTAL.replace("int(line)", "int(line) % 100"), TOTALS)

    found = check(report, "dependents")
    assert found["detail"] == "3 of 3 cases failed. It breaks pay."
    assert [each["given"] for each in found["cases"]] == ["(private)"] * 3
    assert not any(each["expected"] or each["actual"] for each in found["cases"])
    assert (await theirs.ask("get"))["tries_left"] == 4


async def test_the_terminal_and_an_mcp_host_get_a_summary(served, folder):
    await ship(served, "double", double(), DOUBLES)
    await ship(served, "quadruple", QUADRUPLE, QUADRUPLES)
    home, calls = served.runtime.config.home, [{"x": 1}, {"x": "two"}, {"x": 3}]
    served.model.play([cell(f"tools.call('quadruple', x=1)\nlen(tools.map('double', {calls}))"), "Done."])

    _, *ran = await run_cli(home, "--url", served.url, "run", "Go.", "-w", folder)
    async with hosting(home, folder, AGENTEVOLVER_URL=served.url) as (host, _):
        mapped = await host.call_tool("map_tool", {"name": "quadruple", "calls": calls})
    _, *shown = await run_cli(home, "--url", served.url, "ext", "show", "quadruple")
    _, _, warned = await run_cli(home, "--url", served.url, "ext", "withdraw", "double")

    assert "double: 2 of 3 calls succeeded." in "".join(ran)
    assert [each.get("data") for each in mapped.structured_content["results"]] == [4, None, 12]
    assert "double v1" in shown[0] and "This affects the tool quadruple." in warned
