"""Showing a task's changes, and taking them back. Everything here blocks."""

import json
import posixpath
import stat
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from agentevolver.capability import Conflict, NotFound, TooLarge
from agentevolver.config import Redactor
from agentevolver.store import new_id
from agentevolver.tool import unified_diff
from agentevolver.workspace import encoding_of

from .access import Tree
from .archive import Archive
from .listing import CACHES
from .planning import NetChange, add_up, choose, plan_reversal, shown, worth_showing
from .recording import Recorder
from .repositories import git_folder_of
from .restoring import restore
from .results import ASK_ALONE, ChangedFile, TaskChanges, Undone
from .types import (
    MB,
    OUTER,
    ROOT,
    Change,
    Entry,
    FilesAround,
    Kept,
    Step,
    folders_above,
    is_folder,
    is_saved,
    same,
)

MAX_LISTED_BYTES = 200_000
MAX_DIFF_BYTES = 700_000
"""With the list, this fits in one frame."""
MAX_COMPARED_BYTES = 4 * MB
MAX_UNCOVERED = 20
EXPIRED = "This task's files are no longer kept: see undo.keep_days and undo.max_mb."
_ROW_BYTES = 150


class Review:
    """One task's changes in one session."""

    def __init__(self, recorder: Recorder, task_id: str) -> None:
        self.task_id = task_id
        self._recorder = recorder
        self._archive = archive = recorder.archive
        steps = archive.steps(task_id=task_id, session_id=recorder.session_id)
        if any(step.kind == "job" and step.state == "open" for step in steps):
            recorder.scan()
        self._steps = [step for step in steps if step.kind not in ("undo", "redo")]
        self._net = add_up(archive.changes_of(self._steps))
        self._undone: dict[str, Change] = {}
        self._overwritten: dict[str, Entry | None] = {}
        """The edits that were made after an undo, and that a forced redo replaced."""
        for step in steps:
            for change in archive.changes_of([step]) if step.kind in ("undo", "redo") else ():
                mark = self._undone.pop(change.path, None)
                if step.kind == "undo":
                    self._undone[change.path] = change
                elif mark and not (same(change.before, mark.after) or same(change.before, change.after)):
                    self._overwritten[change.path] = change.before

    @classmethod
    def latest(cls, recorder: Recorder, *, undone: bool | None) -> "Review | None":
        """Return the session's last task that changed a file: one that is `undone`, or is not, or any."""
        steps = recorder.archive.steps(session_id=recorder.session_id)
        chosen = (step for step in reversed(steps) if (step.kind == "undo") == bool(undone))
        for task_id in dict.fromkeys(step.task_id for step in chosen if step.kind != "redo" and step.task_id):
            review = cls(recorder, task_id)
            files = [review._is_undone(paths) for paths in worth_showing(review._net).values()]
            # An undo never passes over a task whose changes are unknown, to take back an earlier one.
            unknown = not (files or undone) and review._uncovered()
            if (
                unknown
                or (undone is False and review._is_in_a_call)
                or any(undone in (None, each) for each in files)
            ):
                return review
        return None

    @property
    def is_empty(self) -> bool:
        return not self._steps

    @property
    def span_ns(self) -> tuple[int, int] | None:
        """When it began to change files, and when it had ended, if it changed any."""
        if self._has_expired:
            raise Conflict(EXPIRED)
        times = [change.time_ns for change in self._archive.changes_of(self._steps)]
        return (self._steps[0].began_ns, max(times)) if times else None

    def changes(self, paths: Collection[str] | None, redactor: Redactor | None) -> TaskChanges:
        """List the files, and with a `redactor` their diffs too."""
        net = self._chosen(self._net, paths)
        groups, files, room = worth_showing(net), [], MAX_DIFF_BYTES
        for name in _fitting(groups):
            repository = git_folder_of(groups[name][0])
            own = _own(net, groups[name])
            diff, note = None, "The repository's history or settings." if repository else ""
            if redactor and own and not repository:
                diff, note = _diff(self._archive, name, own, redactor) if room > 0 else (None, ASK_ALONE)
                if (room := room - len(json.dumps(diff))) < 0:
                    diff, note = None, ASK_ALONE
            undone = self._is_undone(groups[name])
            files.append(ChangedFile(path=name, change=_kind(own), undone=undone, diff=diff, note=note))
        return TaskChanges(task_id=self.task_id, files=files, count=len(groups), uncovered=self._uncovered())

    def files_around(self, patterns: Collection[str], ended_ns: int, max_bytes: int) -> FilesAround:
        if self._has_expired:
            raise Conflict(EXPIRED)
        archive = self._archive
        then = {path: each.before for path, each in add_up(archive.changes_since(ended_ns)).items()}
        then |= {path: each.before for path, each in self._net.items()}
        names: dict[str, list[str]] = {pattern: ["*"] for pattern in patterns}
        for folder, name in map(posixpath.split, patterns):
            names.setdefault(folder, []).append(name)
        seen = {
            posixpath.join(folder, name): entry
            for folder in names
            for name, (_, entry) in archive.seen_in(folder).items()
        }

        def is_wanted(path: str) -> bool:
            folder, name = posixpath.split(path)
            return any(name == each or fnmatchcase(name, each) for each in names.get(folder, ()))

        def plain(entries: Mapping[str, Entry | None]) -> dict[str, Entry]:
            return {
                path: entry
                for path, entry in entries.items()
                if entry and stat.S_ISREG(entry.mode) and not git_folder_of(path)
            }

        before = plain(
            {path: each for path, each in (seen | then).items() if path in self._net or is_wanted(path)}
        )
        written = plain({path: each.after for path, each in self._net.items()})
        entries = [*before.values(), *written.values()]
        if not all(map(is_saved, entries)) or sum(each.size for each in entries) > max_bytes:
            raise TooLarge("The task's files are too large.")
        return FilesAround(
            *({path: archive.read(each) for path, each in side.items()} for side in (before, written))
        )

    def undo(self, paths: Collection[str] | None, *, force: bool, redo: bool) -> Undone:
        """The plan and all that it will replace are on disk before the first file is touched."""
        if self._has_expired:
            raise Conflict(EXPIRED)
        recorder, archive = self._recorder, self._archive
        net = self._chosen(add_up(self._undone.values()) if redo else self._to_undo(), paths)
        if net and archive.is_whole:
            recorder.scan()
        first = min((each.runs[0].number for each in net.values()), default=0)
        now = recorder.look(*net)
        plan = plan_reversal(net, now, archive.changes_by_others(self.task_id, first), force=force)
        # What is as it should be already is marked too, or the next undo would come to this task again.
        disputed = {*map(shown, plan.conflicts)}
        for path in self._chosen(self._net, paths):
            mark = self._undone.get(path)
            if bool(mark) == redo and shown(path) not in disputed:
                entry = mark.before if mark else self._overwritten.get(path, self._net[path].before)
                if path not in net or same(now[path], entry):
                    plan.changes.append(Change(path, entry, entry))
        done = []
        if plan.changes:
            step = Step(
                new_id("u"), recorder.session_id, self.task_id, "redo" if redo else "undo", time.time_ns()
            )
            archive.add_step(step)
            archive.add_changes(step, plan.changes)
            archive.commit()
            failures, done = recorder.carry_out(step), archive.changes_of([step])
            written = {change.path for change in done}
            for path, before, after, *_ in plan.changes:
                # A folder stays as long as it holds a file that does.
                if path not in written and not (is_folder(before) and is_saved(before) and after is None):
                    plan.conflicts[path] = f"It could not be written: {failures.get(path, 'it is in use')}."
        put_back = add_up(done)
        restored = worth_showing(put_back)
        removed = [name for name, group in restored.items() if _kind(_own(put_back, group)) == "deleted"]
        reasons = {shown(path): reason for path, reason in sorted(plan.conflicts.items())}
        return Undone(
            task_id=self.task_id,
            restored=_fitting(restored),
            restored_count=len(restored),
            removed=tuple(sorted({*removed} & {*_fitting(restored)})),
            removed_count=len(removed),
            conflicts=_fitting(reasons),
            conflict_count=len(reasons),
            reasons={name: reasons[name] for name in _fitting(reasons)},
            uncovered=[] if redo else self._uncovered(),
        )

    def _to_undo(self) -> dict[str, NetChange]:
        """Return the task's changes, each starting from what an undo is to bring back."""
        net = dict(self._net)
        for path in net.keys() & self._overwritten.keys():
            first, *later = net[path].runs
            net[path] = NetChange([first._replace(before=self._overwritten[path]), *later])
        return net

    @property
    def _has_expired(self) -> bool:
        return any(step.state == "expired" for step in self._steps)

    @property
    def _is_in_a_call(self) -> bool:
        """What a call changes is known only when it ends."""
        return any(step.state == "open" and step.kind != "job" for step in self._steps)

    def _is_undone(self, paths: Iterable[str]) -> bool:
        return any(path in self._undone for path in paths)

    def _chosen(self, net: dict[str, NetChange], paths: Collection[str] | None) -> Mapping[str, NetChange]:
        if paths is None:
            return net
        # If the workspace's own mode has changed, `.` is that one entry of the list. `OUTER` lies outside.
        if ROOT in paths and ROOT not in self._net:
            paths = {*paths} - {ROOT} | {shown(path) for path in self._net if git_folder_of(path) != OUTER}
        known = {each for path in self._net for each in (shown(path), *folders_above(shown(path)))}
        if missing := [path for path in paths if path not in known]:
            raise NotFound(f"The task did not change {missing[0]}.")
        return choose(net, set(paths))

    def _uncovered(self) -> list[str]:
        lost = (
            f"{shown(path)} was removed, and must be rebuilt."
            for path, each in self._net.items()
            if each.is_left_out and each.after is None and path.rpartition("/")[2] not in CACHES
        )
        notes = [EXPIRED] if self._has_expired else [*(step.uncovered for step in self._steps), *lost]
        return [*filter(None, dict.fromkeys(notes))][:MAX_UNCOVERED]


