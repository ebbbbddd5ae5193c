import json

import pytest

from agentevolver.capability import Conflict, InvalidRequest, NotFound, NotVerified
from agentevolver.gate.second_authors import APPROACHES
from agentevolver.kinds.default.tool.examples import is_example
from agentevolver.model import HttpError

from .support import Evolved, check, double, doubles, new_session, statuses

pytestmark = pytest.mark.parametrize("served", ["anthropic:examiner"], indirect=True)

RIGHT = double("return x + x")
MISTAKE = {"arguments": {"x": 6}, "expect": 13}


def script(served, cases, authors=(RIGHT, f"Here:\n```python\n{RIGHT}```", RIGHT)):
    def reply(prompt):
        if prompt.system.startswith("You are the examiner"):
            return json.dumps(cases)
        return authors[next(place for place, each in enumerate(APPROACHES) if each in prompt.system)]

    served.model.play(reply)


def asked(served):
    return [each for each in served.model.prompts if each.system.startswith("You are a second author")]


async def listed(tool, report, name="second_opinions", status="disputed"):
    cases = (await tool.evidence(report["digest"], name))["cases"]
    return [each for each in cases if each["status"] == status]


async def operators_cases(tool):
    cases = (await tool.ask("cases.list"))["cases"]
    return [each["case"] for each in cases if each["origin"] == "operator"]


@pytest.mark.slow
async def test_only_a_backed_answer_disputes_and_upholding_it_binds_every_later_version(served, tool):
    await served.client.call("config.set", key="second_author", value="openai:apart")
    script(served, [*doubles(5, 7, 8, -400), MISTAKE])
    analyst, own = Evolved(await served.connect_as("analyst")), doubles(111, 222, 333)
    buggy = await analyst.propose(double("return abs(x) * 2"), own, as_agent=True, reason="Twice a number.")

    assert (buggy["verdict"], statuses(buggy)["second_opinions"]) == ("disputed", "disputed")
    assert [each.body["model"] for each in asked(served)] == ["apart"] * 3
    told = asked(served)[0].messages[0].text
    assert "Twice a number." in told and "333" in told
    assert not any(secret in told for secret in ("abs(", "666", "-400"))
    assert '"x\\": -' not in json.dumps([buggy, await analyst.ask("review", digest=buggy["digest"])])
    (dispute,) = await listed(tool, buggy)
    x = json.loads(dispute["given"])["x"]
    assert -400 < x < 0 and (dispute["expected"], dispute["actual"]) == (str(2 * x), str(-2 * x))
    assert [(each["answer"], each["agrees"]) for each in dispute["answers"]] == [(str(2 * x), False)] * 3

    await tool.ask("cases.settle", case_id=dispute["case_id"], ruling="uphold")

    assert await operators_cases(tool) == doubles(x)
    assert (await tool.ask("get"))["versions"][0]["verdict"] == "failed"
    correct = await analyst.propose(double(), own, as_agent=True, reason="Twice a number.")
    assert (correct["verdict"], correct["evidence"], len(asked(served))) == ("passed", "independent", 3)
    (unbacked,) = await listed(tool, correct, "held_out_cases", "noted")
    assert (unbacked["expected"], unbacked["detail"]) == ("13", "Nobody backs the examiner.")
    await tool.ask("cases.add", cases=[MISTAKE])
    with pytest.raises(NotVerified):
        await tool.ask("promote", digest=correct["digest"])


@pytest.mark.slow
async def test_a_ruling_for_the_version_is_a_case_and_is_not_asked_for_again(served, tool):
    unsigned = double("return abs(x) * 2")
    script(served, [*doubles(5, 7, 8), {"arguments": {"x": -4}, "expect": 8}], [unsigned] * 3)
    first = await tool.propose(double(), as_agent=True)
    other = await Evolved(await served.connect_as("bob")).propose(
        double("return max(x, 0) * 2"), as_agent=True
    )
    (dispute,) = await listed(tool, first)
    ruling = {"case_id": dispute["case_id"][:8], "ruling": "dismiss"}
    with pytest.raises(InvalidRequest, match="Name the right one"):
        await tool.ask("cases.settle", **ruling)

    await tool.ask("cases.settle", **ruling, digest=first["digest"])

    assert await operators_cases(tool) == doubles(json.loads(dispute["given"])["x"])
    with pytest.raises(NotFound):
        await tool.ask("cases.settle", **ruling)
    with pytest.raises(NotVerified):
        await tool.ask("promote", digest=other["digest"])
    await tool.ask("promote", digest=first["digest"])
    assert (await tool.propose(double("return x << 1"), as_agent=True))["verdict"] == "passed"
    history = [each["action"] for each in (await tool.ask("history"))["items"]]
    assert (history.count("seconded"), history.count("case_retired")) == (1, 1)


