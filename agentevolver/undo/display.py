"""Changes and undos in a terminal, for both the commands and the chat."""

from collections.abc import AsyncIterator

from rich.text import Text

from agentevolver.client import Client
from agentevolver.terminal import ask, plain, plural, render_diff

from .results import ASK_ALONE, TaskChanges, Undone


async def show_changes(client: Client, session_id: str, changes: TaskChanges) -> AsyncIterator[Text]:
    """Yield each file's line and its diff, asking again for those that did not fit in one answer."""
    for file in changes.files:
        if file.note == ASK_ALONE:
            which = {"session_id": session_id, "task_id": changes.task_id, "paths": [file.path]}
            file = (await ask(client, TaskChanges, "task.changes", diffs=True, **which)).files[0]
        name = _name(file.path)
        yield plain(f"{file.change:<8} {name}{' (undone)' * file.undone}  {file.note}".rstrip(), "bold")
        if file.diff:
            yield render_diff(file.diff)
    if more := changes.count - len(changes.files):
        yield plain(f"And {more:,} more.", "dim")
    for note in changes.uncovered:
        yield plain(note, "yellow")
    if not (changes.count or changes.uncovered):
        yield plain("No file was changed.", "dim")


def describe_undo(undone: Undone, force: str) -> list[str]:
    """Return the lines that report an undo. `force` is how to insist."""
    removed = {*undone.removed}
    lines = [f"{'removed' if path in removed else 'restored':<8} {_name(path)}" for path in undone.restored]
    lines += [f"left     {_name(path)}  {undone.reasons[path]}" for path in undone.conflicts]
    total = count_undone(undone)
    if undone.conflict_count:
        total += f" {undone.conflict_count:,} left alone: {force} overwrites what it can."
    return [*lines, *undone.uncovered, total]


def count_undone(*undos: Undone) -> str:
    """Return a sentence that says how many files these brought back, and how many they deleted."""
    removed = sum(each.removed_count for each in undos)
    restored = sum(each.restored_count for each in undos) - removed
    if removed and not restored:
        return f"{plural(removed, 'file')} removed."
    return f"{plural(restored, 'file')} restored{f', {removed:,} removed' * bool(removed)}."


def _name(path: str) -> str:
    return path if path.isprintable() else ascii(path)
