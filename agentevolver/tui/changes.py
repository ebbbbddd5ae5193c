"""The files that the session's tasks changed, and taking that back."""

from dataclasses import dataclass
from typing import Any, ClassVar

from rich.text import Text
from textual import work
from textual.binding import Binding, BindingType

from agentevolver.capability import AgentEvolverError, Conflict
from agentevolver.session import TaskPage
from agentevolver.terminal import ask, one_line, pages, plain, plural
from agentevolver.undo import TaskChanges, Undone, count_undone, show_changes

from .browser import Browser
from .types import Row

NAMED_CONFLICTS = 8
_MARKS = {"added": Text("+", "green"), "modified": Text("~", "yellow"), "deleted": Text("-", "red")}


@dataclass(frozen=True, slots=True)
class Files:
    """One file that a task changed, or without a `path` all of them."""

    session_id: str
    task_id: str
    path: str | None = None

    @property
    def params(self) -> dict[str, Any]:
        return {"session_id": self.session_id, "task_id": self.task_id, "paths": self.path and [self.path]}


class ChangesView(Browser[Files]):
    TITLE = "Changes"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("u", "put_back(False)", "Undo"),
        Binding("r", "put_back(True)", "Redo"),
        Binding("left,h", "step(True)", "Older task", priority=True),
        Binding("right,l", "step(False)", "Newer task", priority=True),
    ]

    _task_id: str | None = None
    """None stands for the latest that changed anything."""

    def open(self) -> None:
        self._task_id = None
        super().open()

    async def read_rows(self) -> list[Row[Files]]:
        self.empty = "No task of this session has changed a file."
        session_id = self.conversation.session_id
        changes = await self._changes(self._task_id)
        if not (task_id := changes.task_id):
            return []
        # It stays on this task, so that a later one never takes its place under the keys.
        self._task_id = task_id
        title = (await self._titles()).get(task_id, "")
        whole = one_line(Text(plural(changes.count, "file"), "bold"), Text("·", "dim"), title)
        undone = Text("undone", "dim")
        return [Row(task_id, whole, Files(session_id, task_id))] + [
            Row(
                f"{task_id}/{each.path}",
                one_line(" ", _MARKS[each.change], each.path, undone if each.undone else ""),
                Files(session_id, task_id, each.path),
            )
            for each in changes.files
        ]

    async def describe(self, subject: Files) -> None:
        changes = await ask(self.client, TaskChanges, "task.changes", diffs=True, **subject.params)
        texts = [text async for text in show_changes(self.client, subject.session_id, changes)]
        self.details.clear()
        for text in texts:
            self.details.add(text, gap=text.style == "bold")

    @work(exclusive=True, group="step")
    async def action_step(self, older: bool) -> None:
        """Go to the nearest task in that direction that changed a file."""
        try:
            tasks = [*await self._titles()][:: 1 if older else -1]
            for task_id in tasks[tasks.index(self._task_id) + 1 :] if self._task_id in tasks else tasks:
                if (await self._changes(task_id)).count:
                    self._task_id = task_id
                    self.report(None)
                    self.reload()
                    return
            self.report(one_line(Text(f"No {'older' if older else 'newer'} task changed a file.", "dim")))
        except AgentEvolverError as error:
            self.report(one_line(plain(error.message, "red")))

    def action_put_back(self, redo: bool) -> None:
        async def put_back(files: Files) -> str | None:
            what = files.path or "every file that this task changed"
            if not await self.confirm(f"{'Redo' if redo else 'Undo'} {what}?"):
                return None
            done = await ask(self.client, Undone, "task.undo", redo=redo, **files.params)
            undos = [done]
            if done.conflicts:
                reasons = [f"{path}: {done.reasons[path]}" for path in done.conflicts[:NAMED_CONFLICTS]]
                question = f"This left {plural(done.conflict_count, 'file')} alone. Overwrite all the same?"
                if await self.confirm(question, *reasons):
                    done = await ask(self.client, Undone, "task.undo", redo=redo, force=True, **files.params)
                    undos.append(done)
            outcome = " ".join([count_undone(*undos), *done.uncovered])
            if done.conflicts:
                raise Conflict(f"{outcome} {done.conflict_count:,} left alone.")
            return outcome

        self.act(put_back)

    async def _changes(self, task_id: str | None) -> TaskChanges:
        which = {"session_id": self.conversation.session_id, "task_id": task_id}
        return await ask(self.client, TaskChanges, "task.changes", **which)

    async def _titles(self) -> dict[str, str]:
        """Return the session's tasks, newest first."""
        found = pages(self.client, TaskPage, "task.list", session_id=self.conversation.session_id)
        return {each.task_id: each.title async for page in found for each in page.tasks}
