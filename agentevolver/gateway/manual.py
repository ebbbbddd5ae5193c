"""Searching the manual. It is small enough to read whole each time."""

import re
from collections.abc import Iterable, Iterator

from .results import Document, DocumentMatch

MAX_MATCHES = 30
EXCERPT_CHARS = 200
_LINK = re.compile(r"!?\[([^\]\n]*)\]\([^)\n]*\)")
_MARKS = re.compile(r"```\w*|`|\*\*|---+")


def search(pages: Iterable[Document], query: str) -> list[DocumentMatch]:
    """Return the sections with every word: first those that are headed by them, then those with the most."""
    words = query.lower().split()
    found = []
    for page in pages if words else ():
        for heading, text in _sections(page):
            named, body = heading.lower(), text.lower()
            if all(word in named or word in body for word in words):
                rank = (sum(word in named for word in words), sum(map(body.count, words)))
                first = min((body.find(word) for word in words if word in body), default=0)
                excerpt = _excerpt(text, first)
                match = DocumentMatch(path=page.path, title=page.title, heading=heading, excerpt=excerpt)
                found.append((rank, match))
    found.sort(key=lambda each: each[0], reverse=True)
    return [match for _, match in found[:MAX_MATCHES]]


def _sections(page: Document) -> Iterator[tuple[str, str]]:
    sections: list[tuple[str, list[str]]] = []
    in_code = False
    for line in page.content.split("\n"):
        in_code ^= line.startswith("```")
        if not in_code and (heading := re.match(r"#{1,4} +(.+)", line)):
            sections.append((heading[1], []))
        elif sections:
            sections[-1][1].append(line)
    return ((_plain(title), _plain(" ".join(lines))) for title, lines in sections)


def _plain(markdown: str) -> str:
    return " ".join(_MARKS.sub("", _LINK.sub(r"\1", markdown)).replace("|", " ").split())


def _excerpt(text: str, at: int) -> str:
    start = text.rfind(" ", 0, max(0, at - EXCERPT_CHARS // 4)) + 1
    end = start + EXCERPT_CHARS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
