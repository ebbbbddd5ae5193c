import json

import pytest

from benchmarks.gate.__main__ import measure
from benchmarks.gate.exercises import CannotMeasure, read_exercises
from benchmarks.gate.splits import deal


def case(strand1, strand2, expected, **more):
    given = {"strand1": strand1, "strand2": strand2}
    return {
        "uuid": f"{given} {expected}",
        "property": "distance",
        "input": given,
        "expected": expected,
        **more,
    }


def exercise(folder, cases):
    (folder / "hamming").mkdir()
    (folder / "hamming" / "canonical-data.json").write_text(json.dumps({"cases": cases}))
    return folder


MISTAKEN = case("AAAA", "CCCC", 3)
CASES = [
    *(case("A" * length, "C" * length, length) for length in (1, 1, 2, 3, 5, 6, 7, 8)),
    {"cases": [MISTAKEN, case("AAAA", "CCCC", 4, reimplements=MISTAKEN["uuid"])]},
    case("AA", "C", {"error": "unequal"}),
]


@pytest.mark.slow
async def test_the_figures_are_those_that_the_cases_imply(served, tmp_path, capsys):
    """Four variants get every result wrong. The fifth lacks its guard, which only the one refusal shows."""
    (hamming,) = read_exercises(exercise(tmp_path, CASES))
    splits = [deal(hamming, seed) for seed in range(2)]
    assert [sum("expect_failure" in each.body for each in split.deciding) for split in splits] in (
        [0, 1],
        [1, 0],
    )

    await measure(tmp_path, most_variants=5, splits=2, sample=1)

    printed = capsys.readouterr().out.partition("## Dealt blind")
    assert "1 exercises, 9 cases, 5 variants" in printed[0]
    assert "| Faulty variants admitted | 9 | 9 (100.0%) | 1 (11.1%) | 1 (11.1%) |" in printed[0]
    assert "| Correct solutions refused | 2 | 0 | 0 | 0 |" in printed[0]
    assert "outside the third part, refused | 1 | 0 | 0 | 1 (100.0%) |" in printed[0]
    assert "is at most 0.1: missed.\nIn 0 of its 1 mistakes" in printed[0]
    assert "4 of 4 trials agree with a real proposal." in printed[2]


@pytest.mark.parametrize("text", ["{", "[]", '{"cases": []}', '{"cases": [{"uuid": "a"}]}'])
def test_a_file_that_is_not_canonical_data_is_named(tmp_path, text):
    (tmp_path / "leap.json").write_text(text)

    with pytest.raises(CannotMeasure, match=r"leap\.json is not canonical data"):
        read_exercises(tmp_path)
