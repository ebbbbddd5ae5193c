"""Evidence says what was checked and no more, and nothing that was decided is forgotten."""

import asyncio
import hashlib
import random
from pathlib import Path

import pytest

from agentevolver.capability import Conflict, InvalidRequest, NotVerified, TooLarge

from .support import Evolved, check, double, doubles, new_session, next_event, play, proposing, statuses

pytestmark = pytest.mark.slow

INV = 'def inv(n: int):\n    """Return one over n."""\n    return 1 / n\n'
FIXED = INV.replace("    return", '    if n == 0:\n        raise ValueError("No inverse.")\n    return')
INVERSES = [{"arguments": {"n": n}, "expect": 1 / n} for n in (1, 2, 4)]
NETWORK = double(header="# /// script\n# [tool.agentevolver]\n# network = true\n# ///")


async def inbox(served):
    return (await served.client.call("extension.inbox"))["entries"]


async def history(tool):
    return [(each["action"], each["by"]) for each in reversed((await tool.ask("history"))["items"])]


async def test_a_version_is_called_independent_only_once_someone_elses_case_has_run(served, tool):
    report = await tool.propose(double())
    (entry,) = await inbox(served)

    assert (report["evidence"], entry["cautions"]) == ("author_only", ["Checked only by its author"])
    assert {name for name, status in statuses(report).items() if status == "passed"} == {
        "contract",
        "own_cases",
    }
    await tool.ask("cases.add", cases=doubles(9))
    assert (await tool.ask("verify", digest=report["digest"]))["evidence"] == "independent"
    assert [(each["evidence"], each["cautions"]) for each in await inbox(served)] == [("independent", [])]


@pytest.mark.usefixtures("either_database")
async def test_a_flag_stays_until_the_recorded_crash_is_fixed_and_returns_with_the_crash(served):
    tool = Evolved(served.client, "inv")
    await tool.ship(INV, INVERSES)
    await tool.call(n=0)

    comment = await tool.propose(f"# Tidied.\n{INV}", INVERSES)
    assert (comment["verdict"], check(comment, "replay")["unfixed"]) == ("passed", 1)
    assert "Still crashes" in (await tool.ask("review", digest=comment["digest"]))["cautions"]
    await tool.ask("promote", digest=comment["digest"])
    assert (await tool.ask("get"))["flag"]["version"] == 2

    fix = await tool.ship(FIXED, INVERSES)
    (replayed,) = (await tool.evidence(fix, "replay"))["cases"]
    assert (replayed["status"], replayed["given"]) == ("fixed", '{"n": 0}')
    assert (await tool.ask("get"))["flag"] is None
    assert statuses(await tool.propose(f"# Simpler.\n{INV}", INVERSES))["replay"] == "failed"
    await tool.ask("rollback")
    assert (await tool.ask("get"))["flag"]["version"] == 2


async def test_a_crash_that_cannot_be_reproduced_is_not_called_fixed(served, tool):
    fragile = double("return x * 2 + 0 // (not os.path.exists('unnamed'))", header="import os")
    await tool.ship(fragile)
    session = await served.client.call("session.create")
    Path(session["workspace"], "unnamed").touch()
    await tool.call(session["session_id"], x=5)

    digest = await tool.ship(f"# Tidied.\n{fragile}")

    assert (await tool.evidence(digest, "replay"))["status"] == "skipped"
    assert "nothing shows that it is fixed" in (await tool.ask("get"))["flag"]["reason"]


