"""What a release offered, every later one keeps: the Python names, the command line and the protocol."""

import pytest

from .promising import broken, offered, recorded, with_additions
from .surfaces import SURFACES


@pytest.mark.parametrize("surface", SURFACES)
def test_every_promise_is_kept_and_every_addition_recorded(surface):
    old, new = recorded(surface), offered(surface)

    breaks = list(dict.fromkeys(broken(old, new).values()))
    assert not breaks, f"This breaks what users rely on (see CONTRIBUTING.md): {'; '.join(breaks)}"
    changed = sorted({key[0] for key in old.keys() | new.keys() if old.get(key) != new.get(key)})
    assert not changed, f"To promise these additions for good, run `make generate`: {changed}"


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

    assert not broken(less, more) and with_additions(less, more) == more
    assert list(broken(more, less)) == [("it", aspect)] and with_additions(more, less) == more


def test_a_new_subject_may_need_anything_but_none_may_go_or_change_its_order():
    old = {("f()", "begins"): ["a", "b"]}

    assert not broken(old, old | {("g()", "needs"): ["a"]})
    assert broken(old, {("f()", "begins"): ["b", "a"]})
    assert list(broken(old, {}).values()) == ["f() is gone"] and with_additions(old, {}) == old
