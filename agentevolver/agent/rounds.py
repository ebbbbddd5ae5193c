"""A reply's calls and their results, and noticing when they only repeat. No I/O."""

import json
from collections import Counter
from dataclasses import dataclass, field

from agentevolver.model import Image, Message, Stop, ToolCall, ToolResult
from agentevolver.tool import ToolCompleted

from .events import MessageCompleted

MAX_RESULT_CHARS = 120_000
NOTICE_AT_REPEATS = 3
_CUT_SHORT = "your reply was cut short, so the arguments may be incomplete. Send it again, in smaller parts."


@dataclass(slots=True)
class Round:
    """A reply whose calls do not all have results yet."""

    seq_no: int
    calls: dict[str, ToolCall]
    started: set[str] = field(default_factory=set)
    results: dict[str, ToolResult] = field(default_factory=dict)

    @classmethod
    def of(cls, reply: MessageCompleted, seq_no: int) -> "Round":
        calls = reply.message.calls
        if reply.stop is not Stop.TOOL_USE:
            # A reply that was cut short can hold a call whose partial arguments still parse.
            calls = tuple(call.model_copy(update={"error": _CUT_SHORT}) for call in calls)
        return cls(seq_no, {call.id: call for call in calls})

    @property
    def owed(self) -> list[ToolCall]:
        return [call for call in self.calls.values() if call.id not in self.results]

    def answer(self, result: ToolCompleted) -> None:
        if result.call_id in self.calls:
            self.results[result.call_id] = ToolResult(
                call_id=result.call_id,
                name=result.name,
                content=_bounded(result.content),
                success=result.success,
                images=tuple(Image(media_type=each.media_type, data=each.data) for each in result.images),
            )


class Repeats:
    """Counts, within one task, the calls that fail again with the same arguments and the same words."""

    def __init__(self) -> None:
        self.idle_rounds = 0
        """How many rounds in a row have held nothing else."""
        self._failures: Counter[int] = Counter()

    def results_of(self, round_: Round) -> Message:
        """Return the results in call order, each repeated failure with a note that says so."""
        results, repeated = [], 0
        for call in (each for each in round_.calls.values() if each.id in round_.results):
            result = round_.results[call.id]
            times = 0 if result.success else self._count(call, result)
            repeated += times > 1
            if times >= NOTICE_AT_REPEATS:
                note = f"[This call has now failed {times} times in the same way. Try something else.]"
                result = result.model_copy(update={"content": f"{result.content}\n{note}"})
            results.append(result)
        self.idle_rounds = self.idle_rounds + 1 if repeated == len(results) else 0
        return Message(role="tool", parts=tuple(results))

    def _count(self, call: ToolCall, result: ToolResult) -> int:
        key = hash((call.name, json.dumps(call.arguments, sort_keys=True), result.content))
        self._failures[key] += 1
        return self._failures[key]


def _bounded(content: str) -> str:
    excess = len(content) - MAX_RESULT_CHARS
    if excess <= 0:
        return content
    return f"{content[:MAX_RESULT_CHARS]}\n[{excess:,} more characters were left out]"