async def test_calls_made_while_a_version_waits_are_replayed_before_it_goes_live(served, tool):
    first = await tool.ship(double())
    digest = (await tool.propose(double("return abs(x) * 2 + 0 // x")))["digest"]
    await tool.call(x=-4)
    review = await tool.ask("review", digest=digest)
    assert (
        review["unreplayed"] == 1 and "Not replayed yet" in check(review["verification"], "replay")["detail"]
    )

    with pytest.raises(NotVerified) as stopped:
        await tool.ask("promote", digest=digest)

    assert stopped.value.details["confirm"] == "accept_changes" and await tool.live() == first
    (changed,) = (await tool.evidence(digest, "replay"))["cases"]
    assert (changed["expected"], changed["actual"]) == ("-8", "8")
    assert (await inbox(served))[0]["cautions"][0] == "1 answer changed"
    await tool.call(x=0)
    with pytest.raises(NotVerified, match="failed the gate"):
        await tool.ask("promote", digest=digest, accept_changes=True)

    sound = (await tool.propose(double("return abs(x) * 2")))["digest"]
    await tool.call(x=7)
    assert (await tool.ask("promote", digest=sound))["live"] == sound
    assert (await tool.evidence(sound, "replay"))["total"] == 3


async def test_held_out_cases_may_not_contradict_each_other_and_one_that_the_live_version_fails_flags_it(
    tool,
):
    await tool.ship(double("return abs(x) * 2"))
    wrong = {"arguments": {"x": -1}, "expect": 2}
    with pytest.raises(InvalidRequest, match="Case 3 contradicts case 1"):
        await tool.ask("cases.add", cases=[wrong, *doubles(5, -1)])
    assert await tool.ask("cases.add", cases=[wrong]) == {"added": 1}
    (held,) = [each for each in (await tool.ask("cases.list"))["cases"] if each["role"] == "held_out"]
    with pytest.raises(Conflict, match=held["case_id"][:8]):
        await tool.ask("cases.add", cases=[{"arguments": {"x": -1}, "expect_failure": True}])
    await tool.ask("cases.retire", case_id=held["case_id"])
    await tool.ask("cases.restore", case_id=held["case_id"][:8])
    assert ((await tool.ask("get"))["held_out_cases"], (await tool.ask("get"))["flag"]) == (1, None)
    await tool.ask("cases.retire", case_id=held["case_id"])

    added = await tool.ask("cases.add", cases=doubles(-1))

    assert [each["actual"] for each in added["live_failures"]] == ["2"]
    flag = (await tool.ask("get"))["flag"]
    assert (flag["cause"], flag["reason"]) == ("case", "It fails 1 held-out case.")
    with pytest.raises(Conflict, match="contradicts"):
        await tool.ask("cases.restore", case_id=held["case_id"])
    await tool.ship(double())
    assert (await tool.ask("get"))["flag"] is None


async def test_long_answers_are_shown_where_they_differ(served):
    tool, source = Evolved(served.client, "pad"), "def pad(end: str):\n    return 'a' * 3000 + end{}"
    cases = [{"arguments": {"end": end}, "expect": "a" * 3000 + end} for end in "123"]
    await tool.ship(source.format(""), cases)
    await tool.call(end="tail")

    revision = await tool.propose(source.format(".upper()"), cases)
    failing = await tool.propose(source.format(" + '!'"), cases)

    (changed,) = (await tool.evidence(revision["digest"], "replay"))["cases"]
    assert (changed["expected"][-6:], changed["actual"][-6:]) == ('atail"', 'aTAIL"')
    failed = check(failing, "own_cases")["cases"][0]
    assert (failed["expected"][-3:], failed["actual"][-4:]) == ('a1"', 'a1!"')


