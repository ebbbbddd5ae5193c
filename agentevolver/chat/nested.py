"""The calls that code and batches make, in a few lines under the call at the top."""

from collections import Counter
from dataclasses import dataclass, field

from rich.text import Text

from agentevolver.terminal import one_line, plain, plural
from agentevolver.tool import ToolCompleted, ToolProgressed, ToolStarted

MAX_LINES = 6


@dataclass(slots=True)
class _Below:
    made: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    batches: list[str] = field(default_factory=list)
    doing: str = ""


class NestedCalls:
    def __init__(self) -> None:
        self._below: dict[str, _Below] = {}
        self._open: dict[str, tuple[str, ToolStarted]] = {}

    def start(self, call: ToolStarted) -> None:
        top = self._top(call.parent_call_id or "")
        self._open[call.call_id] = top, call
        below = self._below.setdefault(top, _Below())
        if not _is_in_a_batch(call):
            below.doing = call.name if call.batch is None else f"{call.name} × {call.batch:,}"

    def note(self, progress: ToolProgressed) -> None:
        top, call = self._open.get(progress.call_id, (progress.call_id, None))
        words = progress.in_words()
        self._below.setdefault(top, _Below()).doing = f"{call.name}: {words}" if call else words

    def end(self, result: ToolCompleted) -> None:
        top, call = self._open.pop(result.call_id, ("", None))
        if call is None or top not in self._below or _is_in_a_batch(call):
            return
        below = self._below[top]
        if call.batch is None:
            below.made[call.name] += 1
            below.failed[call.name] += not result.success
        else:
            below.batches.append(f"{call.name}: {result.message.splitlines()[0]}")

    def under_way(self, call_id: str) -> list[Text]:
        below = self._below.get(call_id)
        return [_line(below.doing)] if below and below.doing else []

    def close(self, call_id: str) -> list[Text]:
        """Return what a call's own calls came to, and forget them."""
        below = self._below.pop(call_id, _Below())
        lines = below.batches + [
            f"{name}: {plural(count, 'call')}" + f", {below.failed[name]} failed" * bool(below.failed[name])
            for name, count in below.made.items()
        ]
        more = [f"… {len(lines) - MAX_LINES} more"] * (len(lines) > MAX_LINES)
        return [_line(text) for text in (*lines[:MAX_LINES], *more)]

    def _top(self, call_id: str) -> str:
        return self._open[call_id][0] if call_id in self._open else call_id


def _is_in_a_batch(call: ToolStarted) -> bool:
    """A batch's summary speaks for its calls, whose ids are its own, a dot and a number."""
    return "." in call.call_id


def _line(text: str) -> Text:
    return one_line(plain(f"  ↳ {text}", "dim"))
