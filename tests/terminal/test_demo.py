"""The tour, in a terminal and for a browser."""

import asyncio
import re
import tempfile

import pytest

from agentevolver.capability import Conflict, Forbidden, NotFound
from tests.support.gateway import WAIT_S, run_cli

from .emulator import CTRL_C, ENTER, Terminal

pytestmark = pytest.mark.slow


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where temporary folders go."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return scratch


@pytest.mark.parametrize("sandbox", ["", "process"])
async def test_without_a_key_or_a_terminal_the_story_runs_through_and_leaves_nothing(
    tmp_path, scratch, sandbox
):
    story = [
        "Only the model's lines are scripted",
        "february-totals.txt",
        "march-totals.txt",
        "You have had this done 3 times. It could become a tool or a skill. agentevolver suggestion",
        "v1: disputed",
        "v2: passed",
        "Reproduces 3 earlier runs; 1 was hidden from its author.",
        '+        amount = int(row["amount"].replace(",", ""))',
        "v2 is live",
        "2090",
        "v2 was rolled back",
        "agentevolver onboard",
    ]

    (installed := tmp_path / "noisy-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: noisy\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text("[agentevolver.plugins]\nnoisy = not_for_the_tour:plugin\n")
    yours = {"AGENTEVOLVER_DATABASE_URL": "not for the tour", "PYTHONPATH": str(tmp_path)}

    status, output, errors = await run_cli(tmp_path / "home", "demo", AGENTEVOLVER_SANDBOX=sandbox, **yours)

    assert (status, errors) == (0, "")
    assert re.search(".*".join(map(re.escape, story)), output, re.S), output
    assert not (tmp_path / "home").exists() and not list(scratch.iterdir())


async def test_in_a_terminal_it_waits_for_enter_and_ctrl_c_cleans_up(tmp_path, scratch):
    async with Terminal(tmp_path / "home", "demo") as terminal:
        await terminal.shows("Enter goes on")
        assert "1/10" in terminal.text and "2/10" not in terminal.text and list(scratch.iterdir())
        terminal.type(ENTER)
        await terminal.until(lambda: re.search("done 3 times.*Enter goes on", terminal.text, re.S))
        assert terminal.cell("You have had").fg == "cyan" and terminal.text.count("Enter goes on") == 1
        terminal.type(CTRL_C)

        assert await terminal.exit_status() == 130
        assert "Traceback" not in terminal.text and not list(scratch.iterdir())


async def test_a_browsers_tour_plays_on_the_same_port_and_apart_from_the_real_home(scratch, served):
    token = (await served.client.call("demo.start"))["token"]
    visitor = await served.connect(token, reconnect_s=0)

    steps = []
    async with asyncio.timeout(WAIT_S), visitor.subscribe(None) as events:
        async for event in events:
            if event.type == "demo.stepped":
                steps.append(event.payload)
                if event.payload["step"] == event.payload["steps"]:
                    break
                await visitor.call("demo.next")

    assert steps[-1]["title"] == "Your turn", steps[-2:]
    component = await visitor.call("extension.get", kind="tool", name="region_totals")
    assert [step["step"] for step in steps] == list(range(1, 11))
    assert steps[5]["path"] == f"/review/tool/region_totals/{component['versions'][1]['digest']}"
    assert [each["verdict"] for each in component["versions"]] == ["disputed", "passed"]
    assert [each["action"] for each in component["history"]] == ["promoted", "rolled_back"]
    assert (await served.client.call("extension.list"))["components"] == []
    assert (await served.client.call("session.list"))["sessions"] == [] == served.model.prompts
    with pytest.raises(Conflict):
        await visitor.call("demo.start")

    await served.client.call("demo.start")
    with pytest.raises(Forbidden):
        await served.connect(token)
    assert len(list(scratch.glob("agentevolver-tour-*"))) == 1
    await served.gateway.close()
    assert not list(scratch.glob("agentevolver-tour-*"))


async def test_only_an_operator_starts_a_tour_and_only_a_tour_has_a_next_step(served):
    with pytest.raises(Forbidden):
        await (await served.connect_as("analyst")).call("demo.start")
    with pytest.raises(NotFound):
        await served.client.call("demo.next")
