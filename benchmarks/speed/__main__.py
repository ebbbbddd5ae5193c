"""Run the benchmarks, and print what they find as Markdown."""

import argparse
import json
import os
import platform
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import uvloop

from . import agents, bulk, cache, gateway, growth, neighbour, scale, schedules, soak, tools, undo
from .contenders import PEERS
from .report import missed_targets, place
from .rig import ROOT, Rig, child

PAGE = ROOT / "docs" / "performance.md"
README = Path(__file__).with_name("README.md")
PARTS = {
    "steps": agents.steps,
    "sessions": agents.sessions,
    "deltas": agents.deltas,
    "disk": agents.disk,
    "cache": cache.cache,
    "hello": gateway.hello,
    "fan-out": gateway.fan_out,
    "idle": gateway.idle,
    "start": gateway.start,
    "call": tools.call,
    "gate": tools.gate,
    "bulk": bulk.bulk,
    "undo": undo.undo,
    "scale": scale.scale,
    "growth": growth.growth,
    "neighbour": neighbour.neighbour,
    "schedules": schedules.schedules,
    "soak": soak.soak,
}
MAX_DESCRIPTORS = 8192


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}. Default: all but soak")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[*PEERS], help="default: all")
    parser.add_argument("--soak-s", type=float, default=600, help="how long the soak lasts. Default: 600")
    use = parser.add_mutually_exclusive_group()
    use.add_argument("--quick", action="store_true", help="one round at small sizes, to see that it all runs")
    use.add_argument("--write", action="store_true", help="also put the tables in their pages")
    options = parser.parse_args()
    if unknown := [name for name in options.parts if name not in PARTS]:
        parser.error(f"there is no part named {unknown[0]!r}. Choose from: {', '.join(PARTS)}")
    options.parts = options.parts or [name for name in PARTS if name != "soak"]
    return options


async def run(options: argparse.Namespace, folder: Path) -> None:
    verdicts = []
    async with child("script") as (_, variables):
        rig = Rig(folder, json.loads(variables), options.quick, options.peers, options.soak_s)
        for name in options.parts:
            began, conditions = time.monotonic(), describe_machine()
            report = await PARTS[name](rig)
            text = f"{report.markdown()}\n\n*{conditions}*"
            print(f"## {name}\n\n{text}\n", flush=True)
            print(f"({name} took {time.monotonic() - began:.0f} s)\n", file=sys.stderr)
            if options.write:
                publish(name, text)
            verdicts += [target.met for target in report.targets]
    if options.quick:
        print("A quick run is too small for its verdicts to count.")
    else:
        print(f"{sum(verdicts)} of {len(verdicts)} targets met.")


def publish(part: str, text: str, pages: tuple[Path, Path] = (PAGE, README)) -> None:
    """Put a part's tables on the page that has its marks, and the missed targets of both on the first."""
    texts = {page: page.read_text(encoding="utf-8") for page in pages}
    first, second = pages
    own = first if f"<!-- bench {part} -->" in texts[first] else second
    texts[own] = place(texts[own], part, text)
    texts[first] = place(texts[first], "targets", missed_targets(*texts.values()))
    for page, written in texts.items():
        page.write_text(written, encoding="utf-8")


def describe_machine() -> str:
    processor = platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return (
        f"{time.strftime('%Y-%m-%d')}, {os.cpu_count()} cores of {processor}, {platform.system()}, "
        f"Python {platform.python_version()}; other work took {psutil.cpu_percent(0.5):.0f}% of the CPU."
    )


def main() -> None:
    options = parse_arguments()
    # An installed package has its bytecode, so a start that had to compile would measure something else.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(MAX_DESCRIPTORS, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    # Not in /tmp, which is often held in memory, where a commit costs nothing.
    with TemporaryDirectory(prefix="bench-", dir="/var/tmp") as folder:
        uvloop.run(run(options, Path(folder)))


if __name__ == "__main__":
    main()
