"""Deleting saved files because they are old, to make room, or because their session is deleted."""

from collections.abc import Sequence

from .archive import Archive
from .types import Step


def expire(archive: Archive, oldest_ns: int) -> None:
    """Drop the tasks last active before `oldest_ns`, and the saved workspace if it is unused since then."""
    if not archive.last_uses():  # A job's last turn came just after its session was deleted.
        archive.path.unlink()
        return
    old = [steps for steps in _by_task(archive) if steps[-1].began_ns < oldest_ns]
    unused = archive.is_whole and max(archive.last_uses().values(), default=0) < oldest_ns
    if unused and not archive.steps(state="open"):
        archive.forget_seen()
    if old or unused:
        _drop(archive, old)


def make_room(archive: Archive, max_bytes: int, session_id: str, spared: Sequence[Step]) -> None:
    """Drop the oldest tasks until the archive is small enough. The session's latest task stays."""
    if archive.size <= max_bytes:
        return
    latest = [step for step in archive.steps(session_id=session_id) if step.task_id][-1:]
    kept = {step.task_id for step in (*spared, *latest)}
    waiting = [steps for steps in _by_task(archive) if steps[0].task_id not in kept]
    archive.drop_unused_chunks()
    while waiting and archive.size > max_bytes:
        count = len(waiting) // 4 or 1  # Several at once, since each search for unused content reads all.
        _drop(archive, waiting[:count])
        del waiting[:count]


def forget_session(archive: Archive, session_id: str) -> None:
    if set(archive.last_uses()) <= {session_id}:
        archive.path.unlink()  # While it is locked, so that nobody has begun to write to it.
    else:
        archive.drop_session(session_id)
        archive.drop_unused_chunks()


def _by_task(archive: Archive) -> list[list[Step]]:
    """Return the steps of each task that is at rest, oldest first. Half a task could not be undone."""
    tasks: dict[str, list[Step]] = {}
    for step in archive.steps():
        if step.state != "expired":
            tasks.setdefault(step.task_id or step.id, []).append(step)
    resting = (steps for steps in tasks.values() if all(step.state == "done" for step in steps))
    return sorted(resting, key=lambda steps: steps[-1].began_ns)


def _drop(archive: Archive, tasks: Sequence[Sequence[Step]]) -> None:
    for first, *rest in tasks:
        for step in rest if first.task_id else [first]:
            archive.drop_step(step)
        archive.drop_changes(first)
        # One step stays, so that the task is not taken to have changed nothing.
        archive.set_state(first, "expired")
    archive.drop_unused_chunks()
