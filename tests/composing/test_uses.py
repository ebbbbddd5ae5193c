"""Tools that are built of tools."""

import json

import pytest

from agentevolver.capability import InvalidRequest, NotVerified
from agentevolver.component import Dependent, Dependents
from tests.extension.support import DOUBLES, Evolved, check, double, play, proposing, statuses
from tests.session.support import payloads, stored
from tests.support.gateway import run_cli

from .support import NOTE, NOTES, QUADRUPLE, QUADRUPLES, TOTAL, TOTALS, block, lay_out, ship

pytestmark = pytest.mark.slow

REPORT = f'''{block("total", "note")}
def report(paths: list[str]) -> int:
    """Note the sum of some files."""
    result = sum(tools.map("total", [{{"path": path}} for path in paths]))
    tools.call("note", text=str(result))
    return result
'''
REPORTS = [
    {
        "arguments": {"paths": ["a", "a"]},
        "files": {"a": f"{n}\n"},
        "expect_files": {"notes.txt": f"{2 * n}\n"},
    }
    for n in (1, 2, 3)
]
TALLY = f'''{block("double")}
class Tally(Environment):
    name: str = "tally"
    description: str = "Adds up doubles."
    count: int = 0

    @action
    def add(self, x: int) -> int:
        """Add twice a number."""
        self.count += tools.call("double", x=x)
        return self.count

    def get_state(self):
        return self.count
'''
TALLIES = [{"steps": [{"action": "add", "arguments": {"x": x}, "expect": 2 * x}]} for x in (1, 2, 8)]


async def test_a_tool_calls_what_it_declares_and_has_their_effects(served, session_id, folder):
    await ship(served, "total", TOTAL, TOTALS)
    await ship(served, "note", NOTE, NOTES)
    report = await ship(served, "report", REPORT, REPORTS)
    lay_out(folder, 3)

    answer = await report.call(session_id, paths=["in/001.txt", "in/002.txt"])

    assert (answer["data"], (folder / "notes.txt").read_text()) == (6, "6\n")
    started = payloads(await stored(served.client, session_id), "tool.started")
    nesting = [(each["name"], each.get("parent_call_id")) for each in started]
    assert nesting == [("report", None), ("total", answer["call_id"]), ("note", answer["call_id"])]
    assert (await served.client.call("tool.get", name="report"))["mutates"]
    await served.client.call("session.mode.set", session_id=session_id, mode="plan")
    assert "plan" in (await report.call(session_id, paths=[]))["message"]

    sly = await report.propose(REPORT.replace(', "note"', ""), REPORTS)
    assert 'Add "note" to `uses' in check(sly, "own_cases")["cases"][0]["detail"]


async def test_a_revision_that_passes_its_own_cases_and_breaks_a_dependent_is_refused(served, tool):
    await tool.ship(double())
    early = await tool.propose(double("return x + x"))
    quadruple = await ship(served, "quadruple", QUADRUPLE, QUADRUPLES)
    await ship(served, "tally", TALLY, TALLIES, kind="environment")
    sixteenfold = QUADRUPLE.replace("double", "quadruple").replace("def quadruple", "def sixteenfold")
    await ship(
        served, "sixteenfold", sixteenfold, [{"arguments": {"x": x}, "expect": 16 * x} for x in (0, 1, 9)]
    )

    breaking = await tool.propose(double("return x * 2 if x < 8 else 0"))

    assert (breaking["verdict"], statuses(breaking)["own_cases"]) == ("failed", "passed")
    found = check(breaking, "dependents")
    assert found["detail"] == "3 of 9 cases failed. It breaks tally and sixteenfold."
    assert (found["cases"][1]["given"], found["cases"][1]["actual"]) == ('sixteenfold {"x": 1}', "0")
    with pytest.raises(NotVerified, match="failed the gate"):
        await tool.ask("promote", digest=breaking["digest"])
    with pytest.raises(NotVerified, match="has not met the cases of the environment 'tally'"):
        await tool.ask("promote", digest=early["digest"])

    await quadruple.ask("cases.add", cases=[{"arguments": {"x": 777}, "expect": 3108}])
    secretly = check(await tool.propose(double("return x * 2 if x < 700 else 0")), "dependents")
    assert "1 held-out case of quadruple failed" in secretly["detail"] and "777" not in str(secretly["cases"])
    assert statuses(await tool.ask("verify", digest=early["digest"]))["dependents"] == "passed"
    await tool.ask("promote", digest=early["digest"])


async def test_a_crash_counts_against_its_cause_and_a_withdrawal_names_who_is_affected(served, tool):
    async def nightly(key):
        return [Dependent(kind="job", name="nightly", owner="ann")] * (key.name == "quadruple")

    served.runtime.require(Dependents).add(nightly)
    await tool.ship(double("return {13: None}.get(x, x) * 2"))
    mapping = QUADRUPLE.replace('tools.call("double", x=x)', 'tools.map("double", [{"x": x}])[0] + 0')
    quadruple = await ship(served, "quadruple", mapping, QUADRUPLES)
    tally = await ship(served, "tally", TALLY, TALLIES, kind="environment")

    failed = await quadruple.call(x=13)
    acted = await served.client.call("tool.call", name="tally_add", arguments={"x": 13})

    assert failed["message"].startswith("quadruple failed after double crashed.")
    assert "double crashed. TypeError" in acted["message"]
    below, *above = [await each.ask("get") for each in (tool, quadruple, tally)]
    assert below["flag"] and [each["flag"] for each in above] == [None, None]
    assert [each["component"]["version"] for each in above[0]["reach"]["uses"]] == [1]
    users = [("tally", None), ("quadruple", None), ("nightly", "quadruple")]
    assert [(each["name"], each["through"]) for each in below["used_by"]] == users

    assert (await tool.ask("withdraw"))["affected"] == below["used_by"]
    assert "was withdrawn" in (await quadruple.call(x=1))["message"]
    orphan = await quadruple.ask("get")
    assert not orphan["flag"] and not orphan["reach"]["uses"][0]["exists"]