def rewind(recorder: Recorder, copy: Tree, time_ns: int) -> None:
    """Give a fresh copy of the workspace the files that it had at an earlier time."""
    if recorder.archive.is_whole:
        recorder.scan()
    net = add_up(
        each for each in recorder.archive.changes_since(time_ns) if git_folder_of(each.path) != OUTER
    )
    changes = [Change(path, each.after, each.before) for path, each in net.items() if is_saved(each.before)]
    failures = restore(copy, recorder.archive, changes)
    for path, before, after, *_ in changes:
        if path in failures and not (is_folder(before) and after is None):
            raise OSError(0, f"{shown(path)}: {failures[path]}")


def _own(net: Mapping[str, NetChange], group: Sequence[str]) -> NetChange | None:
    """Return the change of the file, or of the `.git` itself, that a group of paths is shown as."""
    return net.get(git_folder_of(group[0]) or group[0])


def _kind(change: NetChange | None) -> Literal["added", "modified", "deleted"]:
    if change is None or (change.before is None) == (change.after is None):
        return "modified"
    return "deleted" if change.after is None else "added"


def _fitting(names: Iterable[str]) -> list[str]:
    room = MAX_LISTED_BYTES
    return [name for name in names if (room := room - len(json.dumps(name)) - _ROW_BYTES) >= 0]


