from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentevolver.capability import InvalidRequest, TooLarge
from agentevolver.skill import Manual, parse_manual

PLAIN = "---\nname: menus\ndescription: Price a café menu.\n---\n\n# Menus\n\n---\nRound up.\n"


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode("cp1252"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-le"),
        PLAIN.replace(": ", ":\xa0").encode(),
        ("\n\n" + PLAIN.replace("---\n", "--- \t\n", 2).rstrip()).encode(),
        PLAIN.replace("description: Price a", "Description: >\n  Price\n  a").encode(),
        PLAIN.replace("menus", '"menus"  # mine\nmetadata:\n  version: 1.0\nother: [a]').encode(),
    ],
    ids=range(9),
)
def test_a_manual_means_the_same_however_it_was_saved(saved):
    assert parse_manual(saved, "menus") == Manual("menus", "Price a café menu.", "# Menus\n\n---\nRound up.")


@pytest.mark.parametrize(
    ("written", "description"),
    [
        ("description: Use when: x", "Use when: x"),
        ("description: Use when: x,\n  or when: y", "Use when: x, or when: y"),
        ("description:\tUse it", "Use it"),
        ("description:Use it", "Use it"),
        ("description: `git` helper", "`git` helper"),
        ('description: "Quoted" at first', '"Quoted" at first'),
        ("description: 'It''s: fine'\nlicense: see: file", "It's: fine"),
        ("description: |\n\tUse it", "Use it"),
        ("description: Fix issue #12 fast", "Fix issue"),
    ],
)
def test_frontmatter_with_a_slip_is_read_with_a_warning(written, description):
    manual = parse_manual(f"---\nname: menus\n{written}\n---\nBody".encode(), "menus")

    assert (manual.name, manual.description, manual.body) == ("menus", description, "Body")
    assert "Quote" in manual.warnings[0]


@pytest.mark.parametrize(
    ("written", "name", "warns"),
    [
        ("2048", "2048", False),
        ("no", "no", False),
        ("Cafe\u0301 Menus", "café-menus", True),
        ("../../up", "up", True),
        ("csv_sum", "csv_sum", True),
        ("x" * 70, "x" * 64, True),
    ],
)
def test_a_name_is_made_safe(written, name, warns):
    manual = parse_manual(f"---\nname: {written}\ndescription: D\n---".encode())

    assert (manual.name, bool(manual.warnings)) == (name, warns)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must begin with"),
        ("# Title\n---\ndescription: x\n---", "must begin with"),
        ("---\ndescription: x\nBody", "no closing line"),
        ("---\nname: a\n---\nBody", "no description"),
        ("---\n- a\n---\n", "not YAML"),
        ("---\ndescription:\n  when: x\n---\n", "must be text"),
        ("---\ndescription: x\n---\n" + "x" * 300_000, "over 262,144 bytes"),
    ],
    ids=range(7),
)
def test_an_unusable_manual_is_refused_with_the_cause(text, cause):
    with pytest.raises((InvalidRequest, TooLarge), match=cause):
        parse_manual(text.encode(), "a")


@given(
    st.lists(
        st.sampled_from(
            ["name:", "description:", *"\n \t\0\"'[]{}&*!|>#:a/.?-%", '"\\ud800"', '"\\UFFFFFFFF"']
        )
    )
)
def test_any_frontmatter_gives_a_refusal_or_a_manual_that_is_safe_to_show(pieces):
    with suppress(InvalidRequest):
        manual = parse_manual(f"---\ndescription: {''.join(pieces)}\n---".encode(), "a")
        assert manual.description.isprintable()
        assert manual.name.replace("-", "").isalnum()
