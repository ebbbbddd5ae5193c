"""The model that every contender talks to. It runs in a process of its own, so that nobody pays for it."""

import asyncio
import json
import re
import sys
from dataclasses import dataclass

from agentevolver.model import Call, Prompt, ScriptedServer, Turn

WORD = "lorem "
_REQUEST = re.compile(rb"Take (\d+) (\w+) steps of (\d+) deltas, ([\d.]+) s apart")
_RESULT = re.compile(rb'"(?:tool_result|function_call_output)"')


@dataclass(frozen=True)
class Task:
    """So many replies, each of which but the last calls a tool. The request tells the model all of this."""

    steps: int
    deltas: int = 15
    interval_s: float = 0
    tool: str = "think"

    @property
    def request(self) -> str:
        return f"Take {self.steps} {self.tool} steps of {self.deltas} deltas, {self.interval_s} s apart."

    def check(self, contender: str, streamed_chars: int) -> None:
        """Refuse a run that did less than was asked, since it would look fast."""
        expected = self.steps * self.deltas * len(WORD)
        if streamed_chars != expected:
            raise RuntimeError(f"{contender} streamed {streamed_chars} characters, not {expected}.")


def answer(prompt: Prompt) -> Turn:
    """Count the results in the raw request: parsing a long history would make everyone wait."""
    requests = [*_REQUEST.finditer(prompt.raw)] if b'"tools"' in prompt.raw else []
    if not requests:
        return Turn("[]")  # AgentEvolver is asking for itself, such as what to remember of a finished task.
    asked = requests[-1]
    steps, tool, deltas, interval_s = int(asked[1]), asked[2].decode(), int(asked[3]), float(asked[4])
    step = len(_RESULT.findall(prompt.raw, asked.end())) + 1
    calls = [Call(tool, {"thought": f"This is step {step}."})] if step < steps else []
    return Turn(WORD * deltas, calls, chunks=deltas, argument_chunks=5, interval_s=interval_s)


async def _serve() -> None:
    async with ScriptedServer(answer, record=False) as server:
        print(json.dumps(server.environment), flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_serve())
