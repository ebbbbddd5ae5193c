"""How much of a long session's input a provider's prefix cache could serve."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise

from agentevolver.model import Call, Prompt, Turn
from tests.support.gateway import run_task, serving

from .report import Report, Target, number
from .rig import Rig
from .script import WORD
from .tools import FUNCTION

MODELS = {"Messages": "anthropic:m", "Responses": "openai:m", "Chat Completions": "openai-chat:m"}
CASES = [{"arguments": {"thought": "a" * length}, "expect": length} for length in range(3)]


def _turns(name: str, steps: int) -> Iterator[Turn]:
    """Yield one task's replies: it proposes a tool, uses it, remembers something, and answers."""
    proposal = {"name": name, "source": FUNCTION.replace("measure", name), "cases": CASES}
    uses = [
        Call("call_tool", {"name": name, "arguments": {"thought": f"This is step {step}."}})
        for step in range(steps - 3)
    ]
    for call in (Call("propose_tool", proposal), *uses, Call("remember", {"fact": f"Has used {name}."})):
        yield Turn(WORD * 15, [call], thinking=WORD * 15)
    yield Turn(WORD * 15)


async def _session(rig: Rig, model: str, proposals: int, steps: int) -> list[Prompt]:
    async with serving(rig.new_home(), examiner="off") as served:
        session_id = (await served.client.call("session.create"))["session_id"]
        for task in range(proposals):
            served.model.play(_turns(f"measure_{task}", steps))
            events = await run_task(served.client, session_id, model=model)
            good = sum(each.payload["success"] for each in events if each.type == "tool.completed")
            if events[-1].type != "task.completed" or good != steps - 1:
                raise RuntimeError(f"After {good} good calls the task ended with {events[-1].payload}")
        return [prompt for prompt in served.model.prompts if prompt.tools]


def _blocks(prompt: Prompt) -> list[str]:
    """Return a request in the order in which a provider reads it."""
    return [json.dumps([prompt.body["tools"], prompt.system]), *map(json.dumps, prompt.entries)]


def _served_bytes(before: Sequence[str], after: Sequence[str]) -> int:
    """Count to the later of two breakpoints that still holds: the history's end, or the system prompt's."""
    kept = next((each for each in (before, before[:1]) if after[: len(each)] == each), ())
    return sum(map(len, kept))


async def cache(rig: Rig) -> Report:
    proposals, steps = rig.size((5, 20), (1, 4))
    report = Report([["API", "Requests", "Input, kB", "A cache could serve, %"]])
    for api, model in MODELS.items():
        requests = [_blocks(prompt) for prompt in await _session(rig, model, proposals, steps)]
        total = sum(len(block) for request in requests for block in request)
        share = 100 * sum(_served_bytes(*pair) for pair in pairwise(requests)) / total
        report.rows.append([api, str(len(requests)), number(total / 1000), number(share)])
        if api == "Messages":
            report.targets.append(
                Target("Input that a cache could serve on Messages, %", [share], at_least=95)
            )
    return report
