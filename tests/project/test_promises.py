"""The Python names, the command line and the protocol break only where the changelog says so."""

import ast

import pytest

from tests.support.docs import written_blocks

from . import promising
from .checkout import own_files
from .promising import CHANGELOG, announced, broken, offered, recorded, updated
from .surfaces import SURFACES


@pytest.mark.parametrize("surface", SURFACES)
def test_every_promise_is_kept_and_every_addition_recorded(surface):
    old, new = recorded(surface), offered(surface)

    accepted = announced(CHANGELOG.read_text(encoding="utf-8"))
    breaks = list(dict.fromkeys(broken(old, new, accepted).values()))
    assert not breaks, f"Undo these breaks, or announce them as CONTRIBUTING.md says: {'; '.join(breaks)}"
    changed = sorted({key[0] for key in old.keys() | new.keys() if old.get(key) != new.get(key)})
    assert not changed, f"To record these changes, run `make generate`: {changed}"


def test_every_name_that_the_user_docs_import_is_promised():
    pages = [path for path in own_files() if path.parts[0] in ("README.md", "docs", "cookbook")]
    imported = {
        f"{node.module}.{each.name}".removeprefix("agentevolver.")
        for page in pages
        if page.suffix == ".md"
        for block in written_blocks(page, "python")
        for node in ast.walk(ast.parse(block))
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "agentevolver"
        for each in node.names
    }

    assert "run_agent" in imported
    assert imported - set(offered("python")["agentevolver", "has"]) == set()


@pytest.mark.parametrize(
    ("aspect", "narrow", "wide"),
    [
        ("has", ["a"], ["a", "b"]),
        ("begins", ["a"], ["a", "b"]),
        ("needs", ["a"], []),
        ("takes", ["=auto"], ["=auto", "=plan"]),
        ("takes", ["=auto", "integer"], ["number", "string"]),
        ("gives", ["null", "string"], ["string"]),
        ("gives", ["anything"], ["object"]),
        ("limits", ["maxLength=9"], ["maxLength=10"]),
        ("limits", ["minimum=1"], ["minimum=0"]),
        ("limits", ["pattern=^a"], []),
    ],
)
def test_offering_more_is_recorded_and_taking_it_back_is_a_break_that_recording_does_not_hide(
    aspect, narrow, wide
):
    less, more = (
        {("it", "is"): [1]} | ({("it", aspect): values} if values else {}) for values in (narrow, wide)
    )

    assert not broken(less, more) and updated(less, more) == more
    assert list(broken(more, less)) == [("it", aspect)] and updated(more, less) == more


def test_a_new_subject_may_need_anything_but_none_may_go_or_change_its_order():
    old = {("f()", "begins"): ["a", "b"]}

    assert not broken(old, old | {("g()", "needs"): ["a"]})
    assert broken(old, {("f()", "begins"): ["b", "a"]})
    assert list(broken(old, {}).values()) == ["f() is gone"] and updated(old, {}) == old


@pytest.mark.parametrize(
    ("changelog", "is_accepted"),
    [
        ("## Unreleased\n\n- **Breaks `other`, `demo --pause`.** Use `--wait`.\n\n## 0.1.0\n", True),
        ("## Unreleased\n\n- **Breaks `demo --pause`.**\n- Something else.\n", False),
        ("## Unreleased\n\n- `demo --pause` is faster.\n", False),
        ("## Unreleased\n\n- **Breaks `demo`.** Use something else than `demo --pause`.\n", False),
        ("## Unreleased\n\n## 0.2.0\n\n- **Breaks `demo --pause`.** Use `--wait`.\n", False),
    ],
    ids=["announced", "no upgrade step", "only mentioned", "another subject", "an earlier release"],
)
def test_recording_drops_a_promise_only_if_the_unreleased_changelog_announces_it(
    tmp_path, monkeypatch, changelog, is_accepted
):
    lines = [("demo", "is", ["a command"]), ("demo --pause", "is", ["a switch"])]
    monkeypatch.setattr(promising, "SURFACES", {"cli": lambda: lines})
    monkeypatch.setattr(promising, "FOLDER", tmp_path)
    monkeypatch.setattr(promising, "CHANGELOG", tmp_path / "CHANGELOG.md")
    promising.CHANGELOG.write_text(f"# Changelog\n\n{changelog}")
    promising.record("cli")

    lines.pop()
    promising.record("cli")

    assert list(broken(recorded("cli"), offered("cli")).values()) == (
        [] if is_accepted else ["demo --pause is gone"]
    )


def test_announcing_a_removal_covers_the_parts_of_what_is_gone_and_nothing_else():
    old = {(subject, "is"): [1] for subject in ("ext", "ext try", "ext try --json", "ext try-all")}

    breaks = broken(old, {("ext", "is"): [2]}, accepted={"ext", "ext try"})

    assert list(breaks.values()) == ["ext try-all is gone"]
