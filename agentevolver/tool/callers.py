"""The chain of calls above one that code or a batch makes, and the limits that this chain sets."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field, replace

from agentevolver.capability import Context, Forbidden, Response, TooLarge
from agentevolver.event import Journal
from agentevolver.model import ToolCall

from .handle import Approver, Handle
from .seen import SeenFiles

MAX_DEPTH = 5
MAX_NESTED_CALLS = 100_000
"""Below one call of a model or a person, those in batches included."""
MAX_KEPT_FAILURES = 50

Proceed = Callable[[ToolCall], Awaitable[Response]]
Around = Callable[[ToolCall, Proceed], Awaitable[Response]]
"""Wraps a call. Whatever it passes on is still checked and approved, and what it returns is logged."""


@dataclass(frozen=True, slots=True)
class Running:
    """The call whose tool has this context."""

    tool: Handle
    around: Around | None


@dataclass(slots=True)
class Tally:
    """What all the calls below one call share."""

    made: int = 0
    kept_failures: int = 0
    open: set[str] = field(default_factory=set)
    """Those whose start is in the log, and whose result is not yet."""


@dataclass(frozen=True, slots=True)
class Caller:
    """A running call that makes calls of its own. It is in the context of each of those."""

    call_id: str | None
    """The nearest call above that the log has."""
    chain: tuple[Handle, ...]
    """The tools above, outermost first."""
    around: Around | None
    journal: Journal
    tally: Tally
    uses: Collection[str] | None = None
    """All that it may call. `None` is whatever its own caller may."""
    batch: Approver | None = None
    """The approver of the outermost batch above, if there is one."""

    @staticmethod
    def of(ctx: Context) -> "Caller | None":
        """Return the caller of a nested call. Work with another journal, such as a trial, is not one."""
        caller = ctx.optional(Caller)
        return caller if caller and caller.journal is ctx.optional(Journal) else None

    @staticmethod
    def running(ctx: Context, uses: Collection[str] | None = None) -> "Caller":
        """Return the call that has this context, as a caller."""
        running, above = ctx.require(Running), Caller.of(ctx)
        if above is None:
            return Caller(ctx.call_id, (running.tool,), running.around, ctx.require(Journal), Tally(), uses)
        call_id = ctx.call_id if ctx.call_id in above.tally.open else above.call_id
        return replace(above, call_id=call_id, chain=(*above.chain, running.tool), uses=uses)

    def below(self, ctx: Context) -> Context:
        """Return the context for its calls. What code reads, the model has not seen."""
        services = {kind: each for kind, each in ctx.services.items() if kind is not SeenFiles}
        return replace(ctx, services=services).providing(self)

    def admit(self, tool: Handle) -> None:
        """Count a call, or raise if this caller may not make it."""
        caller = self.chain[-1]
        if self.uses is not None and tool.name not in self.uses:
            raise Forbidden(undeclared(caller.name, tool.name))
        above = [each for each in self.chain if each.batch is None]
        if any(_is_same(each, tool) for each in above):
            path = " -> ".join(each.name for each in (*above, tool))
            raise Forbidden(f"{tool.name} was not run, since it would wait for itself: {path}.")
        if len(above) > MAX_DEPTH:
            raise TooLarge(f"Calls may be nested {MAX_DEPTH} deep, so {tool.name} was not run.")
        # The caller was approved as harmless or repeatable, so the calls that it makes must be so too.
        if (tool.mutates and not caller.mutates) or (caller.repeatable and not tool.repeatable):
            raise Forbidden(f"{tool.name} now has effects that {caller.name} began without. Call it again.")
        self.tally.made += 1
        if self.tally.made > MAX_NESTED_CALLS:
            raise TooLarge(f"One call may lead to {MAX_NESTED_CALLS:,} others, so {tool.name} was not run.")

    def logs_start(self, tool: Handle) -> bool:
        """In a batch, a call with no effect has no events of its own unless it fails."""
        return self.batch is None or tool.mutates

    def keeps(self, success: bool) -> bool:
        """Whether to log a call that has ended without its start being logged."""
        if self.batch is None:
            return True
        self.tally.kept_failures += not success
        return not success and self.tally.kept_failures <= MAX_KEPT_FAILURES


def undeclared(caller: str, name: str) -> str:
    return (
        f'{caller} may call only what it declares. Add "{name[:64]}" to `uses = [...]`, '
        "under [tool.agentevolver] in the `# /// script` block at the top of its source."
    )


def _is_same(one: Handle, other: Handle) -> bool:
    # An environment takes one action at a time.
    return one.name == other.name or (one.source == other.source and one.source.startswith("environment:"))
