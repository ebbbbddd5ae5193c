"""Cutting lines into the pages that `read_file` returns."""

from collections.abc import Iterator

from agentevolver.capability import InvalidRequest

PAGE_LINES = 2000
PAGE_CHARS = 50_000


def clipped(text: str) -> tuple[str, int]:
    """Return as much as a page holds, and how many characters were left off its end."""
    return text[:PAGE_CHARS], max(len(text) - PAGE_CHARS, 0)


def page_of(
    path: str, lines: Iterator[tuple[str, int]], first: int, limit: int
) -> tuple[str, dict[str, object]]:
    """Return the text and the data of the page that begins at line `first`."""
    page: list[str] = []
    chars = number = 0
    following, any_clipped = None, False
    for number, (line, left_out) in enumerate(lines, 1):
        if number < first:
            continue
        if left_out:
            line += f"[{left_out:,} more characters on this line]\n"
        chars += len(line)
        if len(page) == limit or (page and chars > PAGE_CHARS):
            following = number
            break
        page.append(line)
        any_clipped = any_clipped or left_out > 0
    if not page and first > 1:
        raise InvalidRequest(f"{path} has only {number} lines.")
    text = "".join(page) or f"[{path} is empty]"
    if following:
        text += f"[Lines {first} to {following - 1}. Continue with offset={following}.]"
    return text, {
        "path": path,
        "offset": first,
        "lines": len(page),
        "next_offset": following,
        "clipped": any_clipped,
    }
