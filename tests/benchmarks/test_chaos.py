"""The short run of `make chaos`."""

import sys

import pytest

from tests.project.checkout import apart, run
from tests.support.docs import ROOT


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_kill_at_each_kind_of_work_loses_repeats_and_leaves_nothing():
    command = (sys.executable, "-m", "benchmarks.chaos", "--kills", 8)

    status, output = run(*command, cwd=ROOT, env=apart(PYTHONPATH=str(ROOT)))

    assert status == 0 and "8 kills: nothing lost" in output, output
    assert "<!-- bench chaos -->" in (ROOT / "docs" / "operations.md").read_text(encoding="utf-8")
