"""Cutting a reply to size."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentevolver.channel.splitting import split


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


def test_it_cuts_at_the_largest_unit_that_fits():
    assert split("One.\n```\na\n\nb\n```\nTwo.", 15) == ["One.", "```\na\n\nb\n```", "Two."]
    assert split("aa\nbb\n\ncc\ndd", 10) == ["aa\nbb", "cc\ndd"]
    assert split("aa bb\ncc dd", 9) == ["aa bb", "cc dd"]
    assert split("aaa bbb ccc", 9) == ["aaa bbb", "ccc"]
    assert split("😀😀😀", 5, utf16) == ["😀😀", "😀"]


def test_a_code_block_that_is_cut_is_reopened_and_keeps_its_indentation():
    assert split("````py\nif a:\n    ```\n````", 21) == ["````py\nif a:\n````", "````py\n    ```\n````"]


WORDS = st.text("ab😀大 ", max_size=60)
CODE = st.lists(WORDS, max_size=8).map(lambda lines: "\n".join(["```py", *lines, "```"]))


@given(st.lists(WORDS | CODE, max_size=12).map("\n".join), st.integers(20, 100))
@pytest.mark.slow
def test_every_piece_fits_and_is_balanced_and_nothing_is_lost(text, limit):
    pieces = split(text, limit, utf16)

    assert all(0 < utf16(piece) <= limit and piece.count("```") % 2 == 0 for piece in pieces)
    assert re.sub(r"```(py)?|\s", "", "\n".join(pieces)) == re.sub(r"```(py)?|\s", "", text)
