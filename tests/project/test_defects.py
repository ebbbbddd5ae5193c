"""A check that cannot fail is worse than none, so each is shown a defect, in a copy of the checkout."""

from contextlib import contextmanager
from xml.etree import ElementTree

import pytest

from tests.support.docs import ROOT

from .checkout import copy_checkout, run_pytest
from .defects import DEFECTS


def spoiled(root, defect):
    """Return the text of the defect's file with the defect in it."""
    path = root / defect.path
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    if defect.old is None:
        return text + defect.new
    assert text.count(defect.old) == 1, (
        f"{defect.path} holds {defect.old!r} {text.count(defect.old)} times, not once. "
        f"If that code has changed, update {defect.name!r} in tests/project/defects.py."
    )
    return text.replace(defect.old, defect.new)


@contextmanager
def planted(root, defect):
    path = root / defect.path
    original = path.read_bytes() if path.exists() else None

    def put(content):
        path.unlink() if content is None else path.write_bytes(content)
        # Python would miss an edit that keeps the size and falls in the same second.
        for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):
            compiled.unlink()

    put(spoiled(root, defect).encode())
    try:
        yield
    finally:
        put(original)


def outcomes(root, tests):
    """Return each test's outcome and message by name, and pytest's exit status and output."""
    report = root.with_name("report.xml")
    report.unlink(missing_ok=True)
    options = ("-oaddopts=", "--tb=short", f"--junitxml={report}", f"--basetemp={root.with_name('tmp')}")
    status, output = run_pytest(
        root, *options, *(f"tests/{test}" for test in tests), plugins=("asyncio", "timeout")
    )
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    found = {
        case.get("name"): (case[0].tag, case[0].get("message")) if len(case) else ("passed", "")
        for case in reversed(cases)  # A second entry of one test is only about its teardown.
    }
    return found, status, output


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return copy_checkout(tmp_path_factory.mktemp("defects") / "checkout")


@pytest.fixture(scope="module")
def clean_run(request, copy):
    """One run, without any defect, of the tests that the selected defects name."""
    ours = [item for item in request.session.items if item.module is request.module]
    named = {item.callspec.params["defect"].test for item in ours if "clean_run" in item.fixturenames}
    return outcomes(copy, sorted(named))


@pytest.mark.slow
@pytest.mark.release
@pytest.mark.timeout(600)
@pytest.mark.parametrize("defect", DEFECTS, ids=lambda defect: f"{defect.guards}: {defect.name}")
def test_the_named_test_passes_without_the_defect_and_fails_because_of_it(copy, clean_run, defect):
    name = defect.test.partition("::")[2]
    found, _, output = clean_run
    outcome, message = found.get(name, ("missing", output))
    if outcome == "skipped":
        pytest.skip(message)
    assert outcome == "passed", f"{defect.test} must first pass on the clean copy:\n{message}"

    with planted(copy, defect):
        found, status, output = outcomes(copy, [defect.test])

    outcome, message = found.get(name, ("missing", ""))
    assert (status, outcome) == (1, "failure"), f"{defect.test} did not catch it:\n{output}"
    assert defect.symptom in message, f"{defect.test} failed for another reason:\n{message}"


def test_every_defect_still_fits_its_file_and_names_a_test_that_exists():
    for defect in DEFECTS:
        spoiled(ROOT, defect)
        path, _, name = defect.test.partition("[")[0].partition("::")
        assert f"def {name}(" in (ROOT / "tests" / path).read_text(encoding="utf-8"), (
            f"tests/{path} has no {name}. Update {defect.name!r} in tests/project/defects.py."
        )


def test_each_invariant_has_a_defect():
    assert {f"invariant {number}" for number in range(1, 13)} <= {defect.guards for defect in DEFECTS}
