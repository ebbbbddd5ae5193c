"""Finding files by name and by content."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from agentevolver.capability import AgentEvolverError, Forbidden
from agentevolver.config import decode_text

from .ignoring import IgnoreRules, OuterRules, outer_rules
from .near_names import offering_near_names
from .patterns import alternatives, composed, matches, readings
from .server import Workspace
from .text import encoding_of
from .types import DirectoryEntry

GREP_HANDLER = f"{__package__}.worker:grep"
"""For a sandbox worker: one regular expression can run for years, and nothing interrupts a thread."""

MAX_ENTRIES = 200_000
MAX_SEARCHED_BYTES = 16 * 1024 * 1024
MAX_LINE_CHARS = 400
_DOCUMENTS = (".pdf", ".docx", ".docm", ".xlsx", ".xlsm")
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


@dataclass(slots=True)
class SearchResult:
    """What a search found, and what it could not look at."""

    items: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    encodings: dict[str, str] = field(default_factory=dict)
    """How each file that is not UTF-8 was read, where that may have decided what was found."""
    passed_over: bool = False
    """Whether the project's ignore rules left anything out."""
    unread: str = ""
    """A file that was left out because it is not text. One that `read_file` can read comes first."""
    searched: int = 0
    last_path: str = ""


class _OutOfTime(BaseException):
    """Not an `Exception`, so that nothing on the way swallows it."""


def glob(workspace: Workspace, pattern: str, limit: int) -> SearchResult:
    """Return the paths that match. `**` spans folders, and a pattern without a slash matches at any depth."""
    found = _paths(workspace, pattern, limit, IgnoreRules(workspace, outer_rules(workspace)))
    if found.passed_over and not found.items:
        found = _paths(workspace, pattern, limit, None)
        found.notes += ["Only paths that the project ignores match."] * bool(found.items)
    return found


def grep(request: dict[str, Any]) -> dict[str, Any]:
    """Answer with `items` (`path:line:text`), `notes` and `encodings`, or with a `refusal`."""
    workspace = Workspace.from_json(request["workspace"])
    found = SearchResult()
    try:
        with _stopping_after(request["seconds"], found):
            expression = re.compile(request["pattern"])
            encoding = encoding_of(b"", request["encoding"]) if request["encoding"] else None
            rules = IgnoreRules(workspace, OuterRules(*request["outer_rules"]))
            paths = _files(workspace, request["path"], request["glob"], found, rules)
            for line in _lines(workspace, expression, paths, encoding, found):
                if len(found.items) == request["limit"]:
                    found.notes.append(f"Only the first {request['limit']} are shown. Narrow the search.")
                    break
                found.items.append(line)
    except (re.error, RecursionError, OverflowError) as error:
        return {"refusal": f"The pattern is not a valid regular expression: {error}."}
    except AgentEvolverError as error:
        return {"refusal": error.message}
    if found.passed_over and not found.items:
        found.notes.append("What the project ignores was not searched. To search it, name it in `path`.")
    if found.unread and not found.items:
        name = found.unread.encode(errors="replace").decode()
        advice = "read_file reads PDF and Office files, and the shell's `grep -a` searches others."
        found.notes.append(f"Binary files were not searched, such as {name}. {advice}")
    return {"items": found.items, "notes": found.notes, "encodings": found.encodings}


