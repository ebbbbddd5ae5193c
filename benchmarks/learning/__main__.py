"""Have a model do chores on fresh inputs, with learning off and on, and report what each took."""

import argparse
import asyncio
import sys
import time

from agentevolver import Config
from agentevolver.capability import AgentEvolverError

from ..speed.report import Report, place
from ..speed.rig import ROOT
from .chores import CHORES
from .running import CannotMeasure, Outcome, Plan, run

PAGE = ROOT / "docs" / "learning.md"


async def measure(plan: Plan) -> Report:
    off, on = [_figures(await run(plan, learning=each)) for each in (False, True)]
    limit = f", with each task stopped after {plan.max_tokens:,} tokens" if plan.max_tokens else ""
    return Report(
        [["", "Learning off", "Learning on"], *([name, off[name], on[name]] for name in off)],
        notes=f"*{time.strftime('%Y-%m-%d')}, `{plan.model}` as the agent `{plan.agent}`: one run of "
        f"{plan.rounds} rounds of {', '.join(plan.chores)}{limit}.*",
    )


def _figures(outcome: Outcome) -> dict[str, str]:
    figures = {"Tasks solved": f"{outcome.solved} of {outcome.tasks}"}
    for label, spent in (("in all", outcome.in_all), ("of learning, included above", outcome.on_learning)):
        figures[f"Steps {label}"] = f"{spent.requests:,}"
        figures[f"Tokens {label}"] = f"{spent.usage.input_tokens + spent.usage.output_tokens:,}"
    cost_usd = outcome.in_all.usage.cost_usd
    return figures | {
        "Cost in all": "no price" if cost_usd is None else f"${cost_usd:.2f}",
        "Suggestions accepted": str(outcome.suggested),
        "Versions promoted": str(outcome.promoted),
        "Tasks that used a written tool": str(outcome.used_one),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning", description=__doc__)
    parser.add_argument(
        "model", help="as provider:model. Its key and address are found as a server finds them"
    )
    parser.add_argument("--chores", nargs="+", choices=CHORES, default=[*CHORES], help="default: all")
    parser.add_argument("--rounds", type=int, default=6, help="a tool can first be used in the fourth (6)")
    parser.add_argument("--agent", default="default", help="`small` suits a local model")
    parser.add_argument("--max-tokens", type=int, help="stop a task once it has used so many")
    parser.add_argument("--write", action="store_true", help="also put the table in docs/learning.md")
    given = parser.parse_args()
    if given.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        plan = Plan(given.model, given.agent, given.chores, given.rounds, Config.load(), given.max_tokens)
        text = asyncio.run(measure(plan)).markdown()
    except (CannotMeasure, AgentEvolverError) as error:
        sys.exit(str(error))
    print(text)
    if given.write:
        PAGE.write_text(place(PAGE.read_text("utf-8"), "learning", text), "utf-8")


if __name__ == "__main__":
    main()
