"""The text that a search looks through, and how it is matched."""

import unicodedata

from agentevolver.event import Event
from agentevolver.store import Transaction

NAME_SEQ = 1
"""A session's present name is filed under its first event."""
MAX_PASSAGE_CHARS = 100_000
EXCERPT_CHARS = 160
_LEAD_CHARS = 40


def fold(text: str) -> str:
    """Even out case and Unicode forms, which SQLite's LIKE and PostgreSQL's do differently or not at all."""
    return unicodedata.normalize("NFKC", text.replace("\0", " ")).casefold()


def file_passage(tx: Transaction, session_id: str, seq_no: int, text: str) -> None:
    tx.execute(
        "INSERT INTO passages (session_id, seq_no, folded) VALUES (?, ?, ?) "
        "ON CONFLICT (session_id, seq_no) DO UPDATE SET folded = excluded.folded",
        (session_id, seq_no, fold(text[:MAX_PASSAGE_CHARS])),
    )


def copy_passages(tx: Transaction, origin_id: str, session_id: str, last_seq: int) -> None:
    """Give a fork its origin's passages up to `last_seq`, except the name."""
    tx.execute(
        "INSERT INTO passages (session_id, seq_no, folded) SELECT CAST(? AS TEXT), seq_no, folded "
        "FROM passages WHERE session_id = ? AND seq_no > ? AND seq_no <= ?",
        (session_id, origin_id, NAME_SEQ, last_seq),
    )


def file_event(tx: Transaction, event: Event) -> None:
    """Make a request or an answer searchable, as the log has it: redacted."""
    file_passage(tx, event.stream, event.seq_no, words_of(event.payload))


def words_of(payload: dict[str, object]) -> str:
    return str(payload.get("content") or payload.get("text") or "")


def like_pattern(word: str) -> str:
    """Return the pattern, for `LIKE ? ESCAPE '!'`, that finds `word` as it is written."""
    return "%" + word.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"


def excerpt(text: str, word: str) -> str:
    """Return one line of `text` from shortly before `word`, which is folded."""
    line = one_line(text, MAX_PASSAGE_CHARS)
    start = max(fold(line).find(word) - _LEAD_CHARS, 0)
    end = start + EXCERPT_CHARS
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"


def one_line(text: str, max_chars: int) -> str:
    return " ".join(text.lstrip()[: 4 * max_chars].replace("\0", " ").split())[:max_chars]
