"""Saving a workspace around each step, and recording who made each change."""

import stat
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from agentevolver.capability import Forbidden
from agentevolver.store import new_id
from agentevolver.workspace import check_git_config

from .access import Tree
from .archive import Archive
from .expiry import make_room
from .repositories import git_folder_of, hooks_and_settings
from .restoring import DRAFT, restore
from .scanning import Scanner
from .types import MB, OUTER, Change, Entry, NotSaved, Step, UndoSettings, folders_above, is_saved, same

SURE_AFTER_CRASH_NS = 10 * 10**9
"""What changed later than this in a call that a crash cut off may be a person's doing since."""


@dataclass
class Recorder:
    """One turn at a workspace's archive, for one session. Everything here blocks."""

    tree: Tree
    archive: Archive
    scanner: Scanner
    settings: UndoSettings
    session_id: str
    was_cut_off: Callable[[Step], bool]
    """Whether the process that opened a step is gone."""
    git_is_guarded: bool
    """Whether the sandbox itself keeps commands from the hooks and settings in the workspace's `.git`."""

    def __post_init__(self) -> None:
        self.put_back: list[str] = []
        """The hooks and settings that this turn found changed."""

    def recover(self) -> None:
        """Finish the undos that a crash interrupted, and close the calls."""
        for step in self.archive.steps(state="open"):
            if step.kind in ("undo", "redo"):
                self.carry_out(step)
        for step in self.archive.steps(state="open"):
            if self.was_cut_off(step):
                self.end(step)

    def save(self, step: Step, path: str | None) -> dict[str, str]:
        """Save one path or else all, and return why for each that a call could change and undo could not."""
        self.archive.note_use(step.session_id)
        self.scanner.unsaved.clear()
        if path is None:
            try:
                self.scan()
            except NotSaved as reason:
                return {"The workspace": str(reason)}
        else:
            self._make_room(self.scanner.size_of(path), step)
            self.look(path)
        unsaved = {each: why for each, why in self.scanner.unsaved.items() if path in (None, each)}
        if not unsaved:
            return {}
        # What this task has added needs no copy, since there is no earlier state to go back to.
        own = self.archive.changes_of(self.archive.steps(task_id=step.task_id))
        first = {change.path: change.before for change in reversed(own)}
        added = {each for each, before in first.items() if before is None}
        return {each: why for each, why in unsaved.items() if each not in added}

    def begin(self, step: Step, path: str | None, uncovered: str) -> None:
        """Open a step, straight after `save`."""
        covered = path is not None or self.archive.is_whole
        self.archive.add_step(
            replace(step, began_ns=time.time_ns(), state="open" if covered else "done", uncovered=uncovered)
        )
        if path is not None:
            before = self.look(path)
            self.archive.add_changes(step, (Change(each, entry, entry) for each, entry in before.items()))

    def end(self, step: Step, *, sure: bool = False) -> None:
        """Record what a step has changed. `sure` says that all which changed while a job ran is the job's."""
        if not (stored := self.archive.steps(id=step.id, state="open")):
            return
        if step.kind == "file":
            begun = self.archive.changes_of([step])
            now = self.look(*(change.path for change in begun))
            ended = (Change(path, before, now[path], time.time_ns()) for path, before, *_ in begun)
            self.archive.drop_changes(step)
            self.archive.add_changes(
                step, [self._judged(each, stored) for each in ended if not same(each.before, each.after)]
            )
        else:
            self.scan()
        if sure:
            self.archive.make_sure(step)
        if self.archive.has_changes(step) or stored[0].uncovered:
            self.archive.set_state(step, "done")
        else:
            self.archive.drop_step(step)

    def scan(self) -> None:
        self.scanner.scan(self._make_room)
        self._record_found()

    def look(self, *paths: str) -> dict[str, Entry | None]:
        """Save these paths and the folders above them, and return what is at each."""
        now = {path: self.scanner.look(path) for path in _with_folders(paths)}
        self._record_found()
        return now

    def carry_out(self, step: Step) -> dict[str, str]:
        """Write an undo's files, and return why for each that was left. It may have been begun before."""
        if not self.archive.steps(id=step.id, state="open"):
            return {}
        recorded = self.archive.changes_of([step])
        planned = [change for change in recorded if not same(change.before, change.after)]
        now = {path: self.scanner.look(path) for path in _with_folders(each.path for each in planned)}
        failures, waiting = {}, []
        for change in planned:
            entry = now[change.path]
            kinds = {each and stat.S_IFMT(each.mode) for each in (entry, change.after)}
            half_done = entry is None or kinds == {stat.S_IFDIR}
            if same(entry, change.after):
                continue
            if half_done or same(entry, change.before):
                waiting.append(change._replace(before=entry))
            else:
                failures[change.path] = "it was changed meanwhile"
        drafts = {"/".join((*folders_above(each.path)[-1:], DRAFT)) for each in planned}
        failures |= self._write([*(Change(each, None, None) for each in drafts), *waiting])
        self.archive.drop_changes(step)
        done = [each._replace(time_ns=time.time_ns()) for each in recorded if each.path not in failures]
        self.archive.add_changes(step, done)
        self.archive.set_state(step, "untold")
        return failures

    def _write(self, changes: Sequence[Change]) -> dict[str, str]:
        """Change files so that no step is taken to have done it."""
        failures = restore(self.tree, self.archive, changes)
        for path in _with_folders(change.path for change in changes):
            self.scanner.look(path)
        self.scanner.take_found()
        return failures

    def _make_room(self, needed: int, *spared: Step) -> None:
        if needed:
            make_room(self.archive, self.settings.max_mb * MB - needed, self.session_id, spared)

    def _record_found(self) -> None:
        if not (found := self.scanner.take_found()):
            return
        steps = self.archive.steps(state="open")
        claimed = {each.path for each in self.archive.changes_of([s for s in steps if s.kind == "file"])}
        found = [change for change in found if change.path not in claimed]
        running = [each for each in steps if each.kind == "call"] or [s for s in steps if s.kind == "job"]
        if not running:
            step = Step(new_id("o"), self.session_id, "", "outside", time.time_ns(), "done")
            self.archive.add_step(step)
            self.archive.add_changes(step, found)
            return
        found, running = self._without_hooks(found), [*{step.task_id: step for step in running}.values()]
        judged = [self._judged(change, running)._replace(time_ns=time.time_ns()) for change in found]
        for step in running:
            self.archive.add_changes(step, judged)

    def _judged(self, change: Change, running: Sequence[Step]) -> Change:
        step = running[0]
        late = change.time_ns > step.began_ns + SURE_AFTER_CRASH_NS and self.was_cut_off(step)
        # Work in the repository's other worktrees changes it too.
        shared = (
            git_folder_of(change.path) == OUTER and self.archive.seen(f"{OUTER}/worktrees")[1] is not None
        )
        return change._replace(unsure=len(running) > 1 or step.kind == "job" or late or shared)

    def _without_hooks(self, found: list[Change]) -> list[Change]:
        """Put back the git hooks and settings among these changes, and return the rest."""
        # Long after a crash, it is the person who has changed them.
        steps = [step for step in self.archive.steps(state="open") if not self.was_cut_off(step)]
        latest_ns = max(step.began_ns for step in self.archive.steps(state="open")) + SURE_AFTER_CRASH_NS
        reversals = [
            Change(change.path, change.after, change.before)
            for change in hooks_and_settings(found, self._is_harmless)
            if is_saved(change.before)
            and (steps or change.time_ns <= latest_ns)
            and not (self.git_is_guarded and git_folder_of(change.path) in (".git", OUTER))
        ]
        done = {each.path for each in reversals} - set(self._write(reversals))
        self.put_back += sorted(done)
        return [change for change in found if change.path not in done]

    def _is_harmless(self, change: Change) -> bool:
        sides = (change.before, change.after)
        if any(
            each and not (stat.S_ISREG(each.mode) and is_saved(each) and each.size <= MB) for each in sides
        ):
            return False
        try:
            check_git_config(
                self.archive.read(change.before), self.archive.read(change.after), self.tree.home
            )
        except Forbidden:
            return False
        return True


def _with_folders(paths: Iterable[str]) -> list[str]:
    return sorted({each for path in paths for each in (*folders_above(path), path)})
