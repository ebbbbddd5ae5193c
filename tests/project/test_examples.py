"""The check that the manual's code is executed, tried on a project whose tests only pretend to."""

import shutil

import pytest

from tests.support.docs import ROOT

from .checkout import run_pytest

PAGE = {
    "python": [
        "here = 1",
        "child = 1",
        "compiled = 1",
        "raise ValueError('swallowed')",
        "raise ValueError('broken')",
        "at_import = 1",
        "slow = 1",
    ],
    "sh": ["echo one\necho two"],
}
TESTS = """\
import contextlib, subprocess, sys
import pytest
from tests.support.docs import code_blocks

AT_IMPORT = code_blocks("page.md")[5]

def test_here():
    exec(code_blocks("page.md")[0], {})

def test_in_a_child():
    subprocess.run([sys.executable, "-c", code_blocks("page.md")[1]], check=True)

def test_only_compiles():
    compile(code_blocks("page.md")[2], "page.md", "exec")

def test_swallows_the_error():
    with contextlib.suppress(ValueError):
        exec(code_blocks("page.md")[3], {})

def test_runs_half():
    subprocess.run(code_blocks("page.md", "sh")[0].splitlines()[0].split(), check=True)

@pytest.mark.release
def test_left_out_of_this_lane():
    exec(AT_IMPORT, {})
    exec(code_blocks("page.md")[6], {})
"""
BROKEN = """\
from tests.support.docs import code_blocks

def test_broken():
    exec(code_blocks("page.md")[4], {})
"""


@pytest.mark.slow
def test_a_block_that_is_broken_or_taken_and_not_executed_fails_the_run(tmp_path):
    for name in ("support/docs.py", "support/examples.py"):
        (tmp_path / "tests" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "tests" / name, tmp_path / "tests" / name)
    (tmp_path / "tests/terminal").mkdir()
    files = {
        "page.md": "".join(f"```{kind}\n{code}\n```\n" for kind, blocks in PAGE.items() for code in blocks),
        "pytest.ini": "[pytest]\nmarkers = release\n",
        "tests/__init__.py": "",
        "tests/terminal/emulator.py": "class Terminal:\n    send = None\n",
        "tests/conftest.py": 'pytest_plugins = ["tests.support.examples"]\n',
        "tests/test_page.py": TESTS,
        "tests/test_broken.py": BROKEN,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    status, output = run_pytest(tmp_path, "-n1", "-m", "not release", "-rN", plugins=("xdist",))

    assert status == 1 and "1 failed, 5 passed, 1 error" in output and "ValueError: broken" in output, output
    assert [line for line in output.splitlines() if "was taken" in line] == [
        *(f"code_blocks('page.md', 'python')[{n}] was taken, but never ran to its end" for n in (5, 2, 3)),
        "code_blocks('page.md', 'sh')[0] was taken, but nothing ran `echo two`",
    ]
