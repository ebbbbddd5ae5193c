"""Which tests a run takes.

Plain `pytest` is the quick lane. `pytest --cov` adds the slow and browser tests. Naming paths or
markers takes exactly those. The cluster's tests need services, so only `-m cluster` takes them.
"""

import os

import pytest


def is_whole_run(config):
    option = config.option
    narrowed = option.keyword or option.markexpr or option.deselect or option.ignore or option.ignore_glob
    narrowed = narrowed or getattr(option, "lf", False) or option.collectonly
    return not option.file_or_dir and not narrowed and config.invocation_params.dir == config.rootpath


def pytest_collection_modifyitems(config, items):
    if config.option.markexpr:
        return
    left_out = {"cluster"}
    if not config.option.file_or_dir and not config.getoption("cov_source", None):
        left_out |= {"slow", "browser"}
    dropped = [item for item in items if left_out & {marker.name for marker in item.iter_markers()}]
    config.hook.pytest_deselected(items=dropped)
    items[:] = [item for item in items if item not in dropped]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything is installed, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("AGENTEVOLVER_TESTS_STRICT") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip here. {report.longrepr[2]}"
    return report
