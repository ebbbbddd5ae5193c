"""Each guide, typed word for word into a shell with a new home. Only the model is scripted."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from agentevolver.model import Call, ScriptedServer, Turn
from tests.learning.support import RIGHT, chore_calls, proposal
from tests.support.docs import code_blocks

from .shell import Shell

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
SLUGIFY = '''
import re

def slugify(title: str) -> str:
    """Turn a title into a URL slug."""
    return "-".join(re.findall("[a-z0-9]+", title.lower()))
'''


@pytest.fixture
async def model():
    async with ScriptedServer() as model:
        yield model


@pytest.fixture
def terminal(tmp_path):
    """Opens a terminal of one new account, which has AgentEvolver on its `PATH` and a name in git."""
    account = tmp_path / "account"
    account.mkdir()
    (account / ".gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.com\n")
    own = {
        "HOME": str(account),
        "XDG_CONFIG_HOME": str(account / ".config"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_PAGER": "cat",
        "AGENTEVOLVER_GATEWAY__PORT": "0",
        "AGENTEVOLVER_GATEWAY__IDLE_EXIT_S": "10",
    }
    return lambda **variables: Shell(account / ".agentevolver", account, **own, **variables)


def steps(*calls):
    return [*(Turn(calls=[call]) for call in calls), "Done."]


async def test_a_monthly_chore_ends_on_a_schedule(terminal, model):
    data, ask, accept, review, promote, schedule, end = code_blocks("docs/guide-1-chore.md", "sh")
    evidence, totals = code_blocks("docs/guide-1-chore.md", "text")
    chores = [turn for month in ("january", "february", "march") for turn in steps(*chore_calls(month))]
    turns = iter([*chores, proposal(RIGHT), "I have proposed region_totals."])
    # The examiner and the extraction of memories are given no tools, and have nothing to add.
    model.play(lambda prompt: next(turns) if prompt.tools else "[]")

    async with terminal(**model.environment) as shell:
        await shell.follow(data + ask)
        assert "I have proposed region_totals." in await shell.follow(accept)
        assert evidence.strip() in await shell.follow(review)
        await shell.follow(promote)
        asked = len(model.prompts)
        try:
            assert totals in await shell.follow(schedule)
        finally:  # A gateway stays for as long as it has a schedule.
            savings = await shell.follow(end)
        assert "tool/region_totals" in savings and len(model.prompts) == asked


async def test_work_on_a_repository_is_undone(terminal, model, tmp_path):
    make, fix, diff, delete, undo, further, redo, edit = code_blocks("docs/guide-2-repository.md", "sh")
    changes, notes = code_blocks("docs/guide-2-repository.md", "text")
    check = "python3 -c 'import cart; assert cart.total([1, 2]) == 3' && git commit -am 'Count every price'"
    fixing = steps(
        Call("edit_file", {"path": "cart.py", "old": "prices[1:]", "new": "prices"}),
        Call("shell", {"command": check}),
    )
    turns = iter([*fixing, *steps(Call("shell", {"command": "git clean -fdx"}))])
    model.play(lambda prompt: next(turns) if prompt.tools else "[]")
    shop = tmp_path / "account" / "shop"

    async with terminal(**model.environment) as shell:
        await shell.follow(make + fix)
        shown = await shell.follow(diff)
        assert all(line in shown for line in changes.splitlines()), shown
        await shell.follow(delete)
        assert not (shop / "notes.txt").exists()
        assert notes in await shell.follow(undo)
        assert not re.search(r"\w{7} .*Count every price", await shell.follow(further))
        assert "prices[1:]" in (shop / "cart.py").read_text()
        assert re.search(r"\w{7} .*Count every price", await shell.follow(redo))
        await shell.follow(edit, status=1)
        assert (shop / "cart.py").read_text().endswith("sum(prices)\n# Prices are in cents.\n")


async def test_a_coding_agent_adds_to_its_library(terminal, tmp_path):
    import mcp

    first, locate, review, promote, call, rollback = code_blocks("docs/guide-3-coding-agent.md", "sh")
    caution, slug = code_blocks("docs/guide-3-coding-agent.md", "text")
    (settings,) = map(json.loads, code_blocks("docs/guide-3-coding-agent.md", "json"))
    cases = [
        {"arguments": {"title": each}, "expect": each.lower().replace(" ", "-")}
        for each in ("A", "A b", "C 1")
    ]

    async with terminal() as shell:
        await shell.follow(first)
        assert "/bin/agentevolver" in await shell.follow(locate)
        place = {"env": shell.environment, "cwd": tmp_path / "account" / "project"}
        async with mcp.Client(
            mcp.StdioServerParameters(**settings["mcpServers"]["agentevolver"], **place)
        ) as host:
            size = await host.call_tool("text_size", {"path": "text_size/tool.py"})
            assert json.loads(size.content[0].text)["lines"] == 15
            await host.call_tool("propose_tool", {"name": "slugify", "source": SLUGIFY, "cases": cases})
            assert (await host.call_tool("slugify", {"title": "At once"})).content[0].text == "at-once"

            assert caution.strip() in await shell.follow(review)
            assert caution.strip() not in await shell.follow(promote)
            assert slug.strip() in await shell.follow(call)
            await shell.follow(rollback)
            offered = {tool.name for tool in (await host.list_tools(cache_mode="refresh")).tools}
            assert "text_size" in offered and "slugify" not in offered


async def test_a_team_shares_a_server(terminal, model, tmp_path):
    set_up, serve, admit, work, publish, look, revoke, install = code_blocks("docs/guide-4-team.md", "sh")
    onboard, rest = set_up.split("\n", 1)
    model.play(lambda prompt: "Hello from the model." if prompt.tools else "[]")
    address = {"ANTHROPIC_BASE_URL": model.environment["ANTHROPIC_BASE_URL"]}

    async with terminal(**address) as first, terminal(**address) as second:
        await first.onboard(onboard, "the-teams-key")
        await first.follow(rest)
        await first.enter(serve.strip())
        try:
            port = (await first.waits_for(r"http://127.0.0.1:(\d+)/\?token="))[1]
            work = work.replace("9876", port)  # Tests take a free port.
            assert "Hello from the model." in await second.follow(admit + work)
            await second.follow(publish)
            assert re.search(r"analyst +user", await second.follow(look))
            assert (tmp_path / "account" / "agentevolver-backup" / "config.toml").exists()
            await second.follow(revoke)
            assert "token" in (await second.follow(work, status=1)).split('hello."')[1]
        finally:
            await first.interrupt()
        assert "systemctl --user" in await second.follow(install)


async def test_the_dashboard_lists_the_guides_first(served):
    paths = [page["path"] for page in (await served.client.call("docs.list"))["documents"]]

    assert [path[:7] for path in paths[:5]] == ["guide-1", "guide-2", "guide-3", "guide-4", "agents."]
    assert len(paths) == len(set(paths))
