"""The module contract: four files, valid frontmatter, and declared dependencies that are the real ones."""

import graphlib
import subprocess
import sys

import grimp
import pytest
import yaml

from agentevolver import tool_manager
from agentevolver.runtime import load_modules
from tests.support.docs import ROOT

PACKAGE = ROOT / "agentevolver"
MODULES = sorted(path.name for path in PACKAGE.iterdir() if any(path.glob("*.py")))


FOUNDATIONS = {
    "capability",
    "client",
    "config",
    "discovery",
    "event",
    "protocol",
    "runtime",
    "store",
    "terminal",
}


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("agentevolver", cache_dir=None)


@pytest.fixture(scope="module")
def imports(graph):
    """Every import that crosses from one module into another, as (importer, imported)."""
    return [
        (importer, imported)
        for importer in sorted(graph.modules - {"agentevolver"})
        for imported in sorted(graph.find_modules_directly_imported_by(importer))
        if module_of(importer) != module_of(imported)
    ]


def module_of(dotted):
    return dotted.partition(".")[2].partition(".")[0]


def frontmatter(module):
    before, header, body = (PACKAGE / module / "README.md").read_text(encoding="utf-8").split("---\n", 2)
    assert before == "" and body.strip(), f"{module}/README.md needs frontmatter first, then prose"
    return yaml.safe_load(header)


@pytest.mark.parametrize("module", MODULES)
def test_a_module_has_its_four_files(module):
    required = ("README.md", "types.py", "server.py", "__init__.py")
    missing = [name for name in required if not (PACKAGE / module / name).is_file()]

    assert not missing, f"{module} lacks {missing}"


@pytest.mark.parametrize("module", MODULES)
def test_a_modules_frontmatter_names_and_describes_it(module):
    header = frontmatter(module)

    assert list(header) == ["name", "description", "depends_on"]
    assert header["name"] == module
    assert header["description"].strip()


@pytest.mark.parametrize("module", MODULES)
def test_depends_on_lists_exactly_what_a_module_imports(module, imports):
    real = sorted(
        {module_of(imported) for importer, imported in imports if module_of(importer) == module} - {""}
    )

    assert sorted(frontmatter(module)["depends_on"]) == real, (
        f"{module}/README.md should say depends_on: {real}"
    )


def test_modules_import_each_other_only_through_init(imports):
    reaching_in = [
        f"{importer} imports {imported}" for importer, imported in imports if imported.count(".") != 1
    ]

    assert not reaching_in, "Import from the module itself, and export what is needed"


def test_no_modules_form_a_cycle(imports):
    order = graphlib.TopologicalSorter()
    for importer, imported in imports:
        order.add(module_of(importer), module_of(imported))

    try:
        order.prepare()
    except graphlib.CycleError as error:
        pytest.fail(f"import cycle: {' <- '.join(error.args[1])}")


def test_no_files_form_a_cycle_not_even_for_their_types(graph):
    try:
        graphlib.TopologicalSorter(
            {file: graph.find_modules_directly_imported_by(file) for file in graph.modules}
        ).prepare()
    except graphlib.CycleError as error:
        pytest.fail(f"import cycle: {' <- '.join(error.args[1])}")


@pytest.mark.parametrize("module", sorted({*FOUNDATIONS, "gateway", "cli"}))
def test_the_foundations_name_no_capability(module):
    assert set(frontmatter(module)["depends_on"]) <= FOUNDATIONS


def test_help_imports_nothing_heavy():
    script = "import sys; from agentevolver.cli.server import build; build(); print(*sys.modules)"
    # With no environment, since measuring coverage in the child would import sqlite3.
    imported = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True, env={}
    ).stdout.split()

    assert "agentevolver.session.cli" in imported
    assert not {"pydantic", "asyncio", "yaml", "sqlite3"} & set(imported), "Import it inside the command."


def test_a_server_loads_nothing_that_only_draws_a_terminal():
    script = "import sys; from agentevolver.runtime import load_modules; load_modules(); print(*sys.modules)"
    imported = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()

    assert "agentevolver.chat.types" in imported
    assert not {"rich", "pygments", "prompt_toolkit", "textual"} & set(imported), "Keep it out of types.py."


def test_every_built_in_tool_is_exported():
    load_modules()

    assert tool_manager.source_of("grep") == "builtin"


def test_no_module_is_a_dumping_ground():
    assert not {"core", "common", "utils"} & {path.stem for path in PACKAGE.rglob("*")}
