"""A new capability is a new directory: `agentevolver new module`, in a copy of the checkout."""

import asyncio
import json
import shlex
import shutil
import sys

import pytest

from agentevolver.model import Call, ScriptedServer, Turn
from tests.support.docs import ROOT, code_blocks
from tests.support.gateway import WAIT_S, ServerProcess, run_cli, run_task

from .checkout import apart, copy_checkout, run, run_pytest

pytestmark = [pytest.mark.slow, pytest.mark.release]


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "checkout")


@pytest.fixture
def cli(checkout, tmp_path):
    """Run the copy's own `agentevolver`, from the copy's `docs/`."""
    return lambda *words: run_cli(tmp_path / "home", *words, cwd=checkout / "docs", PYTHONPATH=str(checkout))


async def test_the_recipe_writes_one_directory_and_each_part_of_it_works(checkout, cli, tmp_path):
    (recipe,) = code_blocks("cookbook/module.md", "sh")
    make, show = (shlex.split(line)[1:] for line in recipe.splitlines())
    before = files_in(checkout)

    assert (await cli(*make))[0] == 0
    after = files_in(checkout)

    assert {
        path: data for path, data in after.items() if not path.startswith("agentevolver/notes/")
    } == before
    async with (
        ScriptedServer() as model,
        ServerProcess(
            tmp_path / "home", PYTHONPATH=str(checkout), PYTHONSAFEPATH="1", **model.environment
        ) as server,
    ):
        client, other = await server.connect(), await server.connect_as("other")
        await client.call("notes.add", text="Buy milk")
        model.play([Turn(calls=[Call("add_to_notes", {"text": "Water the plants"})]), "Noted."])
        await run_task(client, (await client.call("session.create"))["session_id"])
        await server.restart()

        listed = await client.call("notes.list")
        assert [item["text"] for item in listed["items"]] == ["Water the plants", "Buy milk"]
        assert await other.call("notes.list") == {"items": []}
        status, output, _ = await cli(*show)
        assert status == 0 and "Buy milk" in output

        await client.call("config.set", key="notes.keep_days", value=1e-12)
        seen = []
        async with asyncio.timeout(WAIT_S), client.subscribe(None) as stream:
            async for event in stream:
                seen.append(event.type)
                if event.type == "notes.expired":
                    break
        assert seen.count("notes.added") == 2 and event.payload == {"count": 2}
        assert await client.call("notes.list") == {"items": []}

    schema = json.loads((await cli("schema"))[1])
    assert "notes.add" in schema["commands"] and "notes.added" in schema["events"]

    shutil.rmtree(checkout / "agentevolver/notes")
    async with ServerProcess(tmp_path / "home", PYTHONPATH=str(checkout), PYTHONSAFEPATH="1") as server:
        assert "tables of the module notes" in server.log


@pytest.mark.parametrize("name", ["notes", "reading_list"])
async def test_a_new_module_passes_the_projects_own_checks(checkout, cli, name):
    assert (await cli("new", "module", name))[0] == 0

    for check in (["format", "--quiet"], ["check"]):
        status, output = run(
            sys.executable, "-m", "ruff", *check, f"agentevolver/{name}", cwd=checkout, env=apart()
        )
        assert status == 0, output
    tests = ["tests/project/test_modules.py", "tests/project/test_tables.py"]
    status, output = run_pytest(checkout, *tests, "-o", "addopts=", plugins=["asyncio", "timeout"])
    assert status == 0, output
    assert (await cli(name, "list"))[0] == 0


@pytest.mark.parametrize("name", ["memory", "task", "run", "limits", "log"])
async def test_a_name_that_is_taken_writes_nothing(checkout, cli, name):
    before = files_in(checkout)

    status, _, errors = await cli("new", "module", name)

    assert status == 1 and "Choose another name" in errors
    assert files_in(checkout) == before


async def test_outside_a_checkout_no_module_is_written(tmp_path):
    status, _, errors = await run_cli(tmp_path / "home", "new", "module", "notes", cwd=tmp_path)

    assert status == 1 and "agentevolver new plugin" in errors
    assert not (ROOT / "agentevolver/notes").exists() and not (tmp_path / "notes").exists()


def readme(name="broken", depends_on="runtime"):
    return f"---\nname: {name}\ndescription: It has a mistake.\ndepends_on: [{depends_on}]\n---\n\n# broken\n"


MISTAKES = {
    "no README": ({"README.md": None}, "broken/README.md cannot be read"),
    "another name": ({"README.md": readme("notes")}, "`name: broken`"),
    "unknown dependency": ({"README.md": readme(depends_on="stor")}, "'stor', and there is no such module"),
    "circle": ({"README.md": readme(depends_on="broken")}, "broken -> broken"),
    "one number twice": (
        {"migrations/0001_a.sql": "", "migrations/0001_b.sql": ""},
        "broken/migrations/0001_b.sql should be named 0002_",
    ),
    "no number": ({"migrations/tables.sql": ""}, "broken/migrations/tables.sql should be named 0001_"),
    "misspelt hook": ({"wiring.py": "async def wire_up(): ..."}, "broken/wiring.py defines wire_up"),
    "missing service": ({"wiring.py": "async def wire(path: bytes): ..."}, "takes `path: bytes`"),
    "no commands": ({"commands.py": ""}, "broken/commands.py defines no Commands"),
    "no app": ({"cli.py": ""}, "broken/cli.py must define `app`"),
    "taken word": (
        {"cli.py": "import typer\napp = typer.Typer(name='token')"},
        "define `agentevolver token`",
    ),
    "built-ins in no package": ({"default/tool.py": ""}, "broken/default/ needs an __init__.py"),
}


@pytest.fixture(scope="module")
def shared_checkout(tmp_path_factory):
    return copy_checkout(tmp_path_factory.mktemp("checkout"))


@pytest.mark.parametrize("mistake", MISTAKES)
async def test_a_mistake_in_a_module_stops_the_server_and_is_named(shared_checkout, tmp_path, mistake):
    files, complaint = MISTAKES[mistake]
    module = shared_checkout / "agentevolver/broken"
    shutil.rmtree(module, ignore_errors=True)
    for name, text in ({"README.md": readme(), "__init__.py": ""} | files).items():
        if text is not None:
            (module / name).parent.mkdir(parents=True, exist_ok=True)
            (module / name).write_text(text)

    status, _, errors = await run_cli(
        tmp_path / "home", "serve", "--transport", "stdio", cwd=tmp_path, PYTHONPATH=str(shared_checkout)
    )

    assert status != 0 and complaint in errors, errors
