"""Real calls, kept for replay and repair. They belong to the session that made them."""

import json
from dataclasses import dataclass

from agentevolver.capability import NotFound, User
from agentevolver.event import RUNTIME_STREAM, stream_exists
from agentevolver.store import Transaction

from ..text import fitting, show
from ..types import Json, Key
from ..views import RecordedCall
from .files import drop_unwanted_files, note_recorded_files

MAX_REPLAYABLE = 50
MAX_FAILED = 20
MAX_SHOWN_ARGUMENT_BYTES = 32_000


@dataclass(frozen=True, slots=True)
class Recording:
    """A call, ready to be stored."""

    call: RecordedCall
    owner: str
    time_ms: int
    body: Json
    """What a bench needs to run it again."""
    replayable: bool


def save_recording(tx: Transaction, recording: Recording) -> str | None:
    """Store a call, or refresh the same one made before. Return its id, unless its session is gone."""
    call = recording.call
    stream = call.session_id or RUNTIME_STREAM
    if not stream_exists(tx, stream):
        return None
    arguments = call.arguments
    if len(json.dumps(arguments)) > MAX_SHOWN_ARGUMENT_BYTES:
        arguments = {"(cut)": show(arguments)}
    tx.execute(
        "INSERT INTO recorded_calls (id, stream, component, owner, call_id, time_ms, replayable, kept, "
        "record, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
        "call_id = excluded.call_id, time_ms = excluded.time_ms, replayable = excluded.replayable, "
        "kept = excluded.kept, record = excluded.record, body = excluded.body WHERE recorded_calls.kept = 0",
        (
            *(call.recorded_call, stream, call.key.id, recording.owner, call.call_id, recording.time_ms),
            *(int(recording.replayable), int(call.kept)),
            *(call.model_copy(update={"arguments": arguments}).model_dump_json(), json.dumps(recording.body)),
        ),
    )
    note_recorded_files(tx, call.recorded_call, recording.body)
    return call.recorded_call


def prune_recordings(tx: Transaction, key: Key) -> None:
    """Delete a component's older calls, but none that caused a rollback. Crashes are deleted last."""
    for replayable, limit in ((1, MAX_REPLAYABLE), (0, MAX_FAILED)):
        rows = tx.all(
            "SELECT id FROM recorded_calls WHERE component = ? AND replayable = ? AND kept = 0 "
            "ORDER BY record LIKE ? DESC, time_ms DESC",
            (key.id, replayable, "%" if replayable else '%"outcome":"crashed"%'),
        )
        for row in rows[limit:]:
            tx.execute("DELETE FROM recorded_calls WHERE id = ?", (row["id"],))
    drop_unwanted_files(tx)


def visible_calls(tx: Transaction, key: Key, user: User, only: str | None) -> list[RecordedCall]:
    """Return a component's calls, newest first: all for an operator, and for anyone else their own."""
    rows = tx.all(
        "SELECT id, owner, record FROM recorded_calls WHERE component = ? ORDER BY time_ms DESC", (key.id,)
    )
    rows = [
        row for row in rows if only in (None, row["id"]) and (user.is_operator or row["owner"] == user.name)
    ]
    if only is not None and not rows:
        raise NotFound("There is no such recorded call. It goes when its session is deleted.")
    return fitting(RecordedCall.model_validate_json(row["record"]) for row in rows)


def recorded_stream(tx: Transaction, recorded_call: str) -> str | None:
    """Return the stream that a call goes with, unless the call is gone."""
    row = tx.one("SELECT stream FROM recorded_calls WHERE id = ?", (recorded_call,))
    return str(row["stream"]) if row else None


def keep_recording(tx: Transaction, recorded_call: str | None) -> None:
    tx.execute("UPDATE recorded_calls SET kept = 1 WHERE id = ?", (recorded_call,))


def find_recording(tx: Transaction, stream: str, call_id: str) -> tuple[RecordedCall, Json] | None:
    """Return the latest recording of a call, and its body."""
    row = tx.one(
        "SELECT record, body FROM recorded_calls WHERE stream = ? AND call_id = ? ORDER BY time_ms DESC",
        (stream, call_id),
    )
    return (RecordedCall.model_validate_json(row["record"]), json.loads(row["body"])) if row else None
