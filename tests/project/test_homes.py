"""A home written by any release opens whole, in another folder, and can be worked in."""

from importlib.metadata import version

import pytest

from agentevolver.model import Call, Turn
from tests.support.gateway import run_task, serving

from .home import HOMES, ask, restore

each_release = pytest.mark.parametrize("release", sorted(path.name for path in HOMES.glob("*")))


def as_far_as(now, then):
    """Return today's answer without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list):
        return [*map(as_far_as, now, then), *now[len(then) :]]
    return now


def test_this_release_has_a_kept_home():
    assert (HOMES / version("agentevolver")).is_dir(), "Run: make release-records"


@each_release
async def test_a_kept_home_gives_the_answers_that_its_own_release_gave(release, tmp_path):
    home = tmp_path / "home"
    questions = restore(HOMES / release, home)

    async with serving(home) as served:
        for question in questions:
            answer = as_far_as(await ask(served, question, home), question["answer"])

            assert answer == question["answer"], f"{question['method']} {question['params']} has changed"


@each_release
@pytest.mark.slow
async def test_work_goes_on_in_a_kept_home(release, tmp_path):
    questions = restore(HOMES / release, tmp_path / "home")
    theirs = next(each for each in questions if each["method"] == "workspace.read")
    calls = [
        Call("double", {"x": 4}),
        Call("counter_add", {"amount": 5}),
        Call("skill", {"name": "shouting"}),
        Call("delegate", {"agent": "crier", "request": "Shout five"}),
    ]
    tool = {"kind": "tool", "name": "double"}

    async with serving(tmp_path / "home") as served:
        call = served.client.call
        served.model.play([Turn(calls=calls), "FIVE", "Done."])
        await run_task(await served.connect(theirs["token"]), theirs["params"]["session_id"], "And back?")
        first, delegated, last = served.model.prompts[:3]

        assert "It costs 42 francs." in [message.text for message in first.messages]
        assert "Prefers the train." in first.raw.decode() and "Answer in capitals." in delegated.system
        assert [result.success for result in last.results] == [True] * 4, last.results

        (waiting,) = (await call("extension.inbox"))["entries"]
        source = await call("extension.source", **tool, digest=waiting["digest"])
        cases = [{"arguments": {"x": x}, "expect": x * 2} for x in (7, 8, 9)]
        again = await call("extension.propose", **tool, files=source["files"], cases=cases)

        assert again["digest"] == waiting["digest"], "The same source has a new name."
        unpassed = {
            check["name"]: check["status"] for check in again["checks"] if check["status"] != "passed"
        }
        assert unpassed == {"dependents": "skipped", "second_opinions": "skipped"}, again["checks"]
        await call("extension.promote", **tool, digest=again["digest"])
        assert (await call("extension.rollback", **tool))["live_version"] == 1

        await call("config.rollback", version=(await call("config.history"))["snapshots"][1]["version"])
        assert (await call("config.get", key="tasks.max_queued"))["value"] == 7
