"""This module's rows."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from agentevolver.component import Key, fingerprint
from agentevolver.model import Usage
from agentevolver.store import Row, Transaction, now_ms, placeholders
from agentevolver.undo import TaskUndone

from .types import Decision, FinishedTask, Sign, SuggestionKind, Terms

MAX_SIGNS = 100
MAX_SUGGESTIONS = 100
MAX_MEASURED = 1000
TASKS_PER_KEY = 6
MAX_COMPARED = 24
_SIGNS = (
    "SELECT task.*, kind, subject, record FROM learning_signs AS sign "
    "JOIN learning_tasks AS task USING (task_id)"
)


def save_task(tx: Transaction, task: FinishedTask, used: Iterable[str], *, undone: bool) -> bool:
    """Return whether it is new."""
    if not tx.execute(
        "INSERT INTO learning_tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        (
            *(task.task_id, task.session_id, task.owner, task.seq_no, task.finished_ms, task.duration_ms),
            *(task.steps, task.usage.model_dump_json(), int(undone)),
        ),
    ):
        return False
    for digest in used:
        tx.execute("INSERT INTO learning_uses VALUES (?, ?)", (task.task_id, digest))
    return True


def tasks_using(tx: Transaction, digests: Sequence[str], owner: str | None) -> list[FinishedTask]:
    """Return the tasks, of one owner or of all, that used any of these versions and were not undone."""
    rows = tx.all(
        "SELECT * FROM learning_tasks WHERE undone = 0 AND owner = COALESCE(?, owner) AND task_id IN "
        f"(SELECT task_id FROM learning_uses WHERE digest IN ({placeholders(digests)}))",
        (owner, *digests),
    )
    return [_task(row) for row in rows]


def note_undo(tx: Transaction, event: TaskUndone) -> None:
    tx.execute("UPDATE learning_tasks SET undone = ? WHERE task_id = ?", (int(not event.redo), event.task_id))


def save_sign(tx: Transaction, sign: Sign, keys: Sequence[int] = ()) -> None:
    task = sign.task
    record = [sign.said, [sorted(each) for each in sign.terms], sign.script, sign.call_id]
    tx.execute(
        "INSERT INTO learning_signs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        (task.task_id, sign.kind, task.owner, sign.subject, task.finished_ms, json.dumps(record)),
    )
    if keys:
        tx.execute(
            f"INSERT INTO learning_keys VALUES {', '.join(['(?, ?, ?)'] * len(keys))}",
            [value for key in keys for value in (task.task_id, key, task.finished_ms)],
        )


def nearby_signs(tx: Transaction, owner: str, kind: SuggestionKind, keys: Sequence[int]) -> list[Sign]:
    """Return the signs that share most of these keys, among the latest few that have each."""
    if not keys:
        return []
    latest = f"SELECT task_id FROM learning_keys WHERE hash = ? ORDER BY time_ms DESC LIMIT {TASKS_PER_KEY}"
    rows = tx.all(
        " UNION ALL ".join(f"SELECT task_id FROM ({latest}) AS k{at}" for at in range(len(keys))), keys
    )
    ids = [each for each, _ in Counter(row["task_id"] for row in rows).most_common(MAX_COMPARED)]
    # Chosen here and not in SQL, which might then read all of the owner's signs.
    rows = tx.all(f"{_SIGNS} WHERE sign.task_id IN ({placeholders(ids)})", ids)
    return [_sign(row) for row in rows if (row["owner"], row["kind"]) == (owner, kind)]


def signs_of(tx: Transaction, decision: Decision, limit: int = MAX_SIGNS) -> list[Sign]:
    """Return the latest signs of tasks that were not undone, oldest first."""
    rows = tx.all(
        f"{_SIGNS} WHERE sign.owner = ? AND kind = ? AND subject = ? AND undone = 0 "
        "ORDER BY time_ms DESC, sign.task_id DESC LIMIT ?",
        (decision.owner, decision.kind, decision.subject, limit),
    )
    return [_sign(row) for row in reversed(rows)]


def join_groups(tx: Transaction, group: Decision, subject: str) -> None:
    tx.execute(
        "UPDATE learning_signs SET subject = ? WHERE owner = ? AND kind = ? AND subject = ?",
        (subject, group.owner, group.kind, group.subject),
    )


def leave_group(tx: Transaction, task_id: str, kind: SuggestionKind) -> None:
    tx.execute("UPDATE learning_signs SET subject = task_id WHERE task_id = ? AND kind = ?", (task_id, kind))


def undecided(owner: str, kind: SuggestionKind, subject: str) -> Decision:
    return Decision(f"g_{fingerprint([owner, kind, subject])[:16]}", owner, kind, subject)


def add_suggestion(tx: Transaction, decision: Decision) -> bool:
    """Return whether it is new. One that is not moves to the top of its owner's list."""
    if tx.execute("UPDATE suggestions SET noticed_ms = ? WHERE id = ?", (now_ms(), decision.id)):
        return False
    return bool(
        tx.execute(
            "INSERT INTO suggestions (id, owner, kind, subject, noticed_ms) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT DO NOTHING",
            (decision.id, decision.owner, decision.kind, decision.subject, now_ms()),
        )
    )


