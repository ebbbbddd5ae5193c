import asyncio
import subprocess

import pytest

from agentevolver.capability import Conflict, NotFound, NotVerified
from agentevolver.model import Call, Turn
from tests.support.gateway import run_task

from .support import Evolved, check, double, doubles, new_session, play, proposing, results, statuses

V1, V2, V3 = double(), double("return x + x"), double("return x << 1")
CALL = Turn(calls=[Call("double", {"x": 21})])


async def test_of_two_versions_checked_on_the_same_base_only_the_first_is_promoted(served, tool):
    first, second = [(await tool.propose(source))["digest"] for source in (V1, V2)]

    assert (await tool.ask("promote", digest=first))["live"] == first
    with pytest.raises(Conflict, match="no longer live"):
        await tool.ask("promote", digest=second)

    review = await tool.ask("review", digest=second)
    assert review["stale"] and "-    return x * 2\n+    return x + x\n" in review["diff"]
    (waiting,) = (await served.client.call("extension.inbox"))["entries"]
    assert (waiting["digest"], waiting["needs"], waiting["stale"]) == (second, "promotion", True)
    await tool.ask("promote", digest=first)
    assert len((await tool.ask("get"))["history"]) == 1
    with pytest.raises(Conflict, match="was edited"):
        await tool.propose(V3, base=second)


@pytest.mark.slow
async def test_a_case_added_since_the_check_blocks_promotion_until_it_is_met(tool):
    digest = (await tool.propose(V1))["digest"]
    assert await tool.ask("cases.add", cases=doubles(9, 9)) == {"added": 1}

    with pytest.raises(NotVerified, match="1 newer case"):
        await tool.ask("promote", digest=digest)

    assert statuses(await tool.ask("verify", digest=digest))["held_out_cases"] == "passed"
    assert (await tool.ask("promote", digest=digest))["live"] == digest


@pytest.mark.slow
async def test_rollback_pops_the_stack_removes_nothing_and_frees_the_popped_cases(tool):
    first = await tool.ship(V1)
    wrong = await tool.ship(
        double("return 0 if x == 9 else x * 2"), [*doubles(4, 5), doubles(9)[0] | {"expect": 0}]
    )
    fix = await tool.propose(V2, doubles(7, 8, 9))
    assert statuses(fix)["inherited_cases"] == "failed"

    with pytest.raises(Conflict):
        await tool.ask("rollback", expected_live=first)
    with pytest.raises(Conflict):
        await tool.ask("rollback", to=fix["digest"])
    assert (await tool.ask("rollback", to=first, expected_live=wrong))["live"] == first
    await tool.ship(V2, doubles(7, 8, 9))
    assert (await tool.ask("withdraw", reason="Not needed."))["live"] is None

    with pytest.raises(NotFound, match="withdrawn"):
        await tool.call(x=1)
    detail = await tool.ask("get")
    assert [each["state"] for each in detail["versions"]] == ["rolled_back"] * 3
    assert [(each["action"], each["live_version"]) for each in detail["history"]] == [
        *[("promoted", 1), ("promoted", 2), ("rolled_back", 1), ("promoted", 3), ("rolled_back", None)]
    ]


@pytest.mark.slow
@pytest.mark.usefixtures("either_database")
async def test_cases_that_an_operator_adds_to_the_live_version_are_inherited_until_it_is_rolled_back(tool):
    async def inherited():
        return sorted(each["case"]["arguments"]["x"] for each in (await tool.ask("cases.list"))["cases"])

    await tool.ship(V1)
    earlier = await tool.propose(double("return abs(x) * 2"))

    await tool.propose(V1, doubles(2, 3, -4))
    await tool.propose(V1, doubles(5))
    by_agent = await tool.propose(V1, doubles(1, 2, 6), as_agent=True)

    assert await inherited() == [-4, 1, 2, 3]
    assert "will not inherit 1 new case" in by_agent["notes"][0]
    with pytest.raises(NotVerified, match="1 newer case"):
        await tool.ask("promote", digest=earlier["digest"])
    assert statuses(await tool.ask("verify", digest=earlier["digest"]))["inherited_cases"] == "failed"
    await tool.ask("rollback")
    assert await inherited() == []


@pytest.mark.slow
async def test_without_a_session_too_the_inbox_holds_only_each_authors_latest_attempt(served, tool):
    await Evolved(await served.connect_as("ada")).propose(V1)
    await tool.propose(V2)
    await tool.propose(V3)

    entries = (await served.client.call("extension.inbox"))["entries"]

    assert {each["author"]["name"]: each["version"] for each in entries} == {"ada": 1, "operator": 3}
    assert len(entries) == 2