async def test_a_used_tool_that_reaches_outside_is_answered_from_the_case(served, session_id, folder):
    source = f'''{block("shell")}
def stamp(word: str) -> str:
    """Leave a mark."""
    try:
        return tools.call("shell", command=f"touch {folder}/{{word}}") and word
    except tools.ToolError:
        return word
'''
    stamp = Evolved(served.client, "stamp")
    cases = [{"arguments": {"word": word}, "expect": word} for word in "abc"]

    unanswered = check(await stamp.propose(source, cases), "own_cases")
    with pytest.raises(InvalidRequest, match="Case 1: A case answers for"):
        await stamp.propose(source, [cases[0] | {"tools": [{"name": "shell"}]}])
    await stamp.ship(source, [each | {"tools": [{"name": "shell", "data": "Done."}]} for each in cases])

    assert unanswered["failures"] == 3
    assert 'Add its answer: "tools": [{"name": "shell"' in unanswered["cases"][0]["detail"]
    assert not (folder / "a").exists()
    assert (await stamp.call(session_id, word="a"))["data"] == "a" and (folder / "a").exists()


async def test_an_agent_builds_on_its_draft_and_is_told_what_cannot_be_done(served, session_id, tool):
    importing = "import double\n" + double("return double.double(x) * 2", name="quadruple")
    circular = double('return tools.call("quadruple", x=x) // 2', header=block("quadruple"))

    unknown, first, imported, second, cycle = await play(
        served,
        session_id,
        proposing(QUADRUPLE, QUADRUPLES, "quadruple"),
        proposing(double()),
        proposing(importing, QUADRUPLES, "quadruple"),
        proposing(QUADRUPLE, QUADRUPLES, "quadruple"),
        proposing(circular),
    )

    assert "there is no such tool" in unknown["message"] and first["success"] and second["success"]
    assert 'declare `uses = ["double"]`' in imported["message"] and "dependencies" not in imported["message"]
    assert "cycle is refused: double -> quadruple -> double" in cycle["message"]
    quadruple = Evolved(served.client, "quadruple")
    assert (await quadruple.call(session_id, x=5))["data"] == 20
    assert (await quadruple.ask("verify", digest=second["data"]["digest"]))["verdict"] == "passed"
    with pytest.raises(NotVerified, match="tool 'double' that is not live"):
        await quadruple.ask("promote", digest=second["data"]["digest"])
    await tool.ask("promote", digest=first["data"]["digest"])
    await quadruple.ask("promote", digest=second["data"]["digest"])


async def test_long_work_declares_its_time_and_reports_progress(served, session_id, tool):
    body = 'import time\ntools.progress(1, 2, "halfway")\ntime.sleep(x // 100)\nreturn x * 2'
    await tool.ship(double(body, header=block()))
    patient = Evolved(served.client, "patient")
    await patient.ship(double(body, header=block(timeout_s=60), name="patient"))
    greedy = await tool.propose(double(header=block(timeout_s=3601)))
    await served.client.call("config.set", key="evolution.call_timeout_s", value=0.3)

    assert "at most 3600" in check(greedy, "contract")["detail"]
    assert "declares timeout_s" in (await tool.call(session_id, x=100))["message"]
    assert (await patient.call(session_id, x=100))["data"] == 200
    progress = payloads(await stored(served.client, session_id), "tool.progressed")[-1]
    assert (progress["done"], progress["total"], progress["message"]) == (1, 2, "halfway")
    await served.client.call("config.set", key="evolution.max_timeout_s", value=0.2)
    assert "timed out after 0.2 s" in (await patient.call(session_id, x=100))["message"]


async def test_a_library_is_taken_in_with_each_tool_after_those_that_it_uses(served, tmp_path):
    home = served.runtime.config.home

    def library(folder, caller, used):
        for name, source, cases in ((caller, QUADRUPLE, QUADRUPLES), (used, double(), DOUBLES)):
            (folder / name).mkdir(parents=True)
            (folder / name / "tool.py").write_text(
                source.replace("quadruple", caller).replace("double", used)
            )
            (folder / name / "cases.json").write_text(json.dumps(cases))
        return folder

    imported = library(tmp_path / "library", "by_four", "by_two")
    library(tmp_path / "saved", "times_four", "times_two").replace(home / "components")

    states = [each["state"] for each in (await served.client.call("extension.scan"))["folders"]]
    status, output, _ = await run_cli(home, "--url", served.url, "ext", "import", imported, "--promote")

    assert (states, status) == (["live", "live"], 0), output
