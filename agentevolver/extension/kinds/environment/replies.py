"""The server's side of a sandboxed environment: what is sent to it, and reading what it answers."""

from pydantic import ValidationError

from agentevolver.capability import OPERATOR, Context

from ...types import Json, Record, Version
from ..tool.runner import MAX_CRASH_CHARS, Answer

HANDLER = f"{__package__}.handler:handle"


class Described(Record):
    """One action in an environment's interface."""

    description: str
    parameters: Json
    mutates: bool | None


def opening(version: Version, ctx: Context | None = None) -> Json:
    """Return the part of a request that makes a new instance."""
    user = ctx.user if ctx else OPERATOR
    return {
        "name": version.name,
        "files": version.files,
        "session_id": ctx.session_id if ctx else None,
        "user": (user.name, user.role, user.tenant),
    }


def each_answer(reply: Answer, count: int) -> list[Answer]:
    """Return the answers to `count` steps. If the request as a whole went wrong, that is each one's answer."""
    if not reply.success:
        return [reply.model_copy(update={"outcome": "crashed"})] * count
    try:
        answers = [Answer.model_validate(each) for each in reply.data]
    except (ValidationError, TypeError):
        answers = []
    if len(answers) != count:
        return [Answer(outcome="crashed", message="Its reply could not be read.", crash="a bad reply")] * count
    return [each.model_copy(update={"crash": each.crash[:MAX_CRASH_CHARS]}) for each in answers]
