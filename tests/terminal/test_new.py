"""What `agentevolver new` writes, and the recipe for a tool, work as they stand."""

import json
import re
import shlex
import subprocess
import sys
import tomllib

import pytest
from dotenv import dotenv_values

from agentevolver.model import Call, Turn
from tests.support.docs import code_blocks
from tests.support.gateway import ServerProcess, clean_environment, run_cli

pytestmark = pytest.mark.slow


def obedient(prompt):
    """Plays a model that does as the example skill and the example agent say."""
    if ticket := re.search(r"ticket (\d+), a (\w+) titled '(.+)'", prompt.text):
        if prompt.step == 0 and "my-skill" in prompt.raw.decode():
            return Turn(calls=[Call("skill", {"name": "my-skill"})])
        if not any("`fix/` for a defect" in result.content for result in prompt.results):
            return "Any name will do."
        return (
            f"{'fix' if ticket[2] == 'defect' else 'feat'}/{ticket[1]}-{ticket[3].lower().replace(' ', '-')}"
        )
    if prompt.step == 0:
        return Turn(calls=[Call("grep", {"pattern": f"def {prompt.text.split()[2]}"})])
    return found[0] if (found := re.search(r"\w+\.py", prompt.results[0].content)) else "none"


@pytest.mark.parametrize("kind", ["tool", "environment", "skill", "agent"])
async def test_an_example_passes_the_gate_by_the_command_that_is_suggested(served, home, folder, kind):
    served.model.play(obedient)
    _, _, advice = await run_cli(home, "new", kind, cwd=folder)

    suggested = shlex.split(advice.partition("agentevolver ")[2])
    status, output, errors = await run_cli(home, *suggested, "--json", cwd=folder)

    assert status == 0, output + errors
    report = json.loads(output)
    own = next(check for check in report["checks"] if check["name"] == "own_cases")
    assert (report["kind"], report["verdict"]) == (kind, "passed")
    for case in own["cases"]:
        # Doing better than what is live is a difference too, and so is `changed`.
        runs = case["trials"]
        assert runs["passes"] == runs["runs"] if runs else case["status"] == "passed"


async def test_the_recipe_takes_word_count_live_and_a_faulty_revision_leaves_it_serving(served, home, folder):
    (source,), (cases,) = code_blocks("cookbook/tool.md"), code_blocks("cookbook/tool.md", "json")
    (commands,) = code_blocks("cookbook/tool.md", "sh")
    (tool := folder / "word_count").mkdir()
    (tool / "tool.py").write_text(source)
    (tool / "cases.json").write_text(cases)
    (folder / "essay.txt").write_text("four words\nare here")
    (folder / "photo.png").write_bytes(b"\x89PNG")
    propose, promote = (shlex.split(line)[1:] for line in commands.splitlines())

    assert [(await run_cli(home, *command, cwd=folder))[0] for command in (propose, promote)] == [0, 0]
    (tool / "tool.py").write_text(source.replace("text.split()", 'text.split(" ")'))
    status, output, _ = await run_cli(home, *propose, cwd=folder)

    assert status != 0 and re.search(r"b\.txt.*?expected +2.*?actual +1", output, re.S), output
    session_id = (await served.client.call("session.create", workspace=str(folder)))["session_id"]
    counted, refused = [
        await served.client.call(
            "tool.call", name="word_count", arguments={"path": path}, session_id=session_id
        )
        for path in ("essay.txt", "photo.png")
    ]
    assert counted["data"] == 4
    assert not refused["success"] and "photo.png is not UTF-8 text." in refused["message"]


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


async def test_the_project_passes_its_own_tests_with_no_key_and_with_its_example_settings(tmp_path):
    status, _, advice = await run_cli(tmp_path / "home", "new", "project", "shop", cwd=tmp_path)
    example = dotenv_values(tmp_path / "shop" / ".env.example")

    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-W", "error"],
        cwd=tmp_path / "shop",
        env=clean_environment(tmp_path / "home", **example),
        capture_output=True,
        text=True,
    )

    assert status == 0 and "cd ./shop" in advice and example["ANTHROPIC_API_KEY"] == ""
    assert "3 passed" in tested.stdout, tested.stdout
    assert ".env" in (tmp_path / "shop" / ".gitignore").read_text().split()


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [(("tool", "../up"), 2, "lowercase"), (("skill", "a_b"), 2, "hyphens"), (("tool", "mine"), 1, "exists")],
)
async def test_a_bad_or_taken_name_writes_nothing(tmp_path, folder, arguments, status, reason):
    (folder / "mine").mkdir()

    result = await run_cli(tmp_path / "home", "new", *arguments, cwd=folder)

    assert result[0] == status and reason in result[2]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine", "project"]
