"""However a reply is cut into deltas, the same lines are printed."""

from hypothesis import given, settings
from hypothesis import strategies as st

from agentevolver.terminal.canvas import Canvas
from agentevolver.terminal.markdown import Blocks, Prose

PIECES = [
    "# Title\n",
    "Plain words.\n",
    "Underlined\n---\n",
    "\n",
    "1. one\n\n2. two\n",
    "- outer\n\n  continued\n",
    "```\ncode\n\n# not a heading\n```\n",
    "| a | b |\n| - | - |\n| 1 | 2 |\n",
    "> quoted\n",
    "[name]: https://example.com\n",
]


def printed(*sources):
    return [line.split() for source in sources for line in Canvas().lines(Prose(source)) if line]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join), st.integers(1, 30))
def test_streaming_prints_what_the_whole_text_would(text, size):
    stream = Blocks()

    blocks = [block for at in range(0, len(text), size) for block in stream.feed(text[at : at + size])]

    assert printed(*blocks, *stream.finish(text)) == printed(text)


def test_a_finished_block_is_let_go_before_the_reply_ends():
    assert list(Blocks().feed("First.\n\nSecond.\nThi")) == ["First.\n\n"]


def test_the_preview_of_a_long_block_is_bounded_and_still_code():
    stream = Blocks()

    assert not list(stream.feed("```python\n" + "x = 1\n" * 5000 + "last"))
    assert stream.preview(rows=10) == "```python\n" + "x = 1\n" * 10 + "last"


def test_tags_addresses_and_wide_cells_are_never_hidden():
    source = f"<div>a</div>\n\n[here](https://example.com/b)\n\n| c |\n| - |\n| {'z' * 300} |\n"

    text = "".join(Canvas().lines(Prose(source)))

    assert "<div>a</div>" in text and "https://example.com/b" in text and text.count("z") == 300
