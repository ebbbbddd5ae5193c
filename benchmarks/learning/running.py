"""The chores in a new home, with learning off or on. Each round has a session of its own."""

import asyncio
import os
import shutil
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from agentevolver import Client, Config, Gateway, Runtime
from agentevolver.meter import Meter, Selection, Spent
from agentevolver.sandbox import Sandbox
from agentevolver.session import ENDINGS, Tasks

from .chores import Round, round_of

POLL_S = 0.1


class CannotMeasure(Exception):
    """Says why there are no figures."""


@dataclass(frozen=True, slots=True)
class Plan:
    model: str
    agent: str
    chores: Sequence[str]
    rounds: int
    settings: Config
    """Only its providers and keys are used."""
    max_tokens: int | None = None
    """A task is stopped once it has used so many."""


@dataclass(slots=True)
class Outcome:
    tasks: int = 0
    solved: int = 0
    suggested: int = 0
    promoted: int = 0
    used_one: int = 0
    """How many tasks called a tool that an agent had written."""
    in_all: Spent | None = None
    on_learning: Spent | None = None


async def run(plan: Plan, *, learning: bool) -> Outcome:
    outcome = Outcome()
    with TemporaryDirectory(prefix="bench-learning-") as home:
        async with (
            Runtime(_config(plan, Path(home), learning)) as runtime,
            Gateway(runtime) as gateway,
            gateway.client() as client,
        ):
            if runtime.require(Sandbox).level == "process":
                raise CannotMeasure("No confining sandbox works here. See `agentevolver doctor`.")
            tasks, meter, seen = runtime.require(Tasks), runtime.require(Meter), set[str]()
            for number in range(1, plan.rounds + 1):
                for chore in plan.chores:
                    solved = await _do(client, plan.agent, round_of(chore, number), outcome)
                    print(f"Learning {learning}, {chore} {number}: solved {solved}", file=sys.stderr)
                    await _settled(tasks)
                    await _review(client, seen, outcome)
                    await _settled(tasks)
            outcome.in_all = await meter.spent(Selection())
            outcome.on_learning = await meter.spent(Selection(purpose="learning"))
    return outcome


async def _settled(tasks: Tasks) -> None:
    """Wait for what follows a task, such as noticing it and drawing facts from it."""
    while await tasks.busy():
        await asyncio.sleep(POLL_S)


def _config(plan: Plan, home: Path, learning: bool) -> Config:
    for kept in (plan.settings.env_file, plan.settings.home / "secrets.json"):
        if kept.exists():
            lines = kept.read_text("utf-8").splitlines(keepends=True)
            (home / kept.name).write_text("".join(each for each in lines if "AGENTEVOLVER_" not in each))
            shutil.copymode(kept, home / kept.name)
    return Config.load(
        home,
        environ={name: value for name, value in os.environ.items() if not name.startswith("AGENTEVOLVER_")},
        model=plan.model,
        models=tomllib.loads(plan.settings.text).get("models"),
        agents={"max_total_tokens": plan.max_tokens} if plan.max_tokens else {},
        learning={"mode": "suggest" if learning else "off"},
        plugins={"disabled": ["*"]},
    )


async def _do(client: Client, agent: str, work: Round, outcome: Outcome) -> bool:
    session = await client.call("session.create")
    workspace = Path(session["workspace"])
    (workspace / work.given).write_text(work.content, "utf-8")
    await client.call("task.submit", session_id=session["session_id"], content=work.request, agent=agent)
    outcome.used_one += await _follow(client, session["session_id"])
    solved = work.is_solved(workspace)
    outcome.tasks, outcome.solved = outcome.tasks + 1, outcome.solved + solved
    return solved


async def _review(client: Client, seen: set[str], outcome: Outcome) -> None:
    """Play an operator who accepts each suggestion once, and promotes whatever has passed the gate."""
    for each in (await client.call("suggestion.list"))["suggestions"]:
        if each["can_accept"] and each["suggestion_id"] not in seen:
            seen.add(each["suggestion_id"])
            outcome.suggested += 1
            accepted = await client.call("suggestion.accept", suggestion_id=each["suggestion_id"])
            await _follow(client, accepted["session_id"])
    entries = (await client.call("extension.inbox"))["entries"]
    ready = [each for each in reversed(entries) if each["needs"] == "promotion" and not each["stale"]]
    for entry in {(each["kind"], each["name"]): each for each in ready}.values():
        if entry["digest"] not in seen:
            seen.add(entry["digest"])
            await client.call("extension.promote", {name: entry[name] for name in ("kind", "name", "digest")})
            outcome.promoted += 1


async def _follow(client: Client, session_id: str) -> bool:
    """Wait for a session's task, refusing what it asks. Return whether an evolved tool answered it."""
    used = replied = False
    async with client.subscribe(session_id) as events:
        async for event in events:
            replied |= event.type == "message.completed"
            used |= event.type == "tool.completed" and bool(
                event.payload["success"] and event.payload["digest"]
            )
            if event.type == "approval.requested":
                answer = {"decision": "reject", "comment": "Nobody is here. Go on without it."}
                await client.call("approval.respond", approval_id=event.payload["approval_id"], **answer)
            elif event.type == "task.failed" and not replied:
                raise CannotMeasure(f"The model did not answer. {event.payload['error']}")
            elif event.type in ENDINGS and event.branch is None:
                break
    return used
