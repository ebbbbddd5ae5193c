"""Turning a failed call into a task that fixes the tool or environment behind it."""

import asyncio
import shutil
import sysconfig
import venv
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentevolver.capability import InvalidRequest, NotFound
from agentevolver.component import (
    ENTRY_FILES,
    Broken,
    Components,
    Permits,
    Requests,
    Version,
    clip,
    find_recording,
    key_of,
    show,
)
from agentevolver.event import RUNTIME_STREAM, Log
from agentevolver.kinds import as_case_keys
from agentevolver.tool import ToolCompleted, ToolStarted

MAX_QUOTED_CHARS = 12_000
MAX_STEPS = 20
_REQUEST = """\
Version {version.version} of the {version.kind} {version.name} failed on a real call. Find the cause, and \
propose a fix with propose_{version.kind} under the same name, with this call among its cases. If it was \
right to refuse, say so instead.{given}

{call}

Result: {result}

Its source is in the folder {folder}:

```python
{source}
```"""


@dataclass(frozen=True, slots=True)
class PreparedTask:
    """A task that the runtime asks of an agent, such as a repair, with what its workspace starts with."""

    title: str
    request: str
    files: dict[str, bytes] = field(default_factory=dict)
    packages: Path | None = None
    """The folder of a version's granted packages, which are copied into the workspace's `.venv`."""

    async def lay_out(self, workspace: Path) -> None:
        """Write the files into a new, empty workspace."""

        def write() -> None:
            for name, data in self.files.items():
                (workspace / name).parent.mkdir(parents=True, exist_ok=True)
                (workspace / name).write_bytes(data)
            if self.packages:
                # A copy, since the agent may write here, and what was granted must stay as it is.
                venv.create(workspace / ".venv", symlinks=True)
                site = sysconfig.get_path("purelib", "venv", {"base": str(workspace / ".venv")})
                shutil.copytree(self.packages, site, dirs_exist_ok=True)

        await asyncio.to_thread(write)


async def plan_repair(
    log: Log, components: Components, permits: Permits, session_id: str | None, call_id: str
) -> PreparedTask:
    stream = session_id or RUNTIME_STREAM
    seq_no, started, completed = await _logged_call(log, stream, call_id)
    found = await components.store.read(lambda tx: find_recording(tx, stream, call_id))
    recorded, body = found or (None, {"arguments": started.arguments, "files": {}})
    # After an automatic rollback the log has the predecessor's answer, and only the recording has the crash.
    if recorded and recorded.outcome != "answered":
        digest, result = recorded.digest, recorded.result
    elif completed.digest is not None and not completed.success:
        digest, result = completed.digest, completed.message
    else:
        raise InvalidRequest("Only a failed call of an evolved tool or environment can be repaired.")
    version = await components.version(await components.store.read(lambda tx: key_of(tx, digest)), digest)
    folder = f"{version.name}.v{version.version}"
    source = {f"{folder}/{name}": text.encode() for name, text in version.files.items()}
    given = (
        f" The files that it named are in the workspace: {', '.join(body['files'])}." if body["files"] else ""
    )
    if recorded and recorded.omitted_files:
        given += f" These were too large to keep, so ask for them: {', '.join(recorded.omitted_files)}."
    packages = None
    if version.grants.packages:
        with suppress(Broken):  # The repair can go on without them.
            packages = await permits.packages_of(version)
            given += " Its packages are installed in the workspace's .venv."
    call = f"Arguments: {show(body['arguments'], MAX_QUOTED_CHARS)}"
    if exchanges := as_case_keys(Requests.recorded(body)):
        call += f"\nIts requests and their replies, as a case gives them: {show(exchanges, MAX_QUOTED_CHARS)}"
    if version.kind == "environment":
        steps = [*await _earlier_steps(log, stream, version, seq_no), _step(version, started)]
        call = "\n".join(["The session's latest actions, of which the last failed:", *steps])
    request = _REQUEST.format(
        version=version,
        given=given,
        call=call,
        result=clip(result, MAX_QUOTED_CHARS),
        folder=folder,
        source=clip(version.files[ENTRY_FILES[version.kind]], MAX_QUOTED_CHARS),
    )
    return PreparedTask(
        f"Repair {version.name}", request, await components.files.read(body["files"]) | source, packages
    )


async def _earlier_steps(log: Log, stream: str, version: Version, seq_no: int) -> list[str]:
    """Return the actions that made the instance's state, as far as one page of the log goes back."""
    events = (await log.page(stream, before_seq=seq_no, skip=("message.delta",))).events
    started = {each.payload["call_id"]: each for each in events if each.type == ToolStarted.type}
    ended = (each.payload for each in events if each.type == ToolCompleted.type)
    ids = [each["call_id"] for each in ended if each.get("digest") == version.digest][-MAX_STEPS:]
    return [_step(version, started[each].parse(ToolStarted)) for each in ids if each in started]


def _step(version: Version, call: ToolStarted) -> str:
    return show({"action": call.name.removeprefix(f"{version.name}_"), "arguments": call.arguments})


async def _logged_call(log: Log, stream: str, call_id: str) -> tuple[int, ToolStarted, ToolCompleted]:
    """Return the latest call with this id, reading the stream from its end."""
    before_seq, completed = await log.head(stream) + 1, None
    while events := (await log.page(stream, before_seq=before_seq, skip=("message.delta",))).events:
        for event in reversed(events):
            if event.type == ToolCompleted.type and event.payload["call_id"] == call_id:
                completed = event.parse(ToolCompleted)
            elif completed and event.type == ToolStarted.type and event.payload["call_id"] == call_id:
                return event.seq_no, event.parse(ToolStarted), completed
        before_seq = events[0].seq_no
    raise NotFound("That session has no finished call with this id.")
