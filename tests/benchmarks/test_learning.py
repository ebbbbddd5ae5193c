"""The benchmarks of learning run, and count what happened. A scripted model shows no saving."""

import re

import pytest

from agentevolver import Config
from agentevolver.model import Call, ScriptedServer, Turn
from benchmarks.learning.__main__ import measure
from benchmarks.learning.chores import CHORES, round_of
from benchmarks.learning.running import CannotMeasure, Plan
from benchmarks.noticing.__main__ import scale, score
from benchmarks.noticing.history import new_history
from benchmarks.noticing.tasks import HALVES, read

SOURCE = '''
import collections, json

def count_errors(path: str, out: str) -> int:
    """Count the server errors of each path in a log."""
    rows = map(str.split, open(path))
    counts = collections.Counter(url.split("?")[0] for _, url, status in rows if int(status) >= 500)
    with open(out, "w") as file:
        json.dump(counts, file)
    return len(counts)
'''


def scripted(prompt):
    """Write a script each time, but for the last round: that it solves only if it has the tool."""
    if prompt.step or not prompt.tools:
        return "Done."
    if "## Run 1" in prompt.text:
        arguments = {"path": "in.log", "out": "out.json"}
        cases = [
            {
                "arguments": arguments,
                "files": {"in.log": {"from": f"run-{number}/before/access-{number}.log"}},
                "expect_files": {"out.json": {"from": f"run-{number}/after/errors-{number}.json"}},
            }
            for number in (1, 2)
        ]
        cases.append({"arguments": arguments, "files": {"in.log": ""}, "expect": 0})
        proposal = {"name": "count_errors", "source": SOURCE, "cases": cases, "mutates": True}
        return Turn(calls=[Call("propose_tool", proposal)])
    path, out = re.findall(r"\w+-\d\.\w+", prompt.text)
    if path == "access-4.log":
        return Turn(calls=[Call("count_errors", {"path": path, "out": out})])
    return Turn(calls=[Call("python_run", {"code": f"{SOURCE}\ncount_errors({path!r}, {out!r})"})])


@pytest.mark.slow
async def test_a_run_counts_what_was_solved_and_what_learning_cost(tmp_path, monkeypatch):
    async with ScriptedServer(scripted) as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        settings = Config.load(tmp_path)
        report = await measure(Plan("openai-chat:scripted", "small", ["errors"], 4, settings))
        with pytest.raises(CannotMeasure, match="did not answer"):
            await measure(Plan("nowhere:scripted", "small", ["errors"], 1, settings))

    rows = {name: figures for name, *figures in report.rows}
    assert rows["Tasks solved"] == ["3 of 4", "4 of 4"]
    assert rows["Tasks that used a written tool"] == rows["Versions promoted"] == ["0", "1"]
    none, learning = map(int, rows["Steps of learning, included above"])
    off, on = map(int, rows["Steps in all"])
    assert none == 0 and learning >= 2 and on == off + learning


@pytest.mark.parametrize("chore", CHORES)
def test_each_round_is_fresh_and_a_stale_answer_does_not_solve_it(chore, tmp_path):
    first, second = round_of(chore, 1), round_of(chore, 2)
    (tmp_path / second.wanted).write_text(
        str(first.answer).removeprefix("Counter").strip("()").replace("'", '"')
    )
    assert not second.is_solved(tmp_path)
    (tmp_path / second.wanted).rename(tmp_path / first.wanted)
    assert first.is_solved(tmp_path) and not second.is_solved(tmp_path)


@pytest.mark.slow
async def test_noticing_keeps_its_accuracy_on_the_tuning_half():
    tasks = [read(half) for half in HALVES]
    got = await score(tasks[0])

    assert (
        sum(map(len, tasks)) >= 200
        and len({each.label for half in tasks for each in half if each.is_planted}) == 20
    )
    assert len(got.found) >= 9 and len(got.wrong) <= 1
    assert len((await scale(2, 4)).rows) == 3


@pytest.mark.slow
async def test_other_work_leaves_a_suggestion_once_a_closer_task_comes():
    tasks = read("more_tuning")
    first, second, third = (each for each in tasks if each.label == "thumbnails")
    (stray,) = (each for each in tasks if "watermark" in each.request)
    async with new_history() as history:
        for task in (first, second, stray):
            await history.add(task)
        (before,) = await history.suggested()
        await history.add(third)
        (after,) = await history.suggested()

    assert stray in before
    assert {each.request for each in after} == {first.request, second.request, third.request}


@pytest.mark.slow
async def test_scripts_in_one_style_make_no_suggestion_unless_the_requests_agree():
    reports = [each for each in read("third_tuning") if each.label.startswith("none: long reports")]
    async with new_history() as history:
        for task in reports:
            await history.add(task)
        assert len(reports) >= 3 and await history.suggested() == []
        for _ in range(2):
            await history.add(reports[0])
        assert await history.suggested() == [[reports[0]] * 3]
