"""What a task's changes add up to, and which of them can be taken back. No I/O."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .repositories import git_folder_of, is_index, is_object
from .types import Change, Entry, Kept, as_text, folders_above, is_folder, is_saved, same

CHANGED_SINCE = "It was changed afterwards."
CHANGED_BETWEEN = "Someone else changed it between two of the task's calls."
UNSURE = (
    "It may be someone else's change: a background job or another task was running, or the server stopped."
)
NO_COPY = "Its earlier content was not saved."
ONLY_COPY = "Its present content could not be saved."
REPOSITORY_USED = "Someone else has, or may have, changed the repository too."


@dataclass(slots=True)
class NetChange:
    """All that happened to one path. Each run ends where someone else changed it."""

    runs: list[Change]

    @property
    def before(self) -> Entry | None:
        return self.runs[0].before

    @property
    def after(self) -> Entry | None:
        return self.runs[-1].after

    @property
    def is_left_out(self) -> bool:
        return all(each is None or each.kept is Kept.LEFT_OUT for each in (self.before, self.after))


@dataclass(slots=True)
class Plan:
    changes: list[Change] = field(default_factory=list)
    conflicts: dict[str, str] = field(default_factory=dict)


def add_up(changes: Iterable[Change]) -> dict[str, NetChange]:
    """Leave out what ended as it began, such as a file that was made and removed again."""
    runs: dict[str, list[Change]] = {}
    for change in changes:
        own = runs.setdefault(change.path, [])
        if own and same(own[-1].after, change.before):
            own[-1] = own[-1]._replace(after=change.after, unsure=own[-1].unsure or change.unsure)
        else:
            own.append(change)
    lasting = ((path, [run for run in own if not same(run.before, run.after)]) for path, own in runs.items())
    return {path: NetChange(own) for path, own in lasting if own}


def shown(path: str) -> str:
    """Return a path as people see it: a repository's own files as its `.git`, and any name as valid text."""
    return as_text(git_folder_of(path) or path)


def worth_showing(net: Mapping[str, NetChange]) -> dict[str, list[str]]:
    """Group the paths by how they are shown. A folder that came or went with its files is not shown."""
    # Merely looking at a repository rewrites its index.
    paths = [path for path, each in net.items() if not (each.is_left_out or is_index(path))]
    parents = {folder for path in paths for folder in folders_above(path)}
    groups: dict[str, list[str]] = {}
    for path in sorted(paths):
        if not (path in parents and None in (net[path].before, net[path].after)):
            groups.setdefault(shown(path), []).append(path)
    return groups


def choose(net: Mapping[str, NetChange], wanted: Collection[str]) -> dict[str, NetChange]:
    """Keep what is at or below these paths, with the folders that came or went above it."""
    chosen = {
        path for path in net if any(each in wanted for each in (shown(path), *folders_above(shown(path))))
    }
    above = {folder for path in chosen for folder in folders_above(path)}
    return {
        path: each
        for path, each in net.items()
        if path in chosen or (path in above and not (is_folder(each.before) and is_folder(each.after)))
    }


def plan_reversal(
    net: Mapping[str, NetChange], now: Mapping[str, Entry | None], others: Sequence[Change], *, force: bool
) -> Plan:
    """Say what to write, given what is there `now` and what `others` have changed since the task began."""
    plan, waiting = Plan(), {path: each for path, each in net.items() if not same(now[path], each.before)}
    objections = {path: reason for path, each in waiting.items() if (reason := _objection(each, now[path]))}
    # Part of a repository is no repository, so it is put back whole or not at all.
    began: dict[str | None, int] = {}
    for path, each in sorted(waiting.items(), key=lambda item: -item[1].runs[0].number):
        if not is_index(path):
            began[git_folder_of(path)] = each.runs[0].number
    later = add_up(each for each in others if each.number > began.get(git_folder_of(each.path), each.number))
    touched = [path for path, each in later.items() if not is_folder(each.after)]
    used = {git_folder_of(path) for path in (*touched, *objections) if not is_index(path)} - {None}
    for path, each in waiting.items():
        repository, reason = git_folder_of(path), objections.get(path)
        if repository in used:
            if not force:
                plan.conflicts[path] = REPOSITORY_USED
                continue
            if each.before is None and is_object(path):
                continue  # A later commit may need it.
        elif is_index(path):
            if reason and repository not in began:
                continue
            reason = None
        if not is_saved(each.before) and not (is_folder(each.before) and is_folder(now[path])):
            if not each.is_left_out:
                plan.conflicts[path] = NO_COPY
        elif force or not reason:
            plan.changes.append(Change(path, now[path], each.before))
        elif not each.is_left_out:
            plan.conflicts[path] = reason
    return plan


def _objection(change: NetChange, now: Entry | None) -> str | None:
    if not same(now, change.after):
        return CHANGED_SINCE
    if len(change.runs) > 1:
        return CHANGED_BETWEEN
    if now is None or (is_folder(now) and is_folder(change.before)):
        return None  # Nothing would be lost.
    if change.runs[0].unsure:
        return UNSURE
    return ONLY_COPY if now.kept is Kept.UNSAVED else None
