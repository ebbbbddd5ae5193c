"""Naming a sub-agent's branch of the log, opening it, and closing one that stopped early."""

import hashlib
from collections.abc import Mapping

from agentevolver.capability import Context
from agentevolver.event import Journal
from agentevolver.model import Usage
from agentevolver.store import Transaction

from .events import DELTAS, AgentStarted
from .history import History, read_branches
from .run import Run, task_events


def branch_of(parent: Run, call_id: str | None) -> str:
    """Return the branch of a call in the parent's latest reply. It is the same after a restart."""
    assert parent.history.last_reply is not None
    # Some servers number every reply's calls from zero, so the id of a call is not enough.
    name = hashlib.sha256(ascii((parent.history.last_reply.message_id, call_id)).encode()).hexdigest()[:16]
    return f"{parent.journal.branch}.{name}" if parent.journal.branch else f"b_{name}"


async def open_branch(
    journal: Journal, agent: str, request: str, caller: Context, parent: Run | None
) -> History:
    """Return the history of the journal's branch, which is begun unless the log has it already."""
    assert journal.branch is not None
    above = caller.require(Journal)
    await above.flush()
    task_seq = parent.history.request_seq if parent else 0
    history = History(await journal.read_new(skip=DELTAS, after_seq=task_seq))
    if history.delegation is None:
        journal.post(
            AgentStarted(
                branch=journal.branch,
                parent_branch=above.branch,
                call_id=caller.call_id,
                agent=agent,
                request=request,
            )
        )
        history.read(await journal.read_new(skip=DELTAS))
    return history


async def close_branch(
    journal: Journal, reason: str, *, first_seq: int = 1, lost: Mapping[str, Usage] | None = None
) -> None:
    """Answer all that is open in the journal's branch and in those below it, innermost first."""
    await journal.flush()
    events = await task_events(journal, first_seq)
    family = read_branches(each for each in events if (each.branch or "").startswith(journal.branch or ""))

    def write(tx: Transaction) -> None:
        for branch, member in reversed(family.items()):
            if branch and (ends := member.closing_events(reason, lost)):
                journal.branching(branch).record(tx, *ends)

    await journal.log.store.write(write)
