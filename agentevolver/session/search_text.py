"""The text that a search looks through, and how it is matched. No I/O."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import PurePosixPath

from agentevolver.event import Event
from agentevolver.tool import ToolStarted

MAX_PASSAGE_CHARS = 100_000
MAX_QUERY_WORDS = 16
EXCERPT_CHARS = 160
_LEAD_CHARS = 40

# Only the accents of Latin, Greek and Cyrillic letters. In other scripts a mark makes another word.
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"})
_CODE_ARGUMENTS = {"shell": "command", "python_run": "code"}
_SCRIPT_SUFFIXES = {".py", ".sh", ".bash", ".js", ".mjs", ".ts", ".rb", ".pl", ".r", ".sql", ".awk", ".jq"}


def fold(text: str) -> str:
    """Even out case, accents and Unicode forms, which the two databases do differently or not at all."""
    text = _UNSTORABLE.sub(" ", text)
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare.translate(_STROKED))


def text_of(event: Event) -> str:
    """Return a request, an answer, or the script that a call ran or wrote. Any other call gives nothing."""
    payload = event.payload
    if event.type != ToolStarted.type:
        return str(payload.get("content") or payload.get("text") or "")
    name, arguments = payload["name"], payload["arguments"]
    if name == "write_file":
        path, content = str(arguments.get("path", "")), str(arguments.get("content", ""))
        is_script = PurePosixPath(path).suffix.lower() in _SCRIPT_SUFFIXES or content.startswith("#!")
        return f"{path}\n{content}" if is_script else ""
    return str(arguments.get(_CODE_ARGUMENTS[name], "")) if name in _CODE_ARGUMENTS else ""


def like_pattern(word: str) -> str:
    """Return the pattern, for `LIKE ? ESCAPE '!'`, that finds `word` as it is written."""
    return "%" + word.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"


def excerpt(text: str, words: Sequence[str]) -> str:
    """Return one line of `text`, from shortly before the first of these folded words that it has."""
    return around(one_line(text, MAX_PASSAGE_CHARS), words, EXCERPT_CHARS)


def around(text: str, words: Sequence[str], max_chars: int) -> str:
    """As `excerpt`, but of any length and with its lines kept. Text that fits is returned whole."""
    if len(text) <= max_chars:
        return text
    folded = fold(text)
    place = next((found for word in words if (found := folded.find(word)) >= 0), 0)
    if len(folded) != len(text):
        place = bisect_left(range(len(text)), place, key=lambda length: len(fold(text[:length])))
    start = max(place - _LEAD_CHARS, 0)
    end = start + max_chars
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"


def one_line(text: str, max_chars: int) -> str:
    """Join the words with single spaces. A line that had to be cut ends with an ellipsis."""
    line = " ".join(text.lstrip()[: 4 * max_chars].replace("\0", " ").split())
    return line if len(line) <= max_chars else f"{line[: max_chars - 1].rstrip()}…"
