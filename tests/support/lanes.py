"""Which tests a run takes, and on how many processes.

Plain `pytest` is the quick lane. `pytest --cov` adds the slow and browser tests. Naming paths or
markers takes exactly those. The cluster's tests need services, so only `-m cluster` takes them.
"""

import os
import re

import pytest

MAX_WORKERS = 4
_NEVER_QUICK = re.compile(r"^pytestmark = \[?\s*pytest\.mark\.(slow|browser|cluster)\b", re.MULTILINE)


def is_whole_run(config):
    option = config.option
    narrowed = option.keyword or option.markexpr or option.deselect or option.ignore or option.ignore_glob
    narrowed = narrowed or getattr(option, "lf", False) or option.collectonly
    return not option.file_or_dir and not narrowed and config.invocation_params.dir == config.rootpath


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Share out a whole run. For a few tests, starting the workers would take longer than they save.

    Tests spend about half their time waiting for a socket, a process or the disk, so a core takes two.
    """
    cores = yield
    workers = cores if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ else 2 * cores
    return min(workers, MAX_WORKERS) if is_whole_run(config) else 0


def _is_quick_lane(config):
    return not (config.option.markexpr or config.option.file_or_dir or config.getoption("cov_source", None))


def pytest_ignore_collect(collection_path, config):
    """Spare each worker of the quick lane from importing the files of which it would run nothing."""
    if _is_quick_lane(config) and collection_path.match("test_*.py"):
        return bool(_NEVER_QUICK.search(collection_path.read_text(encoding="utf-8"))) or None
    return None


def pytest_collection_modifyitems(config, items):
    if config.option.markexpr:
        return
    left_out = {"cluster"}
    if _is_quick_lane(config):
        left_out |= {"slow", "browser"}
    dropped = {item for item in items if left_out & {marker.name for marker in item.iter_markers()}}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _strictly((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _strictly((yield))


def _strictly(report):
    """In CI everything is installed, so a skip, of a test or of a whole file, is a failure."""
    if report.skipped and os.environ.get("AGENTEVOLVER_TESTS_STRICT") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip here. {report.longrepr[2]}"
    return report