def _diff(archive: Archive, name: str, change: NetChange, redactor: Redactor) -> tuple[str | None, str]:
    """Return the hunks of each run, so that what someone else changed in between is not shown."""
    old, new = change.before, change.after
    modes = [f"{stat.S_IMODE(each.mode):o}" for each in (old, new) if each]
    note = f"Its mode went from {modes[0]} to {modes[1]}." if len(set(modes)) > 1 else ""
    if any(each and stat.S_ISLNK(each.mode) for each in (old, new)):
        note = "It is or was a symbolic link."
    diff = ""
    for run in change.runs:
        try:
            before, after = (redactor.redact(_text(archive, each)) for each in (run.before, run.after))
        except _NoText as reason:
            return None, note or str(reason)
        if (part := unified_diff(name, before if run.before else None, after)) is None:
            return None, "The change is too large to show."
        if run.after is None and not diff:
            part = part.replace(f"\n+++ b/{name}\n", "\n+++ /dev/null\n", 1)
        diff += part[part.find("@@ -") :] if diff else part
    return diff or None, note or ("" if diff else "It is empty, or differs only in a secret or its encoding.")


class _NoText(Exception):
    """Says why a file has no diff."""


def _text(archive: Archive, entry: Entry | None) -> str:
    if entry is None:
        return ""
    if is_folder(entry):
        raise _NoText("It is or was a folder.")
    if entry.kept is not Kept.SAVED:
        raise _NoText("Its content was not saved.")
    if entry.size > MAX_COMPARED_BYTES:
        raise _NoText("It is too large to compare.")
    data = archive.read(entry)
    if (encoding := encoding_of(data)) is None:
        raise _NoText("It is a binary file.")
    return data.decode(encoding, errors="replace")
