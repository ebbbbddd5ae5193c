from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentevolver.capability import InvalidRequest, TooLarge
from agentevolver.skill import SkillFile, parse_skill_file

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
def test_a_skill_file_means_the_same_however_it_was_saved(saved):
    assert parse_skill_file(saved, "menus") == SkillFile(
        "menus", "Price a café menu.", "# Menus\n\n---\nRound up."
    )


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
        ("description: Post in #ops fast", "Post in"),
    ],
)
def test_frontmatter_with_a_slip_is_read_with_a_warning(written, description):
    skill_file = parse_skill_file(f"---\nname: menus\n{written}\n---\nBody".encode(), "menus")

    assert (skill_file.name, skill_file.description, skill_file.body) == ("menus", description, "Body")
    assert "Quote" in skill_file.warnings[0]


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
    skill_file = parse_skill_file(f"---\nname: {written}\ndescription: D\n---".encode())

    assert (skill_file.name, bool(skill_file.warnings)) == (name, warns)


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
def test_an_unusable_skill_file_is_refused_with_the_cause(text, cause):
    with pytest.raises((InvalidRequest, TooLarge), match=cause):
        parse_skill_file(text.encode(), "a")


@given(
    st.lists(
        st.sampled_from(
            ["name:", "description:", *"\n \t\0\"'[]{}&*!|>#:a/.?-%", '"\\ud800"', '"\\UFFFFFFFF"']
        )
    )
)
def test_any_frontmatter_gives_a_refusal_or_a_skill_file_that_is_safe_to_show(pieces):
    with suppress(InvalidRequest):
        skill_file = parse_skill_file(f"---\ndescription: {''.join(pieces)}\n---".encode(), "a")
        assert skill_file.description.isprintable()
        assert skill_file.name.replace("-", "").isalnum()


def test_deep_brackets_are_given_up_on_early():
    """Far below Python's own limit, since the scanner's cost grows with the square of their depth."""
    skill = parse_skill_file(f"---\nname: a\ndescription: B.\nx: {'[' * 40}{']' * 40}\n---\nC.".encode())

    assert skill.description == "B." and "nested too deeply" in skill.warnings[0]
