"""What saving a workspace for undo costs."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from agentevolver.client import Client
from agentevolver.undo import SAVED

from .report import Report, Target, figure, number, ratios
from .rig import Rig, run_program, time_for

FILES_IN_A_FOLDER = 20
FILE_BYTES = 1000
CHANGED_FILES = 10
SAVES_IN_A_CALL = 2
PING_S = 0.005


async def make_repository(folder: Path, files: int) -> Path:
    for index in range(files):
        module = index // FILES_IN_A_FOLDER
        path = folder / f"package_{module // 50}" / f"module_{module}" / f"file_{index}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# {index}".ljust(FILE_BYTES))
    (folder / "counter").write_text("0")
    git = (
        "git",
        "-C",
        folder,
        "-c",
        "user.name=Bench",
        "-c",
        "user.email=bench@example.com",
        "-c",
        "gc.auto=0",
    )
    # Straight into a pack, as in a clone.
    for words in (
        ("init", "-q"),
        ("-c", "core.bigFileThreshold=1", "add", "."),
        ("commit", "-qm", "All"),
        ("gc", "-q"),
    ):
        await run_program(*git, *words)
    return folder


async def call(client: Client, session_id: str, name: str, **arguments: object) -> None:
    answer = await client.call("tool.call", name=name, arguments=arguments, session_id=session_id)
    if not answer["success"]:
        raise RuntimeError(f"{name} failed: {answer['message']}")


async def undo(rig: Rig) -> Report:
    sizes, calls = rig.size((5_000, 50_000), (20, 200)), rig.size(5, 1)
    small, large = [await make_repository(rig.folder / f"repository-{each}", each) for each in sizes]
    home, counters = rig.new_home(), {small: count(), large: count()}

    def stored_bytes() -> int:
        return sum(path.stat().st_size for path in (home / SAVED).iterdir())

    async def edit(folder: Path) -> None:
        old = next(counters[folder])
        await call(client, sessions[folder], "edit_file", path="counter", old=str(old), new=str(old + 1))

    async def typical(work: Callable[[], Awaitable[object]], times: int = calls) -> float:
        return median([await time_for(work) for _ in range(times)])

    async def command(*, saving: bool) -> float:
        await client.call("config.set", key="undo.enabled", value=saving)
        time_s = await typical(nothing)
        await client.call("config.set", key="undo.enabled", value=True)
        return time_s

    async def longest_wait() -> float:
        other, saving, waits_s = await server.connect(), asyncio.create_task(nothing()), [0.0]
        while not saving.done():
            waits_s.append(await time_for(partial(other.call, "hello")))
            await asyncio.sleep(PING_S)
        await saving
        return max(waits_s)

    async with rig.server(home) as server:
        client = await server.connect()
        sessions = {
            folder: (await client.call("session.create", workspace=str(folder)))["session_id"]
            for folder in counters
        }
        nothing = partial(call, client, sessions[large], "shell", command="true")
        await call(client, sessions[small], "shell", command="true")
        earlier_bytes, began = stored_bytes(), time.perf_counter()
        await nothing()
        first_s, first_bytes = time.perf_counter() - began, stored_bytes() - earlier_bytes
        await run_program("git", "-C", large, "status")
        found = await rig.interleave(
            {
                "git": partial(typical, partial(run_program, "git", "-C", large, "status")),
                "on": partial(command, saving=True),
                "off": partial(command, saving=False),
                "wait": longest_wait,
                "small": partial(typical, partial(edit, small), 4 * calls),
                "large": partial(typical, partial(edit, large), 4 * calls),
            }
        )
        await nothing()
        earlier_bytes = stored_bytes()
        for path in sorted(large.glob("package_0/module_0/*"))[:CHANGED_FILES]:
            path.write_text(f"# Now {path.name}".ljust(10 * FILE_BYTES))
        await nothing()
        added_bytes, changed_bytes = stored_bytes() - earlier_bytes, CHANGED_FILES * 10 * FILE_BYTES

    saves_s = [(on - off) / SAVES_IN_A_CALL for on, off in zip(found["on"], found["off"], strict=True)]
    rows = {
        "`git status`": found["git"],
        "One save": saves_s,
        "`shell` with `true`, which saves before and after": found["on"],
        "The same with undo off": found["off"],
        "The longest wait of another client meanwhile": found["wait"],
        f"`edit_file` among {sizes[0]:,} files": found["small"],
        f"`edit_file` among {sizes[1]:,} files": found["large"],
    }
    return Report(
        [
            [f"{sizes[1]:,} unchanged files", "ms"],
            *([name, figure(each, 1e3)] for name, each in rows.items()),
        ],
        [
            Target("One save over `git status`", ratios(saves_s, found["git"]), at_most=4),
            Target(
                "Another client's longest wait over one save", ratios(found["wait"], saves_s), at_most=0.25
            ),
            Target(
                "`edit_file`, the larger over the smaller",
                ratios(found["large"], found["small"]),
                at_most=1.2,
            ),
            Target(
                "Bytes that a second save adds, over those changed",
                [added_bytes / changed_bytes],
                at_most=1.5,
            ),
        ],
        f"The first call saved everything: it took {number(first_s)} s and {number(first_bytes / 1e6)} MB.",
    )
