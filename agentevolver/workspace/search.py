"""Finding files by name and by content."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from agentevolver.capability import AgentEvolverError, Forbidden, InvalidRequest
from agentevolver.config import decode_text

from .server import Workspace
from .text import encoding_of
from .types import DirectoryEntry

GREP_HANDLER = f"{__package__}.worker:grep"
"""For a sandbox worker: one regular expression can run for years, and nothing interrupts a thread."""

MAX_ENTRIES = 200_000
MAX_PATTERN_CHARS = 1000
MAX_SEARCHED_BYTES = 16 * 1024 * 1024
MAX_LINE_CHARS = 400
_MAX_ALTERNATIVES = 64
GENERATED_FOLDERS = frozenset(
    (
        ".git",
        ".hg",
        ".svn",
        ".venv",
        "venv",
        "node_modules",
        "__pycache__",
        ".tox",
        ".mypy_cache",
        ".ruff_cache",
    )
)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


@dataclass(slots=True)
class SearchResult:
    """What a search found, and what it could not look at."""

    items: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    encodings: dict[str, str] = field(default_factory=dict)
    """How each file that is not UTF-8 was read, where that may have decided what was found."""


def glob(workspace: Workspace, pattern: str, limit: int) -> SearchResult:
    """Return the paths that match. `**` spans folders, and a pattern without a slash matches at any depth."""
    found = SearchResult()
    for entry in _matching(workspace, ".", pattern, found):
        if len(found.items) == limit:
            found.notes.append(f"Only the first {limit} are shown. Narrow the pattern.")
            break
        found.items.append(entry.path + "/" * (entry.kind == "directory"))
    found.items.sort()
    return found


def grep(request: dict[str, Any]) -> dict[str, Any]:
    """Answer with `items` (`path:line:text`), `notes` and `encodings`, or with a `refusal`."""
    workspace = Workspace(Path(request["root"]), Path(request["home"]), Path(request["users_home"]))
    found = SearchResult()
    try:
        expression = re.compile(request["pattern"])
        encoding = encoding_of(b"", request["encoding"]) if request["encoding"] else None
        paths = _files(workspace, request["path"], request["glob"], found)
        for line in _lines(workspace, expression, paths, encoding, found):
            if len(found.items) == request["limit"]:
                found.notes.append(f"Only the first {request['limit']} are shown. Narrow the search.")
                break
            found.items.append(line)
    except (re.error, RecursionError, OverflowError) as error:
        return {"refusal": f"The pattern is not a valid regular expression: {error}."}
    except AgentEvolverError as error:
        return {"refusal": error.message}
    return {"items": found.items, "notes": found.notes, "encodings": found.encodings}


def _files(workspace: Workspace, path: str, pattern: str | None, found: SearchResult) -> Iterator[str]:
    if workspace.resolve(path).is_file():
        yield workspace.relative(path)
    else:
        yield from (
            each.path for each in _matching(workspace, path, pattern or "*", found) if each.kind == "file"
        )


def _lines(
    workspace: Workspace,
    expression: re.Pattern[str],
    paths: Iterator[str],
    chosen: str | None,
    found: SearchResult,
) -> Iterator[str]:
    for path in paths:
        with suppress(AgentEvolverError):
            chunk = workspace.read_range(path, 0, MAX_SEARCHED_BYTES)
            if (encoding := encoding_of(chunk.data, chosen)) is None:
                continue
            named = {} if encoding.startswith("utf-8") else {path: encoding}
            if not expression.pattern.isascii():
                found.encodings |= named
            if not chunk.eof:
                found.notes.append(f"Only the first {MAX_SEARCHED_BYTES:,} bytes of {path} were searched.")
            text = decode_text(chunk.data, encoding)
            for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
                if match := expression.search(line):
                    found.encodings |= named
                    start = max(0, match.start() - MAX_LINE_CHARS // 2) if len(line) > MAX_LINE_CHARS else 0
                    yield f"{path}:{number}:{line[start : start + MAX_LINE_CHARS]}"


def _matching(
    workspace: Workspace, folder: str, pattern: str, found: SearchResult
) -> Iterator[DirectoryEntry]:
    patterns = [_segments(workspace, each) for each in _alternatives(pattern)]
    named = {segment for segments in patterns for segment in segments}
    top = workspace.relative(folder)
    below = 0 if top == "." else top.count("/") + 1

    def enter(entry: DirectoryEntry) -> bool:
        return entry.name not in GENERATED_FOLDERS or entry.name in named

    for count, entry in enumerate(workspace.tree(folder, enter=enter)):
        if count == MAX_ENTRIES:
            found.notes.append(f"The search stopped after {MAX_ENTRIES:,} entries.")
            return
        parts = entry.path.split("/")
        if any(_matches(each, parts) or (below and _matches(each, parts[below:])) for each in patterns):
            yield entry


def _alternatives(pattern: str) -> list[str]:
    if not 0 < len(pattern) <= MAX_PATTERN_CHARS:
        raise InvalidRequest(f"A pattern has 1 to {MAX_PATTERN_CHARS} characters.")
    done, waiting = [], [pattern]
    while waiting:
        if braces := _BRACES.search(text := waiting.pop()):
            waiting += [text[: braces.start()] + each + text[braces.end() :] for each in braces[1].split(",")]
        else:
            done.append(text)
        if len(done) + len(waiting) > _MAX_ALTERNATIVES:
            raise InvalidRequest(f"A pattern may have at most {_MAX_ALTERNATIVES} alternatives in braces.")
    return done


def _segments(workspace: Workspace, pattern: str) -> list[str]:
    if ".." in pattern.split("/"):
        raise Forbidden(f"{pattern} leads outside the workspace. Use a pattern without `..`.")
    if pattern.startswith("/"):
        pattern = f"./{workspace.relative(pattern)}"
    segments = [each for each in pattern.split("/") if each not in ("", ".")]
    return segments if "/" in pattern.rstrip("/") else ["**", *segments]


def _matches(segments: list[str], parts: list[str]) -> bool:
    # Every way of matching advances together, so many `**` cost no more than their number.
    reached = {0}
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], segment)}
        if not reached:
            return False
    return len(parts) in reached
