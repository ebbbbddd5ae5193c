"""A reply's calls and their results, and noticing when they only repeat. No I/O."""

import json
from collections import Counter
from dataclasses import dataclass, field

from agentevolver.model import Image, Message, Stop, ToolCall, ToolResult
from agentevolver.tool import ToolCompleted

from .events import MessageCompleted
from .offering import real_call
from .types import SKILL_TOOL

MAX_RESULT_CHARS = 120_000
NOTICE_AT_REPEATS = 3
_SAME_FAILURE = "[This call has now failed {} times in the same way. Try something else.]"
_SAME_RESULT = "[The same result {} times in a row. Unless you are waiting, do the next step or answer now.]"
_CUT_SHORT = "your reply was cut short, so the arguments may be incomplete. Send it again, in smaller parts."


@dataclass(slots=True)
class OpenRound:
    """A reply whose calls do not all have results yet."""

    seq_no: int
    calls: dict[str, ToolCall]
    started: set[str] = field(default_factory=set)
    results: dict[str, ToolResult] = field(default_factory=dict)
    skills: dict[str, str] = field(default_factory=dict)
    """The text of each skill that was loaded, by name."""

    @classmethod
    def of(cls, reply: MessageCompleted, seq_no: int) -> "OpenRound":
        calls = tuple(map(real_call, reply.message.calls))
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
            arguments = self.calls[result.call_id].arguments
            # A search answers with data, and the request for a skill's file has a second argument.
            is_whole = result.data is None and sum(map(bool, arguments.values())) == 1
            if result.name == SKILL_TOOL and result.success and is_whole:
                self.skills[str(arguments.get("name"))] = self.results[result.call_id].content


class RepeatCounter:
    """Counts, within one task, the calls that have the same arguments and the same result as before."""

    def __init__(self) -> None:
        self.idle_rounds = 0
        """How many rounds in a row have held nothing but repeated failures."""
        self.recurring: set[str] = set()
        """The last round's tools, if each of its calls has succeeded with the same result once too often."""
        self._failures: Counter[int] = Counter()
        self._streaks: dict[int, int] = {}

    def results_of(self, round_: OpenRound) -> Message:
        """Return the results in call order, each that keeps recurring with a note that says so."""
        results, streaks, idle = [], {}, True
        for call in (each for each in round_.calls.values() if each.id in round_.results):
            result = round_.results[call.id]
            key = hash((call.name, json.dumps(call.arguments, sort_keys=True), result.content, result.images))
            if result.success:
                # Only an unbroken run is suspect, and even that may be polling, so it is never stopped.
                times = streaks[key] = self._streaks.get(key, 0) + 1
            else:
                times = self._failures[key] = self._failures[key] + 1
            idle = idle and times > 1 and not result.success
            results.append(result if times < NOTICE_AT_REPEATS else _noted(result, times))
        self._streaks = streaks
        recurs = len(streaks) == len(results) and min(streaks.values(), default=0) >= NOTICE_AT_REPEATS
        self.recurring = {result.name for result in results} if recurs else set()
        self.idle_rounds = self.idle_rounds + 1 if idle else 0
        return Message(role="tool", parts=tuple(results))


def _noted(result: ToolResult, times: int) -> ToolResult:
    note = (_SAME_RESULT if result.success else _SAME_FAILURE).format(times)
    return result.model_copy(update={"content": f"{result.content}\n{note}"})


def _bounded(content: str) -> str:
    excess = len(content) - MAX_RESULT_CHARS
    if excess <= 0:
        return content
    return f"{content[:MAX_RESULT_CHARS]}\n[{excess:,} more characters were left out]"
