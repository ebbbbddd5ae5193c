"""An earlier task as a run: its request and script, with the files that it read and wrote."""

import asyncio
import posixpath
from contextlib import suppress
from dataclasses import dataclass, field

from agentevolver.capability import Conflict, Forbidden, NotFound, TooLarge
from agentevolver.component import is_printable_name
from agentevolver.session import Sessions
from agentevolver.store import Store
from agentevolver.undo import FilesAround, Undo

from .noticing import events_of
from .types import FinishedTask
from .work import Work, is_script, read_work

MAX_RUN_BYTES = 20 * 1024 * 1024
MAX_RUN_FILES = 64


@dataclass(frozen=True, slots=True)
class Run:
    task_id: str
    work: Work
    inputs: dict[str, bytes] = field(default_factory=dict)
    outputs: dict[str, bytes] = field(default_factory=dict)

    @property
    def can_be_a_case(self) -> bool:
        return self.work.printed is not None and bool(self.inputs or self.outputs)


@dataclass
class Runs:
    store: Store
    sessions: Sessions
    undo: Undo

    async def read(self, task: FinishedTask) -> Run | None:
        """Return `None` if its session is gone. A run whose files are not kept has none."""
        try:
            session = await self.sessions.get(task.session_id)
        except NotFound:
            return None
        events = await self.store.read(lambda tx: events_of(tx, task.session_id, task.task_id, task.seq_no))
        work, files = await asyncio.to_thread(read_work, events), FilesAround({}, {})
        with suppress(Conflict, TooLarge, Forbidden):
            await self.sessions.workspace(session.id, session.owner)  # The folder may no longer be on offer.
            paths = await asyncio.to_thread(work.paths, str(session.workspace))
            files = await self.undo.files_around(
                session, task.task_id, task.finished_ms, paths, MAX_RUN_BYTES
            )
        return _as_run(task.task_id, work, files)


def _as_run(task_id: str, work: Work, files: FilesAround) -> Run:
    """Tell inputs from outputs. What the model typed out for a script to read is an input."""
    before, written = ({name: data for name, data in side.items() if _is_data(name)} for side in files)
    typed = {name: data for name, data in written.items() if name in work.typed and work.printed is not None}
    given = {name: data for name, data in typed.items() if posixpath.basename(name) in work.script}
    inputs, outputs = before | given, {name: data for name, data in written.items() if name not in given}
    # An output that was there already is last time's, unless the task had nothing else to read.
    inputs = {name: data for name, data in inputs.items() if name not in outputs} or inputs
    if max(len(inputs), len(outputs)) > MAX_RUN_FILES:
        return Run(task_id, work)
    return Run(task_id, work, dict(sorted(inputs.items())), dict(sorted(outputs.items())))


def _is_data(path: str) -> bool:
    hidden = any(part.startswith(".") or part == "__pycache__" for part in path.split("/"))
    return is_printable_name(path) and not (hidden or is_script(path))
