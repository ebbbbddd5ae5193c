"""The speed benchmarks still run, and cannot be fooled. Nothing here asserts a time."""

import os
from contextlib import asynccontextmanager

import pytest

from agentevolver.model import Call, ScriptedServer, Turn
from benchmarks.speed import neighbour, script
from benchmarks.speed.__main__ import PAGE, PARTS, README, publish
from benchmarks.speed.report import Report, Target, missed_targets, place
from benchmarks.speed.rig import Rig, run_task
from tests.support.gateway import serving


class SharedProcessRig(Rig):
    """Serves from this process, which spares each part a start and the import of an SDK."""

    @asynccontextmanager
    async def server(self, home=None):
        home = home or self.new_home()
        async with serving(home, environ=dict(self.model)) as served:
            served.pid, served.home = os.getpid(), home
            yield served


@pytest.mark.slow
@pytest.mark.parametrize(
    # CI keeps the one that every new command has to be added to.
    "part",
    [pytest.param(part, marks=() if part == "neighbour" else pytest.mark.release) for part in PARTS],
)
async def test_each_part_runs_and_has_a_place_on_the_page(part, tmp_path):
    async with ScriptedServer(script.answer, record=False) as model:
        peers = ["bare"] if part == "steps" else []
        report = await PARTS[part](SharedProcessRig(tmp_path, model.environment, True, peers, soak_s=1))

    assert len(report.rows) > 1 or report.targets
    pages = PAGE.read_text(encoding="utf-8") + README.read_text(encoding="utf-8")
    assert report.markdown() in place(pages, part, report.markdown())


def test_the_manual_lists_every_missed_target_also_after_a_run_of_one_part(tmp_path):
    texts = [page.read_text(encoding="utf-8") for page in (PAGE, README)]
    page, readme = copies = tmp_path / "page.md", tmp_path / "readme.md"
    for copy, text in zip(copies, texts, strict=True):
        copy.write_text(text, encoding="utf-8")

    publish("idle", Report([], [Target("Weight", [2], at_most=1)]).markdown(), copies)

    assert missed_targets(*texts) in texts[0]
    assert "| `idle` | Weight | ≤ 1 | 2 |\n" in page.read_text(encoding="utf-8")
    assert "| Weight | ≤ 1 | 2 | **missed** |" in readme.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("turns", "complaint"),
    [
        ([Turn(script.WORD, [Call("think", {"thought": "Hm."})]), "."], "streamed 7 characters, not 12"),
        ([Turn(script.WORD, [Call("absent")]), script.WORD], "After 0 good calls"),
    ],
)
async def test_a_run_that_skips_work_is_refused(served, turns, complaint):
    served.model.play(turns)

    with pytest.raises(RuntimeError, match=complaint):
        await run_task(served.client, script.Task(steps=2, deltas=1))


async def test_a_command_with_no_worst_input_stops_the_neighbour_benchmark(tmp_path, monkeypatch):
    inputs = neighbour.worst_inputs
    monkeypatch.setattr(neighbour, "worst_inputs", lambda scene: inputs(scene).keys() - {"docs.get"})

    async with ScriptedServer(script.answer, record=False) as model:
        with pytest.raises(RuntimeError, match=r"Add the worst input of .*docs\.get"):
            await neighbour.neighbour(SharedProcessRig(tmp_path, model.environment, True, [], soak_s=1))


def test_a_miss_is_shown_as_one_and_replaces_the_last_figures():
    targets = [Target("Cost", [0.9, 1.2, 1.3], at_most=1), Target("Rate", [2500], at_least=25)]
    page = "Before.\n<!-- bench a -->\nStale.\n<!-- end -->\n<!-- bench b -->\nKept.\n<!-- end -->\n"

    written = place(page, "a", Report([], targets).markdown())

    assert "| Cost | ≤ 1 | 1.2 (0.9–1.3) | **missed** |\n| Rate | ≥ 25 | 2,500 | met |" in written
    assert "Stale." not in written and "Before." in written and "Kept." in written