async def test_a_crash_on_a_large_file_keeps_the_file_for_its_repair_and_its_case(served):
    tool = Evolved(served.client, "size")
    source = "def size(path: str):\n    data = open(path, 'rb').read()\n    return len(data){}"
    cases = [{"arguments": {"path": "a"}, "files": {"a": "x" * n}, "expect": n} for n in (1, 2, 3)]
    await tool.ship(source.format(" // (len(data) < 9)"), cases)
    session, pdf = await served.client.call("session.create"), random.Random(0).randbytes(3_600_000)
    session_id, workspace = session["session_id"], Path(session["workspace"])
    (workspace / "report.pdf").write_bytes(pdf)
    crash = await tool.call(session_id, path="report.pdf")
    served.model.play(["I will look."])

    repair = await served.client.call("extension.repair", session_id=session_id, call_id=crash["call_id"])
    (call,) = (await tool.ask("calls"))["calls"]
    saved = await tool.ask(
        "cases.save", recorded_call=call["recorded_call"], expectation={"expect": len(pdf)}
    )

    repairing = await served.client.call("session.get", session_id=repair["session_id"])
    assert Path(repairing["workspace"], "report.pdf").read_bytes() == pdf
    assert len(saved["live_failures"]) == 1
    with (workspace / "huge.pdf").open("wb") as huge:
        huge.truncate(50 * 2**20 + 1)
    with pytest.raises(TooLarge):
        too_large = {"files": {"a": {"from": "huge.pdf"}}, "expect": 1}
        await tool.ask("cases.add", session_id=session_id, cases=[too_large])
    await served.client.call("session.delete", session_id=session_id)
    (held,) = [each for each in (await tool.ask("cases.list"))["cases"] if each["role"] == "held_out"]
    assert held["case"]["files"]["report.pdf"]["sha256"] == hashlib.sha256(pdf).hexdigest()
    assert statuses(await tool.propose(source.format(""), cases))["held_out_cases"] == "passed"


async def test_a_result_with_a_nan_arrives_whole(served):
    tool = Evolved(served.client, "stats")
    source = "def stats(n: int):\n    return {'n': n, 'mean': float('nan'), 'range': [0, float('inf')]}"
    cases = [{"arguments": {"n": n}, "expect": {"n": n, "mean": None, "range": [0, None]}} for n in range(3)]
    await tool.ship(source, cases)

    assert (await tool.call(n=7))["data"] == {"n": 7, "mean": None, "range": [0, None]}


@pytest.mark.parametrize("in_a_task", [True, False])
async def test_a_refused_grant_sticks_until_it_is_reopened_and_the_history_keeps_both(
    served, tool, in_a_task
):
    session_id = await new_session(served.client)
    proposal = asyncio.create_task(
        play(served, session_id, proposing(NETWORK), proposing(NETWORK))
        if in_a_task
        else tool.propose(NETWORK, session_id=session_id)
    )
    async with served.client.subscribe(session_id) as events:
        asked = await next_event(events, "approval.requested")
        refusal = {
            "approval_id": asked["approval_id"],
            "decision": "reject",
            "comment": "It needs no network.",
        }
        await served.client.call("approval.respond", **refusal)
        digest = (await next_event(events, "extension.rejected"))["digest"]
    await proposal

    with pytest.raises(Conflict, match=r"operator refused its grant\. It needs no network"):
        await tool.ask("grant", digest=digest)
    with pytest.raises(NotVerified, match="rejected"):
        await tool.ask("promote", digest=digest, grant=True)
    assert await inbox(served) == []
    tweaked = await tool.propose(f"{NETWORK}# Once more.\n")
    assert (await tool.ask("review", digest=tweaked["digest"]))["refusal"]["version"] == 1

    await tool.ask("verify", digest=digest)
    await tool.ask("promote", digest=digest, grant=True)

    decisions = [action for action, by in await history(tool) if by and action != "proposed"]
    assert decisions == ["grant_refused", "reopened", "granted", "promoted"]


async def test_a_withdrawn_version_says_who_and_why_before_it_returns(served, tool):
    first = await tool.ship(double())
    await tool.ship(double("return x + x"))
    await tool.ask("withdraw", reason="Too slow.")

    assert (await tool.ask("review", digest=first))["rollback"]["reason"] == "Too slow."
    with pytest.raises(Conflict, match="rolled back by operator: Too slow"):
        await tool.ask("promote", digest=first, bring_back=False)
    await tool.ask("promote", digest=first, bring_back=True)

    assert (await tool.ask("review", digest=first))["rollback"] is None
    assert [action for action, _ in await history(tool)][-3:] == ["promoted", "rolled_back", "promoted"]
    await tool.propose(double("return x << 1"), reason="Private thoughts.")
    seen = await Evolved(await served.connect_as("ada")).ask("history")
    assert {each["version"] for each in seen["items"]} == {1, 2}
