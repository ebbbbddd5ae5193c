"""The server's side of a sandboxed environment: reading what it answers."""

from agentevolver.component import Json, Record

from ...answers import UNREADABLE, Answer, parse_answer

HANDLER = "agentevolver.kinds.sandboxed.environment:handle"


class Described(Record):
    """One action in an environment's interface."""

    description: str
    parameters: Json
    mutates: bool | None


def each_answer(reply: Answer, count: int) -> list[Answer]:
    """Return the answers to `count` steps. If the whole request went wrong, that is each one's answer."""
    if not reply.success:
        return [reply.model_copy(update={"outcome": "crashed"})] * count
    if not (isinstance(reply.data, list) and len(reply.data) == count):
        return [UNREADABLE] * count
    return [parse_answer(each, {}) for each in reply.data]
