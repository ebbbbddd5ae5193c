"""What sandboxed code may ask, as `from_code.py` writes it. No I/O."""

from dataclasses import dataclass
from typing import Any

from agentevolver.capability import InvalidRequest

MAX_NAME_CHARS = 128
MAX_COUNT = 2**53


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Map:
    name: str
    calls: list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Report:
    done: float
    total: float | None
    message: str


def read_question(sent: object) -> Call | Map | Report:
    match sent:
        case {"call": str(name), "arguments": dict(arguments)}:
            return Call(name[:MAX_NAME_CHARS], arguments)
        case {"map": str(name), "calls": list(calls)} if all(isinstance(each, dict) for each in calls):
            return Map(name[:MAX_NAME_CHARS], calls)
        case {"map": _}:
            raise InvalidRequest('tools.map takes a name and a list of dicts, such as [{"path": "a.pdf"}].')
        case {"progress": done, "total": total, "message": str(message)} if _counts(done, total or 0):
            return Report(done, total or None, message)
        case {"progress": _}:
            raise InvalidRequest("tools.progress takes a count, and then perhaps a total and a text.")
    raise InvalidRequest("tools.call takes a tool's name, and then its arguments by name, as plain JSON.")


def _counts(*values: object) -> bool:
    return all(isinstance(each, int | float) and 0 <= each <= MAX_COUNT for each in values)
