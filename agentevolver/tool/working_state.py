"""What the built-in tools keep for a conversation, which a summary of it must not lose."""

from agentevolver.capability import Context
from agentevolver.event import Journal, find_events
from agentevolver.sandbox import Sandbox
from agentevolver.workspace import EnvSecrets

from .events import ToolCompleted

MAX_LINE_CHARS = 200
MAX_ENDED_JOBS = 3
_MARKS = {"completed": "x", "in_progress": ">"}


async def checklist(ctx: Context) -> str:
    """Return the list that this conversation last gave to `todo`, in the form that `todo` takes."""
    journal = ctx.require(Journal)
    results = await journal.log.store.read(
        lambda tx: find_events(tx, journal.stream, [ToolCompleted.type], newest_first=True)
    )
    for each in results:
        if each.branch == journal.branch and each.payload.get("name") == "todo" and each.payload["success"]:
            (whole,) = await journal.log.read(
                journal.stream, after_seq=each.seq_no - 1, before_seq=each.seq_no + 1
            )
            # Middleware may have reshaped the data.
            match whole.payload["data"]:
                case {"items": [_, *_] as items}:
                    return "\n".join(["Your checklist:", *filter(None, map(_item, items))])
            break
    return ""


def _item(item: object) -> str:
    match item:
        case {"text": str(text), "status": str(status)}:
            return f"[{_MARKS.get(status, ' ')}] {_line(text)}"
    return ""


async def background_jobs(ctx: Context) -> str:
    """Return the session's running jobs, and the latest that have ended."""
    jobs = ctx.require(Sandbox).jobs.of(ctx.session_id)
    if not (jobs and ctx.rights.allows("tool", "job")):
        return ""
    redactor = await ctx.require(EnvSecrets).redactor(ctx.workspace, changed=False)
    ended = [job_id for job_id, job in jobs.items() if not job.alive][-MAX_ENDED_JOBS:]
    lines = [
        f"- {job_id} ({'running' if job.alive else 'ended'}): {_line(redactor.redact(job.argv[-1]))}"
        for job_id, job in jobs.items()
        if job.alive or job_id in ended
    ]
    return "\n".join(["Shell jobs, for the job tool:", *lines])


def _line(text: str) -> str:
    return " ".join(text.split())[:MAX_LINE_CHARS]