def find_suggestion(tx: Transaction, suggestion_id: str) -> Decision | None:
    row = tx.one("SELECT * FROM suggestions WHERE id = ?", (suggestion_id,))
    return _decision(row) if row else None


def suggestions_of(tx: Transaction, owner: str, *, dismissed: bool = False) -> list[Decision]:
    rows = tx.all(
        "SELECT * FROM suggestions WHERE owner = ? AND dismissed = ? ORDER BY noticed_ms DESC LIMIT ?",
        (owner, int(dismissed), MAX_SUGGESTIONS),
    )
    return [_decision(row) for row in rows]


def repeated_work(tx: Transaction, owner: str | None) -> list[Decision]:
    """Return such suggestions of one owner or of all, whatever became of them. Accepted ones come first."""
    rows = tx.all(
        "SELECT * FROM suggestions WHERE kind = 'repeated_work' AND owner = COALESCE(?, owner) "
        "ORDER BY accepted_ms IS NULL, noticed_ms DESC LIMIT ?",
        (owner, MAX_MEASURED),
    )
    return [_decision(row) for row in rows]


def accepted_in(tx: Transaction, session_id: str | None) -> Decision | None:
    row = tx.one("SELECT * FROM suggestions WHERE session_id = ?", (session_id,))
    return _decision(row) if row else None


def dismiss(tx: Transaction, decision: Decision) -> None:
    add_suggestion(tx, decision)
    tx.execute("UPDATE suggestions SET dismissed = 1 WHERE id = ?", (decision.id,))


def accept(
    tx: Transaction,
    decision: Decision,
    session_id: str,
    task_id: str,
    shown: Iterable[str],
    hidden: Collection[str],
) -> None:
    add_suggestion(tx, decision)
    tx.execute(
        "UPDATE suggestions SET dismissed = 0, accepted_ms = ?, session_id = ?, task_id = ? WHERE id = ?",
        (now_ms(), session_id, task_id, decision.id),
    )
    tx.execute("DELETE FROM learning_runs WHERE suggestion_id = ?", (decision.id,))
    for run in (*shown, *hidden):
        tx.execute("INSERT INTO learning_runs VALUES (?, ?, ?)", (decision.id, run, int(run in hidden)))


def runs_of(tx: Transaction, decision: Decision) -> list[tuple[FinishedTask, bool]]:
    """Return the tasks that it was accepted with, and whether each is hidden. Hidden ones come last."""
    rows = tx.all(
        "SELECT task.*, hidden FROM learning_runs JOIN learning_tasks AS task USING (task_id) "
        "WHERE suggestion_id = ? AND undone = 0 ORDER BY hidden, finished_ms",
        (decision.id,),
    )
    return [(_task(row), bool(row["hidden"])) for row in rows]


def note_component(tx: Transaction, decision: Decision, key: Key, task_id: str | None) -> None:
    tx.execute(
        "INSERT INTO learned_components VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        (key.id, decision.id, task_id),
    )


def components_from(tx: Transaction, decision: Decision) -> list[Key]:
    rows = tx.all(
        "SELECT component FROM learned_components WHERE suggestion_id = ? ORDER BY component", (decision.id,)
    )
    return [Key.parse(row["component"]) for row in rows]


def origin_of(tx: Transaction, key: Key) -> Decision | None:
    """Return the first suggestion that led to a component."""
    row = tx.one(
        "SELECT suggestions.* FROM learned_components JOIN suggestions ON id = suggestion_id "
        "WHERE component = ? ORDER BY accepted_ms LIMIT 1",
        (key.id,),
    )
    return _decision(row) if row else None


def spent_since(tx: Transaction, time_ms: int) -> tuple[int, float]:
    rows = tx.all("SELECT tokens, cost_usd FROM learning_spending WHERE time_ms >= ?", (time_ms,))
    return sum(row["tokens"] for row in rows), sum(row["cost_usd"] for row in rows)


def reserve(tx: Transaction, task_id: str, tokens: int, cost_usd: float) -> None:
    tx.execute("INSERT INTO learning_spending VALUES (?, ?, ?, ?)", (task_id, now_ms(), tokens, cost_usd))


def settle(tx: Transaction, task_id: str, usage: Usage) -> None:
    tx.execute(
        "UPDATE learning_spending SET tokens = ?, cost_usd = ? WHERE task_id = ?",
        (usage.input_tokens + usage.output_tokens, usage.cost_usd or 0.0, task_id),
    )


def _task(row: Row) -> FinishedTask:
    names = ("task_id", "session_id", "owner", "seq_no", "finished_ms", "duration_ms", "steps")
    return FinishedTask(**{name: row[name] for name in names}, usage=Usage.model_validate_json(row["usage"]))


def _sign(row: Row) -> Sign:
    said, terms, script, call_id = json.loads(row["record"])
    return Sign(
        _task(row),
        row["kind"],
        row["subject"],
        said,
        Terms(*map(frozenset, terms)),
        script,
        call_id,
    )


def _decision(row: Row) -> Decision:
    names = ("id", "owner", "kind", "subject", "accepted_ms", "session_id", "task_id")
    return Decision(**{name: row[name] for name in names}, dismissed=bool(row["dismissed"]))
