"""The server's side of a sandboxed environment: what is sent to it, and reading what it answers."""

from agentevolver.capability import OPERATOR, Context
from agentevolver.component import Json, Record, Version

from ...runner import UNREADABLE, Answer, parse_answer

HANDLER = "agentevolver.kinds.sandboxed.environment:handle"


class Described(Record):
    """One action in an environment's interface."""

    description: str
    parameters: Json
    mutates: bool | None


def first_request(version: Version, ctx: Context | None = None) -> Json:
    """Return the part of a request that makes a new instance."""
    user = ctx.user if ctx else OPERATOR
    return {
        "name": version.name,
        "files": version.files,
        "session_id": ctx.session_id if ctx else None,
        "user": (user.name, user.role, user.tenant),
    }


def each_answer(reply: Answer, count: int) -> list[Answer]:
    """Return the answers to `count` steps. If the whole request went wrong, that is each one's answer."""
    if not reply.success:
        return [reply.model_copy(update={"outcome": "crashed"})] * count
    if not (isinstance(reply.data, list) and len(reply.data) == count):
        return [UNREADABLE] * count
    return [parse_answer(each, {}) for each in reply.data]
