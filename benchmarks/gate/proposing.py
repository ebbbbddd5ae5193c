"""The cross-check: making trials again as real proposals, with the data served as the models' replies."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass

from agentevolver.gate.second_authors import APPROACHES
from agentevolver.model import Prompt

from .running import Server, serving
from .trials import Outcome, Trial


@dataclass(frozen=True, slots=True)
class Exchange:
    """One call of a model, in characters."""

    by_examiner: bool
    asked: int
    replied: int


@dataclass(frozen=True, slots=True)
class Proposed:
    trial: Trial
    outcome: Outcome
    exchanges: tuple[Exchange, ...]


def sample(trials: Sequence[Trial], size: int) -> list[Trial]:
    """Draw as many from each way that a trial can end, so that the rare ones are checked too."""
    endings: dict[object, list[Trial]] = {}
    for trial in trials:
        endings.setdefault((trial.correct, trial.outcome), []).append(trial)
    draw = random.Random(0)
    return [trial for alike in endings.values() for trial in draw.sample(alike, min(size, len(alike)))]


async def propose_all(trials: Sequence[Trial]) -> list[Proposed]:
    """A name is examined once in a home, so trials that share one are made in different homes."""
    homes: list[dict[str, Trial]] = []
    for trial in trials:
        if all(trial.task.name in home for home in homes):
            homes.append({})
        next(home for home in homes if trial.task.name not in home)[trial.task.name] = trial
    proposed = []
    for home in homes:
        async with serving(evolution={"trust_examiner": True}) as server:
            proposed += [await _propose(server, trial) for trial in home.values()]
    return proposed


async def _propose(server: Server, trial: Trial) -> Proposed:
    exchanges = []

    def reply(prompt: Prompt) -> str:
        if by_examiner := prompt.system.startswith("You are the examiner"):
            text = json.dumps([case.body for case in trial.task.examiner_cases])
        else:
            text = trial.authors[next(at for at, each in enumerate(APPROACHES) if each in prompt.system)]
        exchanges.append(Exchange(by_examiner, len(prompt.system) + len(prompt.messages[0].text), len(text)))
        return text

    server.model.play(reply)
    call, tool = server.client.call, {"kind": "tool", "name": trial.task.name}
    await call("config.set", key="evolution.policy", value="manual")
    report = await call(
        "extension.propose",
        **tool,
        files={"tool.py": trial.program},
        cases=[case.body for case in trial.own],
        reason=trial.task.request,
        as_agent=True,
    )
    disputed = report["verdict"] != "passed"
    if not disputed:
        await call("config.set", key="evolution.policy", value="auto")
        report = await call("extension.verify", **tool, digest=report["digest"])
    return Proposed(trial, Outcome(disputed, report["live"] is not None), tuple(exchanges))