@pytest.mark.slow
async def test_an_author_can_only_ask_for_an_inherited_case_to_be_retired(served, tool):
    await tool.ship(double("return abs(x) * 2"), [*doubles(1, 2), {"arguments": {"x": -1}, "expect": 2}])
    case_id = check(await tool.propose(V1), "inherited_cases")["cases"][0]["case_id"]

    attempts = (proposing(source, retire=[f"[{case_id[:8]}]"]) for source in (V1, double("return 0")))
    asked, broken = await play(served, await new_session(served.client), *attempts)

    assert "Fix that" in broken["message"]
    assert not asked["success"] and "operator has been asked" in asked["message"]
    (waiting,) = (await served.client.call("extension.inbox"))["entries"]
    assert waiting["needs"] == "retirement"
    await tool.ask("cases.retire", case_id=case_id[:8], reason="Signs matter.")
    assert (await tool.ask("verify", digest=waiting["digest"]))["verdict"] == "passed"
    assert [each["retired"] for each in (await tool.ask("cases.list"))["cases"] if each["retired"]] == [
        "Signs matter."
    ]


async def test_a_draft_answers_in_its_own_session_until_it_is_rejected(served, tool):
    author, other = await new_session(served.client), await new_session(served.client)

    proposed, called = await play(served, author, proposing(f"```python\n{V1}"), CALL)

    assert "You can use it now" in proposed["message"] and called["data"] == 42
    assert "double" not in served.model.prompts[0].tools
    assert "The tool double is now available" in "".join(served.model.prompts[1].updates)
    with pytest.raises(NotFound):
        await tool.call(other, x=1)
    digest = proposed["data"]["digest"]
    await tool.ask("reject", digest=digest, reason="We have a calculator.")
    (refused,) = await play(served, author, CALL)
    assert not refused["success"]
    assert "We have a calculator." in served.model.prompts[-1].updates[-1]
    with pytest.raises(NotVerified, match="rejected"):
        await tool.ask("promote", digest=digest)


@pytest.mark.slow
async def test_a_task_keeps_its_version_through_a_promotion_but_not_through_a_rollback(served, tool):
    await tool.ship(V1)
    await tool.ship(V2)
    third = (await tool.propose(V3))["digest"]
    steps = iter([None, ("promote", {"digest": third}), ("rollback", {}), ("rollback", {}), ("withdraw", {})])

    async def script(prompt):
        step = next(steps, "done")
        if step and step != "done":
            await tool.ask(step[0], **step[1])
        return "Done." if step == "done" else CALL

    served.model.play(script)
    answers = results(await run_task(served.client, await new_session(served.client)))

    assert [each["version"] for each in answers] == [2, 2, 2, 1, None]
    assert "withdrawn" in answers[-1]["message"]


@pytest.mark.slow
async def test_a_draft_lapses_at_the_next_task_once_the_live_version_has_moved(served, tool):
    session_id = await new_session(served.client)
    theirs = (await tool.propose(V1))["digest"]
    turns = iter([proposing(V2), CALL, "Done."])

    async def script(prompt):
        if (turn := next(turns)) is CALL:
            await tool.ask("promote", digest=theirs)
        return turn

    served.model.play(script)
    during = results(await run_task(served.client, session_id))[-1]
    (after,) = await play(served, session_id, CALL)

    assert (during["version"], after["version"]) == (2, 1)


@pytest.mark.slow
async def test_any_version_can_be_tried_and_the_answer_saved_as_a_held_out_case(tool, tmp_path):
    first = (await tool.ask("propose", files={"tool.py": V1, "old.txt": "a\x0cb"}))["digest"]
    second = (await tool.ask("propose", files={"tool.py": V2.rstrip(), "new.txt": "c\n"}))["digest"]

    tried = await tool.ask("try", digest=first, arguments={"x": 5})

    assert tried["case"] == {"arguments": {"x": 5}, "expect": 10}
    assert await tool.ask("cases.add", cases=[tried["case"]]) == {"added": 1}
    assert (await tool.ask("usage"))["versions"] == []
    folder = tmp_path / "checkout"
    folder.mkdir()
    for digests in ({"digest": first}, {"digest": second, "against": first}):
        patch = (await tool.ask("diff", **digests))["diff"].encode()
        await asyncio.to_thread(subprocess.run, ["git", "apply"], input=patch, cwd=folder, check=True)
    assert {each.name: each.read_text() for each in folder.iterdir()} == (
        await tool.ask("source", digest=second)
    )["files"]
