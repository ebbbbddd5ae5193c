import asyncio
import json
from pathlib import Path

import pytest

from agentevolver.capability import InvalidRequest, NotFound, Unavailable
from agentevolver.sandbox import Sandbox

from .support import DOUBLES, Evolved, check, double, new_session, statuses, stream_text

UNLUCKY = 1300013
FRAGILE = double(f"return x * 2 + 0 // (x - {UNLUCKY})")


@pytest.mark.usefixtures("either_database")
@pytest.mark.slow
async def test_a_crash_that_the_predecessor_survives_rolls_back_and_haunts_later_versions(served, tool):
    first = await tool.ship(double())
    second = await tool.ship(FRAGILE)

    answer = await tool.call(x=UNLUCKY)

    assert (answer["success"], answer["data"], answer["version"]) == (True, UNLUCKY * 2, 1)
    move = (await tool.ask("get"))["history"][-1]
    assert (move["live"], move["automatic"]) == (first, True) and str(UNLUCKY) not in json.dumps(move)
    (call,) = (await tool.ask("calls", recorded_call=move["recorded_call"]))["calls"]
    assert (call["arguments"], call["kept"], call["digest"]) == ({"x": UNLUCKY}, True, second)
    again = await tool.ask("verify", digest=second)
    assert statuses(again)["replay"] == "failed" and str(UNLUCKY) not in json.dumps(again)


@pytest.mark.slow
async def test_refusals_never_count_and_a_crash_after_probation_only_flags(served, tool):
    await tool.ship(double())
    body = f"""
    if x == -1:
        raise ValueError("No.")
    if x == -2:
        open("missing")
    if x == -3:
        raise ConnectionResetError()
    return x * 2 + 0 // (x - {UNLUCKY})
    """
    live = await tool.ship(double(body))

    assert [(await tool.call(x=x))["success"] for x in (-1, -2, -3, "many")] == [False] * 4
    assert (await tool.ask("get"))["flag"] is None
    for x in range(49):
        await tool.call(x=x)
    crash = await tool.call(x=UNLUCKY)

    assert not crash["success"] and "ZeroDivisionError" in crash["message"]
    detail = await tool.ask("get")
    assert (detail["live"], detail["probation_left"], detail["flag"]["digest"]) == (live, 0, live)
    (usage,) = (await tool.ask("usage", interval="hour"))["versions"]
    assert (usage["version"], usage["calls"], usage["refusals"], usage["crashes"]) == (2, 54, 4, 1)
    assert sum(point["calls"] for point in usage["series"]) == 54
    assert [each["needs"] for each in (await served.client.call("extension.inbox"))["entries"]] == [
        "attention"
    ]


@pytest.mark.slow
async def test_a_tool_with_effects_is_never_run_twice_and_goes_after_three_crashes_in_two_sessions(
    served, tool
):
    note = 'with open("log", "a") as log:\n    log.write("x")\n'
    cases = [*DOUBLES, DOUBLES[0] | {"expect_files": {"log": "x"}}]
    first = await tool.ship(double(note + "return x * 2"), cases, mutates=True)
    second = await tool.ship(double(note + "return x * 2 + 0 // x"), cases, mutates=True)
    one, other = await served.client.call("session.create"), await new_session(served.client)

    for _ in range(3):
        assert not (await tool.call(one["session_id"], x=0))["success"]
    assert await tool.live() == second
    await tool.call(other, x=0)

    assert await tool.live() == first
    assert Path(one["workspace"], "log").read_text() == "xxx"


@pytest.mark.slow
async def test_replay_lists_changed_answers_for_the_reviewer_until_their_session_is_deleted(served):
    source = "def head(path: str):\n    return open(path).read()[:{}]"
    cases = [{"arguments": {"path": "a"}, "files": {"a": text}, "expect": text} for text in "xyz"]
    tool, analyst = Evolved(served.client, "head"), await served.connect_as("analyst")
    await tool.ship(source.format(9), cases)
    session = await analyst.call("session.create")
    session_id, workspace = session["session_id"], Path(session["workspace"])
    (workspace / "pay.txt").write_text("salaries!")
    (workspace / "big.txt").write_text("b" * 10_000_001)
    for path in (str(workspace / "pay.txt"), "big.txt"):
        assert (await Evolved(analyst, "head").call(session_id, path=path))["success"]
    (workspace / "pay.txt").unlink()

    report = await tool.propose(source.format(3), cases)

    assert (report["verdict"], check(report, "replay")["changed"]) == ("passed", 1)
    assert "salaries" not in json.dumps(report) + await stream_text(served.client, None)
    changed, uncounted = (await tool.evidence(report["digest"], "replay"))["cases"]
    assert (changed["expected"], changed["actual"], uncounted["status"]) == (
        '"salaries!"',
        '"sal"',
        "skipped",
    )
    assert len((await Evolved(analyst, "head").ask("calls"))["calls"]) == 2
    assert (await Evolved(await served.connect_as("reviewer"), "head").ask("calls"))["calls"] == []
    await analyst.call("session.delete", session_id=session_id)
    assert (await tool.ask("calls"))["calls"] == []
    assert (await tool.evidence(report["digest"], "replay"))["cases"] == []


@pytest.mark.slow
async def test_a_first_version_is_only_flagged_and_its_failed_call_starts_a_repair(served, tool):
    live = await tool.ship(FRAGILE)
    good, failed = await tool.call(x=1), await tool.call(x=UNLUCKY)
    served.model.play(["I will look."])

    repair = await served.client.call("extension.repair", call_id=failed["call_id"])

    await served.model.received(1)
    request = served.model.prompts[0].messages[0].text
    assert FRAGILE in request and f'{{"x": {UNLUCKY}}}' in request and "ZeroDivisionError" in request
    workspace = Path((await served.client.call("session.get", session_id=repair["session_id"]))["workspace"])
    assert (workspace / "double.v1/tool.py").read_text() == FRAGILE
    assert (await tool.ask("get"))["flag"]["digest"] == await tool.live() == live
    await tool.ask("unflag")
    assert (await tool.ask("get"))["flag"] is None
    with pytest.raises(InvalidRequest):
        await served.client.call("extension.repair", call_id=good["call_id"])
    with pytest.raises(NotFound):
        await served.client.call("extension.repair", call_id="c_none")


@pytest.mark.slow
async def test_everyone_who_meets_the_crash_at_once_gets_the_predecessors_answer(served, tool):
    first = await tool.ship(double())
    await tool.ship(double("if x > 3:\n    raise type(f'Failed{x}', (Exception,), {})\nreturn x * 2"))

    answers = await asyncio.gather(*(tool.call(x=UNLUCKY + n) for n in range(3)))

    assert [each["data"] for each in answers] == [2 * (UNLUCKY + n) for n in range(3)]
    (*_, move) = history = (await tool.ask("get"))["history"]
    assert (len(history), move["live"]) == (3, first)
    assert move["reason"] == "It crashed twice with an exception on a call that version 1 answers."


@pytest.mark.slow
async def test_a_fault_of_the_sandbox_is_held_against_no_version(served, tool):
    await tool.ship(double())
    live = await tool.ship(double("return x + x"))
    await served.runtime.require(Sandbox).close()

    assert not (await tool.call(x=1))["success"]
    with pytest.raises(Unavailable):
        await tool.propose(double("return x << 1"))

    detail = await tool.ask("get")
    assert (detail["live"], detail["flag"], detail["calls"]) == (live, None, 0)
    assert [each["verdict"] for each in detail["versions"]] == ["passed", "passed", None]
