"""Reading Markdown for services that have only a few styles, and making it safe to send."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it.token import Token

_TAG = re.compile(r"<(?=@|at\b|img\b|qqbot-)", re.IGNORECASE)
"""How Feishu, DingTalk, WeCom and QQ begin a mention or an image."""


class Span(NamedTuple):
    start: int
    length: int
    """Both are in UTF-16 units."""
    style: str
    """`strong`, `em`, `s`, `heading` or `code`."""


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def tokens(markdown: str, *, links: bool) -> Iterator["Token"]:
    """Yield one flat run of tokens, in which the space between blocks is text."""
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

    rules = ["fence", "heading", "backticks", "emphasis", "strikethrough", "escape"]
    parser = MarkdownIt("zero").enable([*rules, "link"] if links else rules)
    # A tg:// link is a mention, and one to a workspace's file leads nowhere.
    parser.validateLink = lambda url: url.startswith(("http://", "https://"))  # type: ignore[method-assign]
    line = 0
    for token in parser.parse(markdown):
        if token.map and token.type != "inline":
            if line:
                yield Token("text", "", 0, content="\n" * min(token.map[0] - line + 1, 2))
            line = token.map[1]
        yield from token.children or [token]


def plain_text(markdown: str) -> tuple[str, list[Span]]:
    """Return the text without its marks, which is never longer, and where each style applies."""
    pieces: list[str] = []
    spans: list[Span] = []
    starts: list[int] = []
    end = 0
    for token in tokens(markdown, links=False):
        pieces.append(token.content.rstrip() if token.type == "fence" else token.content)
        start, end = end, end + utf16_length(pieces[-1])
        if token.type in ("fence", "code_inline"):
            spans.append(Span(start, end - start, "code"))
        elif token.nesting > 0:
            starts.append(start)
        elif token.nesting < 0:
            start = starts.pop()
            spans.append(Span(start, end - start, token.type.removesuffix("_close")))
    if not (text := "".join(pieces)).strip():
        return markdown, []  # No service takes an empty message.
    return text, [span for span in spans if span.length and span.style != "paragraph"]


def defused(markdown: str) -> str:
    """Break the tags that mention people, and turn images, which load unasked, into links."""
    text = _TAG.sub("<\u200b", markdown.encode(errors="replace").decode())
    # An image needs an address, so code such as `vec![1]` can mostly stay as it is.
    return text.replace("![", "!\u200b[") if "](" in text or "]:" in text else text
