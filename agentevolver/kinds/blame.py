"""Whose fault a crash is, when one component calls another, and what its author should try."""

import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from agentevolver.capability import Context
from agentevolver.component import CallResult, Version

R = TypeVar("R", bound=CallResult)

_IMPORTED = re.compile(
    r"ModuleNotFoundError: No module named '(?:agentevolver\.)?([\w.]+)'"
    r"|ImportError: cannot import name '(\w+)' from '(?:agentevolver|<unknown)"
    r"|AttributeError: 'ToolCalls' object has no attribute '(\w+)'"
)


class CrashesBelow:
    """The crashes of the calls that one call has made. It is in the context of each of those."""

    def __init__(self) -> None:
        self._culprits: dict[str | None, str] = {}

    def judged(self, answer: R, version: Version, ctx: Context, *, raised: bool) -> R:
        """Count a failure as `blocked` if a tool below crashed first, and tell the caller of any crash."""
        culprit = next(iter(self._culprits.values()), None) if answer.outcome != "answered" else None
        if answer.outcome == "crashed" and not (raised and culprit):
            culprit = version.name
        elif culprit:
            after = f"{version.name} failed after {culprit} crashed. " * (answer.outcome == "crashed")
            answer = answer.model_copy(update={"outcome": "blocked", "message": after + answer.message})
        if above := ctx.optional(CrashesBelow):
            above._culprits.pop(ctx.call_id, None)  # A call that crashed may be answered by a predecessor.
            above._culprits |= {ctx.call_id: culprit} if culprit else {}
        return answer


async def with_import_hint(answer: R, version: Version, find: Callable[[str], Awaitable[object]]) -> R:
    """Tell an author who imports a tool as a module how to call it."""
    if answer.outcome != "crashed" or not (found := _IMPORTED.match(answer.message)):
        return answer
    name = next(filter(None, found.groups())).partition(".")[0]
    if name == "tools":
        name = "NAME"
    elif name == version.name or not await find(name):
        return answer
    hint = (
        f'A tool cannot be imported. Write `from agentevolver import tools` and `tools.call("{name}", …)`, '
        f'and declare `uses = ["{name}"]` under [tool.agentevolver] in the `# /// script` block.'
    )
    # No longer a missing module, for which the advice is to ask for a package.
    return answer.model_copy(update={"message": f"{answer.message}\n{hint}", "crash": "ImportError"})
