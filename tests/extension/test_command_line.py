"""`agentevolver ext`, run as a person or a script runs it."""

import asyncio
import json
import os
import re
import shlex
import subprocess

import pytest
from typer.main import get_command

from agentevolver.cli.server import build, run
from agentevolver.client import Address
from agentevolver.model import Turn
from tests.dashboard import durations
from tests.support.docs import ROOT, code_blocks

from .support import DOUBLES, double, doubles, save

pytestmark = pytest.mark.slow


@pytest.fixture
def here(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def ext(served, here, monkeypatch, capsys):
    """Run `agentevolver ext` in a thread, check its status, and return its JSON or all that it printed."""
    home = served.runtime.config.home
    monkeypatch.chdir(here)
    monkeypatch.delenv("AGENTEVOLVER_URL", raising=False)

    def exit_status(arguments):
        with pytest.raises(SystemExit) as ended:
            run(["--home", str(home), "ext", *arguments])
        return ended.value.code

    async def ext(*arguments, status=0):
        result = await asyncio.to_thread(exit_status, arguments)
        output, errors = capsys.readouterr()
        assert result == status, output + errors
        return json.loads(output) if "--json" in arguments else output + errors

    with Address(url=served.url, token=served.token, pid=os.getpid()).published(home):
        yield ext


async def test_a_tool_is_checked_promoted_called_revised_and_rolled_back_with_no_model(served, ext, here):
    (here / "secret.json").write_text(json.dumps(doubles(-4)))
    assert "has no version yet" in await ext("cases", "add", "double", "secret.json")
    save(here / "double", double("return abs(x) * 2"))
    assert "ext show double 1" in await ext("propose", "double", status=1)
    assert re.search(r"expected +-8\s+actual +8", await ext("show", "double"))
    assert (await ext("promote", "double", "--json", status=1))["error"]["code"] == "not_verified"

    save(here / "double", double())
    assert "It is live." in await ext("propose", "double", "--promote")
    assert await ext("call", "double", '{"x": 21}') == "42\n"
    save(here / "double", double("return x + x"))
    assert "ext promote double 3" in await ext("propose", "double/tool.py")
    patch = (await ext("diff", "double")).encode()
    subprocess.run(["git", "apply", "--reverse"], input=patch, cwd=here / "double", check=True)
    assert (here / "double/tool.py").read_text() == double()
    assert (await ext("promote", "double", "--json"))["live_version"] == 3
    assert "Version 2 of the tool double is live." in await ext("rollback", "double", "--reason", "Slower.")

    assert re.search(
        r"rolled_back +3 +operator +Version 2 is live again\. Slower\.", await ext("history", "tool/double")
    )
    assert re.search(r"double +tool +2 +3 +1 ", await ext("list"))
    assert re.search(r"^2 +1 +0 +0 ", await ext("usage", "double"), re.M)
    assert served.model.prompts == []


async def test_a_crash_is_saved_as_a_case_and_a_rolled_back_version_is_not_brought_back_unasked(
    ext, tool, here
):
    save(here / "double", double("return x * 2 + 0 // x"))
    assert "Checked only by its author" in await ext("propose", "double")
    assert "Checked only by its author" in await ext("inbox")
    await ext("promote", "double")
    await tool.call(x=0)

    assert "live version is flagged" in await ext("cases", "save", "double", "--expect", "0")
    cases = (await ext("cases", "list", "double", "--json"))["cases"]
    (held,) = [each["case_id"] for each in cases if each["role"] == "held_out"]
    await ext("cases", "retire", "double", held)
    await ext("withdraw", "double", "--reason", "Fragile.")

    assert re.search(r"rolled back +by operator\. Fragile\.", await ext("show", "double"))
    assert "by operator: Fragile." in await ext("promote", "double", status=1)
    await ext("promote", "double", "--bring-back", "--accept-changes")
    assert "live version is flagged" in await ext("cases", "restore", "double", held)
    assert re.search(r"case_retired.*rolled_back.*case_restored", await ext("history", "double"), re.S)


async def test_promote_does_not_guess_between_two_versions_that_wait(ext, tool):
    seen = await tool.propose(double(), as_agent=True)
    await tool.propose(double("return x + x"))

    assert "you mean: 1 or 2." in await ext("promote", "double", status=1)
    await ext("reject", "double", "2", "--reason", "No.")
    assert re.search(r"double +1 +promotion +operator/agent", await ext("inbox"))
    await ext("promote", "double", seen["digest"][:8])
    assert await tool.live() == seen["digest"]


async def test_a_skill_that_never_did_a_task_is_not_promoted_unseen(served, ext, here):
    await served.client.call("config.set", key="trials.runs", value=1)
    served.model.play(lambda prompt: "Hello" if "guest 0" in prompt.text else "No idea.")
    tasks = [{"task": f"Greet guest {number}.", "expect": "Hello"} for number in range(3)]
    save(here / "greet", "---\nname: greet\ndescription: Greet.\n---\nSay hello.\n", tasks, "SKILL.md")

    assert "not promoted" in await ext("propose", "greet", "--promote", status=1)
    assert (await ext("import", "greet", "--promote", "--json", status=1))["reports"][0]["live"] is None
    assert "is live" in await ext("promote", "greet")


async def test_an_operators_other_acts_reach_the_gateway(served, ext, tool):
    await tool.ship(double())
    await tool.propose(double(header="# /// script\n# [tool.agentevolver]\n# network = true\n# ///"))
    inherited = (await ext("cases", "list", "double", "--json"))["cases"]

    await ext("cases", "retire", "double", inherited[0]["case_id"][:8])
    granted = await ext("grant", "double", "--json")
    await ext("lock", "double")
    assert await ext("policy", "auto") == "auto\n"
    await ext("withdraw", "double")

    assert (granted["verdict"], granted["checks"][2]["total"]) == ("passed", len(DOUBLES) - 1)
    now = await tool.ask("get")
    assert (now["locked"], now["live"]) == (True, None)
    for command in ("unlock", "unflag", "reset-tries"):
        assert await ext(command, "double", "--json") == {}
    assert not (await tool.ask("get"))["locked"]
    assert (await ext("verify", "double", "v1", "--json"))["verification_id"] > granted["verification_id"]
    assert await ext("source", "double", "1") == double()
    assert await ext("call", "double", '{"x": 4}', "--version", "1") == "8\n"
    assert "holds no folder" in await ext("scan")


@pytest.mark.parametrize("served", ["anthropic:examiner"], indirect=True)
async def test_a_dispute_is_read_and_settled_and_the_version_then_goes_live(served, ext, here):
    served.model.play(
        [json.dumps([{"arguments": {"x": 6}, "expect": 13}]), *[double("return x * 2 + (x == 6)")] * 3]
    )
    save(here / "double", double())

    assert "ext cases settle double" in await ext("propose", "double", "--examine", status=1)
    shown = await ext("show", "double", "1")
    (case_id,) = set(re.findall(r"case +([0-9a-f]{8})", shown))
    assert re.search(r"actual +12\s+the examiner +13\s+second author 1 +13", shown)
    assert await ext("cases", "settle", "double", case_id, "dismiss", "--version", "1") == "Dismissed.\n"

    assert "examiner's unsettled" in await ext("cases", "settle", "double", case_id, "uphold", status=1)
    assert "is live" in await ext("promote", "double")


async def test_a_call_on_a_folder_is_recorded_and_a_failed_one_can_be_repaired(served, ext, here, tool):
    source = 'def double(path: str):\n    """Double a file."""\n    return 2 // int(open(path).read())\n'
    cases = [{"arguments": {"path": "n"}, "files": {"n": str(n)}, "expect": 2 // n} for n in (1, 2, 3)]
    await tool.ship(source, cases)
    (here / "zero").write_text("0")
    served.model.play([Turn(text="I see why.")])

    assert "add: -w ." in await ext("call", "double", '{"path": "zero"}', status=1)
    assert "ZeroDivisionError" in await ext("call", "double", '{"path": "zero"}', "-w", ".", status=1)
    crashed = re.search(r"^(\w{8}) .* crashed", await ext("calls", "double"), re.M)[1]
    task = await ext("repair", "double", crashed, "--json")

    workspace = (await served.client.call("session.get", session_id=task["session_id"]))["workspace"]
    assert {"zero", "double.v1"} <= set(os.listdir(workspace))
    (call,) = [each for each in (await tool.ask("calls"))["calls"] if each["outcome"] == "crashed"]
    assert "Started." in await ext("repair", "double", call["call_id"], "--session", call["session_id"])


async def test_an_export_is_never_written_over_unasked_and_an_import_reports_each_folder(ext, here, tool):
    cases = [*DOUBLES, DOUBLES[0] | {"files": {"large.txt": "é\1" * 200_000}}]
    digest = await tool.ship(double(), cases)
    await ext("export", "double", "--in", "library")
    (here / "library/broken").mkdir()

    assert "left as it is" in await ext("export", "double", "--in", "library", status=1)
    (here / "library/double/held_out.json").write_text("[]")
    assert "held_out.json is no part" in await ext("export", "double", "--in", "library", "--replace")
    imported = await ext("import", "library", "--json", status=1)

    assert [report["digest"] for report in imported["reports"]] == [digest]
    *small, large = json.loads((here / "library/double/cases.json").read_bytes())
    copy = here / "library/double" / large["files"]["large.txt"]["from"]
    assert [*small, large | {"files": {"large.txt": copy.read_bytes().decode()}}] == cases
    assert "is no component" in imported["problems"][0]["reason"]


async def test_the_manuals_commands_and_cases_work_as_shown(ext, here):
    (commands,), (steps, tasks) = (code_blocks("docs/components.md", each) for each in ("sh", "jsonl"))
    new, *rest = (shlex.split(line)[1:] for line in commands.splitlines())
    with pytest.raises(SystemExit):
        run(new)

    printed = [await ext(*command[1:]) for command in rest]

    assert json.loads(printed[2])["lines"] == 15 and "is withdrawn" in printed[-1]
    for name, cases in (("environment/stack", steps), ("skill/naming", tasks)):
        lines = cases.splitlines()
        (here / "cases.json").write_text(f"[{','.join(lines)}]")
        assert await ext("cases", "add", name, "cases.json", "--json") == {"added": len(lines)}


def test_every_ext_command_that_the_manual_or_the_product_names_exists():
    commands = get_command(build("ext")).commands["ext"].commands
    pages = [*ROOT.glob("*.md"), *ROOT.glob("*/*.md"), *(ROOT / "agentevolver").rglob("*.py")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)

    named = set(re.findall(r"(?:agentevolver |`)ext ([a-z-]+)", text))
    assert {"promote", "rollback"} <= named <= commands.keys()


async def test_changes_are_requested_and_the_decision_is_listed_as_closed(served, ext):
    first = await durations.propose(served.client, durations.FIRST, live=True)
    served.model.play([Turn("", [durations.proposing(durations.SECOND, durations.SECOND_OWN, "")]), "Done."])
    assert "Say what should change" in await ext("revise", "parse_duration", status=1)
    assert "no line 99" in await ext("revise", "parse_duration", "--comment", "tool.py:99: Why?", status=1)

    async with served.client.subscribe(None) as events:
        task = await ext("revise", "parse_duration", "--comment", "tool.py:3: Add days.", "--json")
        async for event in events:
            if event.type == "extension.verified" and event.payload["version"] == 2:
                break
    submitted = (await served.client.call("session.events", session_id=task["session_id"]))["events"]
    assert any('line 3:\n> UNITS = {"h"' in each["payload"].get("content", "") for each in submitted)
    (request,) = (await served.client.call("extension.revisions", **first))["requests"]
    assert (request["revision"]["version"], request["working"]) == (2, False)

    (waiting,) = (await ext("inbox", "--json"))["entries"]
    assert waiting["reason"] == "A reviewer asks for changes to version 1 of the tool parse_duration."

    await ext("promote", "parse_duration", "--note", "As asked.")
    closed = (await ext("inbox", "--closed", "--json"))["entries"]
    assert [(each["version"], each["detail"]) for each in closed] == [(2, "As asked."), (1, "")]
    assert '+UNITS = {"d": 86400' in await ext("show", "parse_duration")
