import json

import pytest

from tests.support.gateway import serving

from .support import DOUBLES, Evolved, double, doubles

pytestmark = pytest.mark.slow


async def held_back(tool, source, cases=DOUBLES, **params):
    """Propose as an agent, and return why the policy did not promote it, if it did not."""
    report = await tool.propose(source, cases, as_agent=True, **params)
    assert report["verdict"] == "passed"
    assert (report["live"] == report["digest"]) == (not report["notes"])
    return " ".join(report["notes"])


async def test_the_auto_policy_promotes_only_on_independent_evidence(served, tool):
    await served.client.call("config.set", key="evolution.policy", value="auto")
    await served.client.call("config.set", key="evolution.tries_per_day", value=99)
    second = double("return x + x")

    assert "too few held-out" in await held_back(tool, double())
    await tool.ask("cases.add", cases=doubles(7, 8, 9))
    assert not await held_back(tool, double())
    assert (await tool.ask("get"))["history"][0]["automatic"]

    await tool.ask("lock")
    assert "locked" in await held_back(tool, second)
    await tool.ask("lock", locked=False)
    assert not await held_back(tool, second)
    await tool.ask("rollback")
    assert "rolled back before" in await held_back(tool, second)

    writer = double('open("a", "w").close()\nreturn x * 2')
    assert "change files" in await held_back(
        tool, writer, [*DOUBLES, DOUBLES[0] | {"expect_files": {"a": ""}}], mutates=True
    )
    asked = await tool.propose(double(), as_agent=True, grants={"network": True})
    assert "new grant" in (await tool.ask("grant", digest=asked["digest"]))["notes"][0]
    await tool.call(x=-5)
    assert "differ" in await held_back(tool, double("return abs(x) * 2"))
    await tool.ship(double("return x << 1"))
    assert "operator's own" in await held_back(tool, double("return 2 * x"))


async def test_the_examiners_cases_count_only_if_the_operator_says_so(tmp_path):
    async with serving(tmp_path / "home", evolution={"policy": "auto", "trust_examiner": False}) as served:
        served.model.play([json.dumps(doubles(7, 8, 9))])
        assert "too few held-out" in await held_back(Evolved(served.client), double())
    async with serving(tmp_path / "home", evolution={"policy": "auto", "trust_examiner": True}) as served:
        assert "only beside second authors" in await held_back(Evolved(served.client), double())
        served.model.play([double("return x + x")] * 3)
        assert not await held_back(Evolved(served.client), double())
