"""Kill servers at work, and check that nothing is lost, repeated or left behind."""

import argparse
import asyncio
import os
import shutil
import sys
import time
import traceback
from pathlib import Path
from tempfile import mkdtemp

from agentevolver.model import ScriptedServer
from benchmarks.speed.__main__ import describe_machine
from benchmarks.speed.report import Report, place

from .killing import KINDS, STARTING, Tally, live_through_kills
from .tasks import answer

PAGE = Path(__file__).parents[2] / "docs" / "operations.md"
KILLS_A_HOME = 40
COLUMNS = {
    "aimed": "Kills aimed at it",
    "hit": "Kills during it",
    "done": "Rounds",
    "unknown": "Outcome unknown",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="default: 1000")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--at-once", type=int, default=(os.cpu_count() or 1) + 1, help="homes side by side")
    parser.add_argument("--write", action="store_true", help="also put the table in docs/operations.md")
    options = parser.parse_args()
    if min(options.kills, options.at_once) < 1:
        parser.error("--kills and --at-once must be at least 1")
    return options


async def run(options: argparse.Namespace, folder: Path) -> tuple[Tally, int, int]:
    """Return the counts of the homes that passed, how many homes there were, and how many failed."""
    shares = [min(KILLS_A_HOME, options.kills - done) for done in range(0, options.kills, KILLS_A_HOME)]
    tally, failed, waiting = Tally(), [], enumerate(shares)

    async def take_homes() -> None:
        for number, kills in waiting:
            own = folder / str(number)
            try:
                tally.update(
                    await live_through_kills(own, model.environment, f"{options.seed}/{number}", kills)
                )
            except Exception:
                failed.append(own)
                print(f"FAILED, and kept in {own}:\n{traceback.format_exc()}", file=sys.stderr)
            else:
                await asyncio.to_thread(shutil.rmtree, own)
                print(f"Home {number + 1} of {len(shares)} came through {kills} kills.", file=sys.stderr)

    async with ScriptedServer(answer, record=False) as model:
        await asyncio.gather(*(take_homes() for _ in range(options.at_once)))
    return tally, len(shares), len(failed)


def main() -> None:
    options, conditions, began = parse_arguments(), describe_machine(), time.monotonic()
    folder = Path(mkdtemp(prefix="chaos-", dir="/var/tmp"))  # /tmp is often held in memory.
    tally, homes, failed = asyncio.run(run(options, folder))
    rows = [[name, *(f"{tally[name, column]:,}" for column in COLUMNS)] for name in KINDS]
    rows.append([STARTING, f"{tally[STARTING, 'aimed']:,}", "", "", ""])
    verdict = (
        f"**{failed} of {homes} homes failed**, and the table counts only the others."
        if failed
        else f"**{options.kills:,} kills: nothing lost, repeated or left behind.**"
    )
    notes = f"{verdict} It took {(time.monotonic() - began) / 60:.1f} minutes, with seed {options.seed}."
    text = f"{Report([['Work', *COLUMNS.values()], *rows], notes=notes).markdown()}\n\n*{conditions}*"
    print(text)
    if options.write:
        PAGE.write_text(place(PAGE.read_text(encoding="utf-8"), "chaos", text), encoding="utf-8")
    if failed:
        sys.exit(1)
    folder.rmdir()


if __name__ == "__main__":
    main()
