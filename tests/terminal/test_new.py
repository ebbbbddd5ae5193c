"""What `agentevolver new` writes, and the recipe for a tool, work as they stand."""

import json
import shlex
import subprocess
import sys
import tomllib

import pytest

from tests.support.docs import code_blocks
from tests.support.gateway import ServerProcess, run_cli

pytestmark = pytest.mark.slow


async def test_the_plugin_passes_its_own_tests_and_loads_by_its_entry_point(tmp_path):
    assert (await run_cli(tmp_path / "home", "new", "plugin", "dates", cwd=tmp_path))[0] == 0
    folder = tmp_path / "dates"
    # What installing it would leave beside the module.
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    ((group, entries),) = project["entry-points"].items()
    (installed := folder / "agentevolver_dates-0.1.0.dist-info").mkdir()
    (installed / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\ndates = {entries['dates']}\n")

    async with ServerProcess(tmp_path / "home", PYTHONPATH=str(folder)) as server:
        span = {"start": "2024-01-01", "end": "2025-01-01"}
        answer = await (await server.connect()).call("tool.call", name="days_between", arguments=span)

    assert answer["data"] == 366
    own_tests = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
    assert "2 passed" in subprocess.run(own_tests, cwd=folder, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [(("tool", "../up"), 2, "lowercase"), (("skill", "a_b"), 2, "hyphens"), (("tool", "mine"), 1, "exists")],
)
async def test_a_bad_or_taken_name_writes_nothing(tmp_path, folder, arguments, status, reason):
    (folder / "mine").mkdir()

    result = await run_cli(tmp_path / "home", "new", *arguments, cwd=folder)

    assert result[0] == status and reason in result[2]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine", "project"]