@contextmanager
def _stopping_after(seconds: float, found: SearchResult) -> Iterator[None]:
    """A signal, since nothing else interrupts a regular expression in the middle of a line."""

    def stop(*_: object) -> None:
        raise _OutOfTime

    signal.signal(signal.SIGALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _OutOfTime:
        place = f" in {found.last_path}, its file number {found.searched:,}" if found.searched else ""
        found.notes.append(
            f"The search timed out after {seconds:g} s and stopped{place}, so there may be more. "
            "Narrow `path` or `glob`, or simplify the pattern."
        )


def _paths(workspace: Workspace, pattern: str, limit: int, rules: IgnoreRules | None) -> SearchResult:
    found = SearchResult()
    for entry in _matching(workspace, ".", pattern, found, rules):
        if len(found.items) == limit:
            found.notes.append(f"Only the first {limit} are shown. Narrow the pattern.")
            break
        found.items.append(entry.path + "/" * (entry.kind == "directory"))
    found.items.sort()
    return found


def _files(
    workspace: Workspace, path: str, pattern: str | None, found: SearchResult, rules: IgnoreRules
) -> Iterator[str]:
    if workspace.resolve(path).is_file():
        yield workspace.relative(path)
        return
    with offering_near_names(workspace, path):
        entries = _matching(workspace, path, pattern or "*", found, rules)
        yield from (each.path for each in entries if each.kind == "file")


def _lines(
    workspace: Workspace,
    expression: re.Pattern[str],
    paths: Iterator[str],
    chosen: str | None,
    found: SearchResult,
) -> Iterator[str]:
    for path in paths:
        found.searched, found.last_path = found.searched + 1, path
        with suppress(AgentEvolverError):
            chunk = workspace.read_range(path, 0, MAX_SEARCHED_BYTES)
            if (encoding := encoding_of(chunk.data, chosen)) is None:
                found.unread = path if path.lower().endswith(_DOCUMENTS) else found.unread or path
                continue
            named = {} if encoding.startswith("utf-8") else {path: encoding}
            if not expression.pattern.isascii():
                found.encodings |= named
            if not chunk.eof:
                found.notes.append(f"Only the first {MAX_SEARCHED_BYTES:,} bytes of {path} were searched.")
            text = decode_text(chunk.data, encoding)
            for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
                if match := expression.search(line) or _in_composed(expression, line):
                    found.encodings |= named
                    start = max(0, match.start() - MAX_LINE_CHARS // 2) if len(line) > MAX_LINE_CHARS else 0
                    yield f"{path}:{number}:{line[start : start + MAX_LINE_CHARS]}"


def _in_composed(expression: re.Pattern[str], line: str) -> re.Match[str] | None:
    """Text from macOS may have each accent as a character of its own."""
    return None if line.isascii() or expression.pattern.isascii() else expression.search(composed(line))


def _matching(
    workspace: Workspace, folder: str, pattern: str, found: SearchResult, rules: IgnoreRules | None
) -> Iterator[DirectoryEntry]:
    """Yield what matches, apart from what is generated or ignored, unless the folder or pattern names it."""
    spelled = [_segments(workspace, each) for each in alternatives(composed(pattern))]
    named = {segment for segments in spelled for segment in segments}
    patterns = [[readings(segment) for segment in segments] for segments in spelled]
    top = workspace.relative(folder)
    below = 0 if top == "." else top.count("/") + 1
    # The folders in which the ignore rules hold.
    ruled = {"" if top == "." else top} if rules and (top == "." or not rules.hides(top)) else set()
    entered: set[str] = set()

    for count, entry in enumerate(workspace.tree(folder, enter=lambda entry: entry.path in entered)):
        if count == MAX_ENTRIES:
            found.notes.append(f"The search stopped after {MAX_ENTRIES:,} entries.")
            return
        parts, is_folder = composed(entry.path).split("/"), entry.kind == "directory"
        if rules and entry.path.rpartition("/")[0] in ruled:
            if parts[-1] not in named and rules.ignores(entry.path, is_folder=is_folder):
                found.passed_over = True
                continue
            if is_folder and not (parts[-1] in named and rules.hides(entry.path)):
                ruled.add(entry.path)
        if is_folder and (entry.name not in GENERATED_FOLDERS or entry.name in named):
            entered.add(entry.path)
        if any(matches(each, parts) or (below and matches(each, parts[below:])) for each in patterns):
            yield entry


def _segments(workspace: Workspace, pattern: str) -> list[str]:
    if ".." in pattern.split("/"):
        raise Forbidden(f"{pattern} leads outside the workspace. Use a pattern without `..`.")
    if pattern.startswith("/"):
        pattern = f"./{workspace.relative(pattern)}"
    segments = [each for each in pattern.split("/") if each not in ("", ".")]
    return segments if "/" in pattern.rstrip("/") else ["**", *segments]
