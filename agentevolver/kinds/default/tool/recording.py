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
    MAX_NAME_BYTES,
    Json,
    RecordedCall,
    Recording,
    StoredFile,
    Version,
    canonical,
    clip,
    fingerprint,
    stored,
)
from agentevolver.event import timestamp
from agentevolver.store import now_ms
from agentevolver.workspace import EnvSecrets, Workspace

from ...runner import Answer

MAX_ARGUMENT_CHARS = 200_000
MAX_FILE_BYTES = 1_000_000
MAX_NAMES = 32


async def record(
    version: Version, arguments: Json, answer: Answer, ctx: Context, secrets: EnvSecrets
) -> Recording | None:
    """Return a call worth keeping: any answer of an effect-free tool, and any failure."""
    replayable = version.effect_free and answer.outcome in ("answered", "refused")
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
    files = await asyncio.to_thread(_copies, workspace, names) if names else {}
    result = clip(f"{answer.summary}\n{answer.trace}".strip(), 3000)
    whole = canonical([arguments, files, result])
    redactor = await secrets.redactor(ctx.workspace, changed=bool(files))
    if redactor.redact(whole) != whole:
        return None
    call = RecordedCall(
        **version.ref,
        recorded_call=fingerprint([version.digest, ctx.session_id, ctx.user.name, arguments, files]),
        session_id=ctx.session_id,
        call_id=ctx.call_id,
        outcome=answer.outcome,
        arguments=arguments,
        files=list(files),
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
    return {"answerer": version.digest, "outcome": answer.outcome, "answer": fingerprint(answer.value)}


def _names(value: Any) -> Iterator[str]:
    """Yield the strings in a value that could be relative paths."""
    match value:
        case str() if len(value.encode()) <= MAX_NAME_BYTES and value.isprintable():
            if not os.path.isabs(value) and ".." not in value.split("/"):
                yield os.path.normpath(value)
        case dict() | list():
            for item in value.values() if isinstance(value, dict) else value:
                yield from _names(item)


def _copies(workspace: Workspace, names: list[str]) -> dict[str, StoredFile]:
    copies, room = {}, MAX_FILE_BYTES
    for name in dict.fromkeys(names):
        with suppress(AgentEvolverError):
            data = workspace.read(name, max_bytes=room)
            copies[name], room = stored(data), room - len(data)
    return copies
