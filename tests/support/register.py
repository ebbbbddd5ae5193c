"""The dark-file register, applied after `pytest --cov`.

A source file is dark when it has functions and the suite runs no line of any. Each dark file must be
in `tests/dark_files.toml` with the reason that a test cannot reach it, and nothing else may be.
"""

import ast
import tomllib

import coverage
import pytest

from .lanes import is_whole_run

REGISTER = "tests/dark_files.toml"
_VERDICT = pytest.StashKey[list[str]]()


def working_lines(source):
    """Return the lines that only a call runs, as opposed to imports and definitions."""
    lines = set()
    for function in ast.walk(ast.parse(source)):
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            for statement in function.body:
                if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
                    # A body on the line of its `def` is marked as run by the definition alone.
                    lines.update(range(max(statement.lineno, function.lineno + 1), statement.end_lineno + 1))
    return lines


def complaints(root, lines_run):
    """Compare the register with the truth, given a function from a path to the lines that ran."""
    listed = tomllib.loads((root / REGISTER).read_text(encoding="utf-8"))
    dark = {
        path.relative_to(root).as_posix()
        for path in (root / "agentevolver").rglob("*.py")
        if (lines := working_lines(path.read_text(encoding="utf-8")))
        and not lines & set(lines_run(path) or ())
    }
    return [
        *(
            f"{name} is dark and not listed: test it, or give the reason"
            for name in sorted(dark - set(listed))
        ),
        *(
            f"{name} is listed but {'now covered' if (root / name).exists() else 'gone'}: remove it"
            for name in sorted(set(listed) - dark)
        ),
        *(f"{name} is listed without a reason" for name, reason in listed.items() if not reason.strip()),
    ]


def pytest_sessionfinish(session, exitstatus):
    config = session.config
    if not config.getoption("cov_source", None) or hasattr(config, "workerinput"):
        return
    if not is_whole_run(config) or exitstatus != pytest.ExitCode.OK:
        config.stash[_VERDICT] = ["It stands down: only a whole, passing run can say what is dark."]
        return
    measured = coverage.Coverage()
    measured.load()
    data = measured.get_data()
    found = complaints(config.rootpath, lambda path: data.lines(str(path)))
    config.stash[_VERDICT] = found or [f"Every dark file is in {REGISTER}, and nothing else is."]
    if found:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if _VERDICT in config.stash:
        terminalreporter.section("dark-file register")
        for line in config.stash[_VERDICT]:
            terminalreporter.write_line(line)
