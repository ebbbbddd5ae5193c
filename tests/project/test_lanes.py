"""The lanes, the register and `make check`, each tried on a project of a few lines."""

import shutil
import tomllib

import pytest

from tests.support.docs import ROOT
from tests.support.register import REGISTER, complaints

from .checkout import apart, run, run_pytest

FILES = {
    "agentevolver/__init__.py": "",
    "agentevolver/names.py": "class Shape:\n    def area(self): ...\n",
    "agentevolver/lit.py": "def shine():\n    return 1\n",
    "agentevolver/remote.py": "def shine():\n    return 1\n",
    "agentevolver/dark.py": 'import os\n\n\ndef hide():\n    """Never called."""\n    return os.sep\n',
    REGISTER: '"agentevolver/dark.py" = "It needs a printer."\n',
    "tests/__init__.py": "",
    "tests/conftest.py": 'pytest_plugins = ["tests.support.lanes", "tests.support.register"]\n',
    "tests/test_all.py": """\
import subprocess, sys
import pytest
from agentevolver import dark, lit

def test_here():
    assert lit.shine()

@pytest.mark.slow
def test_in_a_child():
    subprocess.run([sys.executable, "-c", "from agentevolver import remote; remote.shine()"], check=True)

@pytest.mark.browser
def test_in_a_browser(): ...

@pytest.mark.cluster
def test_on_a_cluster(): ...
""",
}


@pytest.fixture
def project(tmp_path):
    """Our own settings and plugins around `FILES`."""
    ours = ("pyproject.toml", "Makefile", "tests/support/lanes.py", "tests/support/register.py")
    for name, text in (FILES | {name: (ROOT / name).read_text(encoding="utf-8") for name in ours}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def lane(project, *arguments, workers=0, **variables):
    plugins = ("asyncio", "timeout", "pytest_cov", "xdist")
    return run_pytest(
        project, *arguments, plugins=plugins, PYTEST_XDIST_AUTO_NUM_WORKERS=str(workers), **variables
    )


@pytest.mark.parametrize(
    ("arguments", "taken"),
    [
        ((), "1 passed, 3 deselected"),
        (("tests/test_all.py",), "3 passed, 1 deselected"),
        (("-m", "cluster"), "1 passed, 3 deselected"),
    ],
)
@pytest.mark.slow
def test_a_run_takes_the_tests_of_its_lane(project, arguments, taken):
    status, output = lane(project, *arguments)

    assert status == 0 and taken in output, output
    assert "dark-file register" not in output


@pytest.mark.slow
def test_only_the_quick_lane_leaves_a_wholly_slow_file_unread(project):
    source = "import pytest\n\npytestmark = [pytest.mark.slow]\n\nraise ImportError('It was read.')\n"
    (project / "tests/test_slow.py").write_text(source)

    assert lane(project)[0] == 0
    assert "It was read." in lane(project, "-m", "not cluster")[1]


@pytest.mark.slow
def test_the_full_lane_counts_what_workers_and_their_children_ran(project):
    status, output = lane(project, "--cov", workers=2)

    assert status == 0 and "2 workers [3 items]" in output, output
    assert "Every dark file is in" in output


@pytest.mark.slow
def test_an_unlisted_dark_file_fails_a_run_whose_tests_all_pass(project):
    (project / REGISTER).write_text("")

    status, output = lane(project, "--cov")

    assert "3 passed" in output and "agentevolver/dark.py is dark and not listed" in output, output
    assert status == 1, "The run complained, but its exit status says that all is well."


@pytest.mark.slow
def test_the_register_stands_down_on_a_partial_run(project):
    status, output = lane(project, "--cov", "-k", "here")

    assert status == 0 and "It stands down" in output, output


def test_the_register_may_list_only_what_is_dark_and_must_say_why(project):
    (project / REGISTER).write_text(
        '"agentevolver/dark.py" = " "\n"agentevolver/lit.py" = "Once dark."\n"agentevolver/old.py" = "Too."\n'
    )
    ran = {"lit.py": [1, 2], "remote.py": [1], "dark.py": [1, 4], "names.py": [1, 2]}

    assert complaints(project, lambda path: ran.get(path.name)) == [
        "agentevolver/remote.py is dark and not listed: test it, or give the reason",
        "agentevolver/lit.py is listed but now covered: remove it",
        "agentevolver/old.py is listed but gone: remove it",
        "agentevolver/dark.py is listed without a reason",
    ]


def test_our_register_names_only_files_that_exist():
    listed = tomllib.loads((ROOT / REGISTER).read_text(encoding="utf-8"))

    assert [name for name in listed if not (ROOT / name).is_file()] == []


@pytest.mark.parametrize(
    "source",
    [
        "def test_it():\n    pytest.skip('no printer')",
        "pytest.importorskip('printer', reason='no printer')\ndef test_it(): ...",
    ],
    ids=["test", "file"],
)
@pytest.mark.slow
def test_a_skip_gives_its_reason_and_in_ci_is_a_failure(project, source):
    (project / "tests/test_printing.py").write_text(f"import pytest\n{source}\n")

    at_home, reasons = lane(project)
    in_ci, failures = lane(project, AGENTEVOLVER_TESTS_STRICT="1")

    assert at_home == 0 and "no printer" in reasons, reasons
    assert in_ci != 0, "A test skipped in CI, and the run passed."
    assert "No test may skip here" in failures and "no printer" in failures


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_make_check_fails_if_any_one_of_its_steps_does(project):
    # Each program only notes its call, and fails if that is the chosen one.
    stand_in = '#!/bin/sh\necho "${0##*/} $*" >>"$CALLS"\ntest "${0##*/} $*" != "$FAILING"\n'
    for folder in ("frontend", "bin"):
        (project / folder).mkdir()
    for name in ("pytest", "ruff", "mypy", "npm"):
        (project / "bin" / name).write_text(stand_in)
        (project / "bin" / name).chmod(0o755)
    calls, path = project / "calls", f"{project / 'bin'}:{apart()['PATH']}"

    def check(failing):
        nothing_to_build = ("INSTALLED=", "NODE_MODULES=", "DASHBOARD=")
        env = apart(PATH=path, CALLS=str(calls), FAILING=failing)
        return run("make", "check", "BIN=bin", *nothing_to_build, cwd=project, env=env)

    status, output = check("")
    steps = calls.read_text().splitlines()

    assert status == 0, output
    assert {"pytest --cov", "npm test", "ruff check", "mypy "} <= set(steps)
    ignored = [step for step in steps if check(step)[0] == 0]
    assert not ignored, f"make check passes although {ignored} failed"
