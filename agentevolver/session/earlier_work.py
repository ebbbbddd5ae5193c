"""An agent's search of its own user's earlier tasks."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from agentevolver.capability import Context, InvalidRequest
from agentevolver.event import Event
from agentevolver.store import Transaction

from .passages import HAS_WORD, event_at, narrowed_to
from .search_text import MAX_QUERY_WORDS, fold, like_pattern
from .types import SCHEDULED

MAX_TASKS = 5
MAX_PASSAGES_PER_WORD = 500
MAX_QUERY_CHARS = 500
_PUNCTUATION = "\"'`.,;:!?()[]{}"
_FILLER = re.compile("an?|and|did|do|for|from|how|i|in|is|it|my|of|on|or|that|the|to|was|we|what|with")


@dataclass(frozen=True, slots=True)
class EarlierTask:
    task_id: str
    session_id: str
    seq_no: int
    """The event that matched best."""
    events: list[Event]
    """Its request, what was added to that, its scripts and its answer, in order."""


def words_of(query: str) -> list[str]:
    """Return the words to look for, folded. Common words such as `the` are left out."""
    given = [word.strip(_PUNCTUATION) or word for word in fold(query[:MAX_QUERY_CHARS]).split()]
    if not given:
        raise InvalidRequest("Give a few words that the earlier request, answer or script had.")
    telling = [word for word in given if not _FILLER.fullmatch(word)] or given
    singular = (word.removesuffix("s") if len(word) > 4 else word for word in telling)
    return [*dict.fromkeys(singular)][:MAX_QUERY_WORDS]


def search(tx: Transaction, ctx: Context, words: list[str]) -> list[EarlierTask]:
    """Return the tasks that have most of the words, a rare word counting for more, and then the latest."""
    reachable, values = _reachable(ctx)
    weights: dict[str, dict[str, float]] = defaultdict(dict)
    places: dict[str, dict[tuple[str, int], float]] = defaultdict(lambda: defaultdict(float))
    used_ms: dict[str, int] = {}
    for word in words:
        if (narrowed := narrowed_to(tx, [word])) is None:
            continue
        rows = tx.all(
            f"SELECT task_id, session_id, seq_no, updated_ms {reachable}{narrowed[0]}{HAS_WORD} "
            "ORDER BY updated_ms DESC, sessions.id DESC, seq_no DESC LIMIT ?",
            (*values, *narrowed[1], like_pattern(word), MAX_PASSAGES_PER_WORD),
        )
        weight = math.log(1 + MAX_PASSAGES_PER_WORD / max(len(rows), 1))
        for row in rows:
            weights[row["task_id"]][word] = weight
            places[row["task_id"]][row["session_id"], row["seq_no"]] += weight
            used_ms.setdefault(row["task_id"], row["updated_ms"])
    best = sorted(weights, key=lambda task: (sum(weights[task].values()), used_ms[task]), reverse=True)
    return [
        _read(tx, task_id, *max(places[task_id], key=places[task_id].__getitem__))
        for task_id in best[:MAX_TASKS]
    ]


def find(tx: Transaction, ctx: Context, task_id: str) -> EarlierTask | None:
    """Return one task, if a search could have found it."""
    reachable, values = _reachable(ctx)
    row = tx.one(
        f"SELECT session_id, seq_no {reachable} AND task_id = ? ORDER BY created_ms, seq_no LIMIT 1",
        (*values, task_id),
    )
    return _read(tx, task_id, row["session_id"], row["seq_no"]) if row else None


def _reachable(ctx: Context) -> tuple[str, tuple[str, ...]]:
    """Select the user's own passages, even for an operator, leaving out those of the current task."""
    scheduled = "" if ctx.source == SCHEDULED else f" AND source != '{SCHEDULED}'"
    return (
        "FROM sessions JOIN passages ON passages.session_id = sessions.id "
        f"WHERE owner = ? AND tenant = ? AND deleting = 0{scheduled} AND task_id != ? "
        "AND task_id NOT IN (SELECT task_id FROM hidden_tasks WHERE hidden_tasks.session_id = ?) "
        "AND task_id IS NOT NULL",
        (ctx.user.name, ctx.user.tenant, ctx.task_id or "", ctx.session_id or ""),
    )


def _read(tx: Transaction, task_id: str, session_id: str, seq_no: int) -> EarlierTask:
    rows = tx.all(
        "SELECT seq_no FROM passages WHERE session_id = ? AND task_id = ? ORDER BY seq_no",
        (session_id, task_id),
    )
    return EarlierTask(task_id, session_id, seq_no, [event_at(tx, session_id, row["seq_no"]) for row in rows])