@pytest.mark.slow
async def test_they_are_written_only_when_needed_and_auto_wants_two_that_agree_throughout(served, tool):
    script(served, doubles(50, 70, 80), [RIGHT, RIGHT, double("return 0 if x == 4 else x * 2")])
    report = await tool.propose(double(), as_agent=True)
    assert (statuses(report)["second_opinions"], asked(served)) == ("skipped", [])
    await served.client.call("config.set", key="evolution.policy", value="auto")
    await served.client.call("config.set", key="evolution.trust_examiner", value=True)

    hidden = await tool.propose(double("return 0 if x == 51 or x == 49 or x == 71 else x * 2"), as_agent=True)
    assert (hidden["verdict"], statuses(hidden)["held_out_cases"]) == ("disputed", "passed")
    divided = await tool.propose(double("return 0 if x == 4 else 2 * x"), as_agent=True)
    assert divided["verdict"] == "disputed"
    report = await tool.ask("verify", digest=report["digest"])

    assert report["live"] == report["digest"] and len(asked(served)) == 3
    assert "2 of 3 second authors agreed" in check(report, "second_opinions")["detail"]
    (dispute,) = await listed(tool, hidden)
    await tool.ask("cases.add", cases=[{"arguments": json.loads(dispute["given"]), "expect": 0}])
    with pytest.raises(Conflict, match="settled that input"):
        await tool.ask("cases.settle", case_id=dispute["case_id"], ruling="uphold")


@pytest.mark.slow
async def test_without_a_second_author_the_examiners_word_disputes(served, tool):
    script(served, [MISTAKE], [HttpError(400)] * 3)
    unreached = await tool.propose(double(), as_agent=True)
    script(served, [MISTAKE], ["I would rather not.", double("raise KeyError"), double("return -1")])
    useless = await tool.ask("verify", digest=unreached["digest"])

    for report, why in ((unreached, "could be reached"), (useless, "code that works")):
        assert (report["verdict"], statuses(report)["held_out_cases"]) == ("disputed", "disputed")
        assert why in check(report, "second_opinions")["detail"]


@pytest.mark.slow
async def test_files_are_sampled_and_a_dispute_over_a_recorded_call_goes_with_its_session(served):
    def lines(count):
        return f"def lines(path: str):\n    text = open(path).read()\n    return {count}\n"

    def case(text, count):
        return {"arguments": {"path": "a.txt"}, "files": {"a.txt": text}, "expect": count}

    tool, own = Evolved(served.client, "lines"), [case("a-row\n" * count, count) for count in (1, 2, 3)]
    right, session_id = lines("len(text.splitlines())"), await new_session(served.client)
    await tool.ship(lines("text.count('\\n')"), own)
    workspace = (await served.client.call("session.get", session_id=session_id))["workspace"]
    with open(f"{workspace}/b.txt", "w") as file:
        file.write("salary\nno newline")
    await tool.call(session_id, path="b.txt")
    script(served, [case("x\n", 9)], [right] * 3)

    report = await tool.propose(lines("sum(each == '\\n' for each in text)"), own, as_agent=True)

    assert all("a-row" in each.messages[0].text for each in served.model.prompts)
    assert not any("salary" in each.raw.decode() for each in served.model.prompts)
    (dispute,) = await listed(tool, report)
    assert (dispute["origin"], dispute["expected"], dispute["actual"]) == ("recorded", "2", "1")
    await served.client.call("session.delete", session_id=session_id)
    assert "salary" not in json.dumps(await tool.ask("review", digest=report["digest"]))
    assert (await tool.ask("verify", digest=report["digest"]))["verdict"] == "passed"


@pytest.mark.slow
async def test_a_long_answer_is_shown_where_it_differs_and_an_example_needs_no_other_backing(served):
    def padded(end):
        return double(f"return 'a' * 3000 + {end}")

    own = [{"arguments": {"x": x}, "expect": "a" * 3000 + str(x)} for x in (1, 2, 3)]
    script(served, [{"arguments": {"x": -5}, "expect": "a" * 3000 + "-5"}], [padded("str(x)")] * 3)
    tool = Evolved(served.client)
    (dispute,) = await listed(tool, await tool.propose(padded("str(abs(x))"), own, as_agent=True))
    assert "a-" in dispute["expected"] and dispute["expected"].replace("-", "") == dispute["actual"]

    tool, source = Evolved(served.client, "twice"), double("return abs(x) * 2", name="twice")
    script(served, doubles(5, -4), [source] * 3)
    (dispute,) = await listed(tool, await tool.propose(source, as_agent=True, reason="twice(-4) -> -8"))
    assert dispute["answers"][0] == {"source": "The request", "answer": "-8", "agrees": False}
    assert not any(is_example(text, *doubles(4)) for text in ("twice(-4) -> 8", "14 gives 8", "4 gives 80"))


@pytest.mark.slow
async def test_written_files_are_compared_and_an_author_that_writes_none_is_left_out(served, tool):
    def writer(value):
        return double(f'with open("out", "x") as file:\n    file.write(str({value}))')

    def cases(*numbers):
        return [{"arguments": {"x": x}, "expect_files": {"out": str(2 * x)}} for x in numbers]

    script(served, cases(-4), [writer("x + x"), writer("2 * x"), RIGHT])

    report = await tool.propose(writer("abs(x) * 2"), cases(1, 2, 3), mutates=True, as_agent=True)

    (dispute,) = await listed(tool, report)
    assert len(dispute["answers"]) == 3 and "-8" in dispute["expected"] and "-8" not in dispute["actual"]
    await tool.ask("cases.settle", case_id=dispute["case_id"], ruling="dismiss")
    assert [each["expect_files"] for each in await operators_cases(tool)] == [{"out": "8"}]
