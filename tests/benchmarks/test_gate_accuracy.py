import gzip
import json
import zipfile

import pytest

from benchmarks.gate.__main__ import PAGES, measure
from benchmarks.gate.data import PROBLEMS, CannotMeasure, read_tasks
from benchmarks.speed.report import place

PROBLEM = {
    "task_id": "HumanEval/2",
    "entry_point": "double",
    "prompt": 'def double(x):\n    """Multiply by two."""\n',
    "canonical_solution": "    return x * 2\n",
    "test": "def check(candidate):\n    assert candidate(-9) == -18\n",
}
BODIES = ("x * 2", "x + x", "x << 1", "2 * x", "abs(x) * 2", "0")
REPLIES = ({5: 10, 7: 14, 8: 16, -4: -8, 6: 13}, {1: 2, 2: 4, 3: 6})


@pytest.fixture
def data(tmp_path):
    """One task, laid out as in the study, and a wheel with its tests."""
    programs = tmp_path / "GenProgs" / "dfp_generated_progs" / "HumanEval_2"
    replies = tmp_path / "GenInputs" / "gen_testcases_responses" / "HumanEval_2"
    for folder in (programs, replies):
        folder.mkdir(parents=True)
    for number, body in enumerate(BODIES):
        (programs / f"{number}.py").write_text(f"def double(x):\n    return {body}\n")
    for number, reply in enumerate(REPLIES):
        lines = (json.dumps({"input": [x], "output": answer}) for x, answer in reply.items())
        (replies / f"{number}.txt").write_text("\n".join(lines))
    with zipfile.ZipFile(tmp_path / "tests.whl", "w") as wheel:
        wheel.writestr(PROBLEMS, gzip.compress(json.dumps(PROBLEM).encode()))
    return tmp_path, tmp_path / "tests.whl"


@pytest.mark.slow
async def test_the_figures_are_those_that_the_programs_imply(served, data, tmp_path, capsys):
    """All fail the examiner's one mistake. Two correct ones have both faulty ones as second authors."""
    found = await measure(*data, tmp_path / "cache", 1)

    printed = capsys.readouterr().out
    assert "5 of 6 programs" in printed
    assert "| Faulty programs caught | 100.0% (1 of 1) | none |" in printed
    assert "| Correct programs disputed | 0.0% (0 of 4) | none |" in printed
    assert "| Correct programs that `auto` admits | 50.0% (2 of 4) | none |" in printed
    assert "examiner's disputes | 100.0% (1 of 1) | 100.0% (4 of 4) |" in printed
    assert "3 of 3 trials agree with a real proposal." in printed
    assert "at least 85%: met |" in printed and "at least 60%: **missed** |" in printed
    assert all(
        found[part] in place(page.read_text("utf-8"), part, found[part]) for part, page in PAGES.items()
    )


def test_a_wrong_folder_or_wheel_is_named(data):
    folder, wheel = data
    with pytest.raises(CannotMeasure, match="GenProgs is not a copy of TrickCatcher"):
        read_tasks(folder / "GenProgs", wheel)
    with pytest.raises(CannotMeasure, match=r"other\.whl is not the wheel"):
        read_tasks(folder, folder / "other.whl")
