"""How a run ended, and what follows from that: a delivery, a repair or a pause."""

import asyncio
import base64
import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePath
from typing import Any, Literal

from agentevolver.agent import CUT_SHORT_NOTICE, TaskCompleted, TaskFailed
from agentevolver.capability import AgentEvolverError, Forbidden, NotFound
from agentevolver.channel import SEND_FILE
from agentevolver.component import is_printable_name
from agentevolver.config import Redactor
from agentevolver.event import Event, Log, find_events, timestamp
from agentevolver.model import Usage
from agentevolver.session import Sessions
from agentevolver.store import Transaction
from agentevolver.tool import OUTCOME_UNKNOWN, ToolCompleted
from agentevolver.workspace import EnvSecrets, Workspace

from . import tables
from .bodies import body_path, call_id
from .types import MAX_FAILURES, Message, Run, Schedule

logger = logging.getLogger(__name__)

MAX_FILES = 10
MAX_FILES_BYTES = 20_000_000
MAX_NAMES = 200
MTIME_SLACK_MS = 20
"""A file's time comes from a coarser clock than a run's, which is up to 10 ms behind."""
PAUSED = f"It was paused after {MAX_FAILURES} failures in a row."
REPAIRING = "A repair is starting. Its fix goes through the gate and the policy, like any proposal."


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Literal["completed", "failed", "skipped"]
    text: str
    output: Any = None
    usage: Usage = field(default_factory=Usage)
    interrupted: bool = False
    """A person or the server stopped it, which says nothing of the work itself."""
    crashed: str | None = None
    """The digest of the evolved tool that crashed."""
    files: dict[str, bytes] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        files = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        return hashlib.sha256(
            json.dumps([self.text, self.output, files], sort_keys=True).encode()
        ).hexdigest()


@dataclass
class Outcomes:
    log: Log
    sessions: Sessions
    secrets: EnvSecrets

    async def read(self, schedule: Schedule, run: Run, ending: Event | None) -> Outcome:
        """Return the outcome of a run whose task has ended. Its files are read now, before the next run."""
        if ending is None:
            return Outcome("failed", "Its session was deleted.", interrupted=True)
        calls = await self.log.store.read(
            lambda tx: find_events(tx, ending.stream, [ToolCompleted.type], task_id=run.task_id)
        )
        results = [each.payload for each in calls]
        outcome = _outcome_of(ending, [each for each in results if each["call_id"] == call_id(run.id)])
        try:
            workspace = await self.sessions.workspace(ending.stream, schedule.owner)
        except (NotFound, Forbidden):
            return outcome
        with suppress(OSError):
            (workspace.root / body_path(run.id)).unlink()
        if (delivery := schedule.definition.delivery) is None or outcome.status != "completed":
            return outcome
        sent = [each["data"]["path"] for each in results if each["name"] == SEND_FILE and each["success"]]
        paths, redactor = [*delivery.files, *sent], await self.secrets.redactor(workspace.root)
        return await asyncio.to_thread(_with_files, outcome, workspace, paths, run, redactor)


def record(tx: Transaction, schedule: Schedule, run: Run, outcome: Outcome) -> bool:
    """Close a run, and put what follows from it in the outbox. Return whether anything does."""
    tables.close_run(tx, run.id, outcome.status, outcome.text, usage=outcome.usage.model_dump_json())
    if outcome.status == "skipped":
        return False
    tables.change(tx, schedule.id, usage=(schedule.usage + outcome.usage).model_dump_json())
    delivery, notes, repairs = schedule.definition.delivery, [*outcome.notes], False
    when = delivery and delivery.when
    if outcome.status == "completed":
        fingerprint = outcome.fingerprint
        tables.change(tx, schedule.id, failures=0, repaired=None, last_result=fingerprint)
        wanted = when == "always" or (when == "changed" and fingerprint != schedule.last_result)
    else:
        failures = schedule.failures + (not outcome.interrupted)
        tables.change(tx, schedule.id, failures=failures, last_result=None)
        tx.after_commit(lambda: logger.warning("Run %s of schedule %s failed.", run.id, schedule.id))
        # One repair for each version: a second would only pay for the same fix again.
        if repairs := schedule.definition.repair and outcome.crashed not in (None, schedule.repaired):
            tables.change(tx, schedule.id, repaired=outcome.crashed)
            tables.post(tx, run, "repair", "")
            notes.append(REPAIRING)
        if failures >= MAX_FAILURES and schedule.paused is None:
            tables.pause(tx, schedule.id, PAUSED)
            notes.append(PAUSED)
        wanted = when is not None
    if wanted:
        message = Message(
            status=outcome.status,
            run_id=run.id,
            due_at=timestamp(run.due_ms),
            text=outcome.text,
            output=outcome.output,
            files={name: base64.b64encode(data).decode() for name, data in outcome.files.items()},
            notes=tuple(notes),
        )
        tables.post(tx, run, "result", message.model_dump_json())
    return wanted or repairs


def _outcome_of(ending: Event, own_call: list[dict[str, Any]]) -> Outcome:
    usage = Usage.model_validate(ending.payload["usage"])
    if ending.type == TaskCompleted.type:
        answer = ending.parse(TaskCompleted)
        return Outcome(
            "completed", answer.text, answer.output, usage, notes=(CUT_SHORT_NOTICE,) * answer.cut_short
        )
    if ending.type != TaskFailed.type:
        return Outcome("failed", "It was cancelled.", usage=usage, interrupted=True)
    error = ending.parse(TaskFailed).error
    crashed = (each["digest"] for each in own_call if error.startswith(f"{each['name']} crashed."))
    return Outcome(
        "failed", error, usage=usage, interrupted=error == OUTCOME_UNKNOWN, crashed=next(crashed, None)
    )


def _with_files(
    outcome: Outcome, workspace: Workspace, paths: list[str], run: Run, redactor: Redactor
) -> Outcome:
    named = islice(_strings([outcome.text, outcome.output]), MAX_NAMES)
    since_ms = (run.started_ms or 0) - MTIME_SLACK_MS
    written = [workspace.relative(path) for path in named if _modified_ms(workspace, path) >= since_ms]
    files: dict[str, bytes] = {}
    notes, room = [*outcome.notes], MAX_FILES_BYTES
    spelled = (os.path.normpath(path).removeprefix(f"{workspace.root}/") for path in (*paths, *written))
    wanted = [*dict.fromkeys(spelled)]
    for path in wanted[:MAX_FILES]:
        name = PurePath(path).name
        while name in files:
            name = f"{len(files)}-{name}"
        try:
            data = workspace.read(path, max_bytes=room)
            if redactor.finds_secret_in(data):
                raise Forbidden(f"{name} holds a secret.")
            files[name], room = data, room - len(data)
        except (AgentEvolverError, OSError) as error:
            notes.append(f"A file was not sent. {error}")
    if len(wanted) > MAX_FILES:
        notes.append(f"Only the first {MAX_FILES} of {len(wanted)} files were sent.")
    return replace(outcome, files=files, notes=tuple(notes))


def _strings(value: Any) -> Iterator[str]:
    """Yield the strings in a value that could be paths."""
    match value:
        case str() if 0 < len(value) < 1024 and is_printable_name(value):
            yield value
        case dict() | list():
            for item in value.values() if isinstance(value, dict) else value:
                yield from _strings(item)


def _modified_ms(workspace: Workspace, path: str) -> float:
    with suppress(AgentEvolverError, OSError), workspace.open(path) as file:
        return os.fstat(file.fileno()).st_mtime * 1000
    return -1
