"""Making a real call fit to be run again elsewhere."""

import asyncio
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from agentevolver.capability import AgentEvolverError, Context
from agentevolver.component import (
    MAX_ALL_FILES_BYTES,
    MAX_CASE_FILE_BYTES,
    MAX_NAME_BYTES,
    CaseFiles,
    Json,
    RecordedCall,
    Recording,
    Version,
    canonical,
    clip,
    fingerprint,
    is_printable_name,
)
from agentevolver.event import RUNTIME_STREAM, timestamp
from agentevolver.store import now_ms
from agentevolver.workspace import EnvSecrets, Workspace

from ...answers import Answer

MAX_ARGUMENT_CHARS = 200_000
MAX_ANSWERED_BYTES = 10_000_000
"""For the files of a call that went well. There are many such calls, and each waits for the copy."""
MAX_NAMES = 32


def is_replayable(version: Version, answer: Answer) -> bool:
    return (version.effect_free or bool(version.grants.hosts)) and answer.outcome in ("answered", "refused")


async def record(
    version: Version,
    arguments: Json,
    answer: Answer,
    ctx: Context,
    secrets: EnvSecrets,
    case_files: CaseFiles,
) -> Recording | None:
    """Return a call worth keeping: any answer that can be replayed without an effect, and any failure."""
    replayable = is_replayable(version, answer)
    if answer.success and not replayable:
        return None
    workspace = ctx.require(Workspace)
    try:
        text = canonical(arguments)
    except AgentEvolverError:
        return None
    if len(text) > MAX_ARGUMENT_CHARS:
        return None
    if '"/' in text:
        text = text.replace(f'"{json.dumps(str(workspace.root), ensure_ascii=False)[1:-1]}/', '"')
    arguments = json.loads(text)
    names = [
        name for name in islice(_names(arguments), MAX_NAMES) if os.path.isfile(f"{ctx.workspace}/{name}")
    ]
    room = MAX_ANSWERED_BYTES if answer.success else MAX_ALL_FILES_BYTES
    copies = await asyncio.to_thread(_copies, workspace, names, room) if names else {}
    result = clip(f"{answer.summary}\n{answer.trace}".strip(), 3000)
    whole = canonical([arguments, names, result, _exchanges(answer)])
    redactor = await secrets.redactor(ctx.workspace, changed=bool(copies))
    if redactor.redact(whole) != whole:
        return None
    leaks = await asyncio.to_thread(redactor.finds_secret_in, *copies.values()) if copies else False
    if leaks:
        return None
    files = {}
    for name, data in copies.items():
        with suppress(AgentEvolverError):
            files[name] = await case_files.put(data, ctx.user.name, ctx.session_id or RUNTIME_STREAM)
    call = RecordedCall(
        **version.ref,
        recorded_call=fingerprint([version.digest, ctx.session_id, ctx.user.name, arguments, files]),
        session_id=ctx.session_id,
        call_id=ctx.call_id,
        outcome=answer.outcome,
        arguments=arguments,
        files=list(files),
        omitted_files=sorted({*names} - files.keys()),
        requests=answer.requests.lines(),
        result=result,
        kept=False,
        at=timestamp(now_ms()),
    )
    body = {"arguments": arguments, "files": files, **_answered_by(version, answer)}
    return Recording(call, ctx.user.name, now_ms(), body, replayable)


def kept(recording: Recording, predecessor: Version, answer: Answer) -> Recording:
    """Return a crashing call as one that every later version must survive, as its predecessor did."""
    return replace(
        recording,
        call=recording.call.model_copy(update={"kept": True}),
        body=recording.body | _answered_by(predecessor, answer),
        replayable=True,
    )


def _answered_by(version: Version, answer: Answer) -> Json:
    return {
        "answerer": version.digest,
        "outcome": answer.outcome,
        "answer": fingerprint(answer.value),
        "exchanges": _exchanges(answer),
    }


def _exchanges(answer: Answer) -> list[Json]:
    return [each.model_dump() for each in answer.requests.exchanges]


def _names(value: Any) -> Iterator[str]:
    """Yield the strings in a value that could be relative paths."""
    match value:
        case str() if len(value.encode()) <= MAX_NAME_BYTES and is_printable_name(value):
            if not os.path.isabs(value) and ".." not in value.split("/"):
                yield os.path.normpath(value)
        case dict() | list():
            for item in value.values() if isinstance(value, dict) else value:
                yield from _names(item)


def _copies(workspace: Workspace, names: list[str], room: int) -> dict[str, bytes]:
    copies = {}
    for name in dict.fromkeys(names):
        with suppress(AgentEvolverError):
            data = workspace.read(name, max_bytes=min(room, MAX_CASE_FILE_BYTES))
            copies[name], room = data, room - len(data)
    return copies
