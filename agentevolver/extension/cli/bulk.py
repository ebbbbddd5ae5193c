"""`ext call --each`: one call for each file, with progress, written as JSON Lines or CSV."""

import asyncio
import csv
import glob
import json
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import typer

from agentevolver.capability import InvalidRequest, NotFound, TooLarge
from agentevolver.client import Client
from agentevolver.protocol import Envelope
from agentevolver.store import new_id
from agentevolver.terminal import ask, printable, remark
from agentevolver.tool import MAX_BATCH, ToolAnswer, ToolAnswers, ToolCompleted, ToolProgressed, batch_answers

Json = dict[str, Any]

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEGATIVE = re.compile(r"-[0-9][0-9.,]*([eE][-+]?[0-9]+)?")
"""A `Decimal` arrives as text, and a spreadsheet would leave it out of a sum if it were escaped."""


def expand(each: str, shared: Json, folder: Path, output: Path | None) -> list[Json]:
    """Return the arguments for each file but `output` that `NAME=GLOB` matches in the folder, by path."""
    name, _, pattern = each.partition("=")
    if not (name and pattern):
        raise typer.BadParameter(
            "Give an argument and a pattern, as in 'path=in/*.pdf'.", param_hint="--each"
        )
    if name in shared:
        raise typer.BadParameter(f"The arguments give {name} already.", param_hint="--each")
    found = [folder / path for path in glob.glob(pattern, root_dir=folder, recursive=True)]
    matched = {path.parent.resolve() / path.name for path in found if path.is_file()}
    files = sorted(matched - {output.parent.resolve() / output.name} if output else matched)
    if not files:
        raise NotFound(f"No file in {folder} matches {pattern}.")
    if len(files) > MAX_BATCH:
        raise TooLarge(f"{len(files):,} files match {pattern}, and a batch may have {MAX_BATCH:,}.")
    if outside := next((path for path in files if not path.is_relative_to(folder)), None):
        raise NotFound(f"{outside} is outside {folder}, so no tool can read it. Name its folder with -w.")
    return [{name: _sendable(path.relative_to(folder))} | shared for path in files]


def _sendable(path: Path) -> str:
    if (shown := bytes(path).decode(errors="backslashreplace")) != str(path):
        raise InvalidRequest(f"The name of {shown} is not UTF-8, so no tool can be given it. Rename it.")
    return shown


async def run_batch(
    client: Client, name: str, calls: list[Json], session_id: str
) -> tuple[str, list[ToolAnswer]]:
    """Return the summary and every answer. Ctrl-C stops the batch, and keeps the answers so far."""
    from agentevolver.session import recent_cursor

    call_id, loop, interrupted = new_id("c"), asyncio.get_running_loop(), asyncio.Event()

    async def follow(after_seq: int) -> Envelope:
        async with client.subscribe(session_id, after_seq) as events:
            async for event in events:
                if event.payload.get("call_id") != call_id:
                    continue
                if event.type == ToolCompleted.type:
                    return event
                if event.type == ToolProgressed.type:
                    _show(ToolProgressed.model_validate(event.payload))
                elif event.type == "approval.requested":
                    remark(f"{event.payload['prompt']} Answer in: agentevolver chat --resume {session_id}")
        raise NotFound("The session was deleted.")

    async def stop() -> None:
        await interrupted.wait()
        loop.remove_signal_handler(signal.SIGINT)  # A second one leaves at once.
        with suppress(NotFound):
            await client.call("tool.stop", call_id=call_id)

    following = asyncio.create_task(follow(await recent_cursor(client, session_id)))
    stopping = asyncio.create_task(stop())
    with suppress(RuntimeError):  # Only the main thread hears signals.
        loop.add_signal_handler(signal.SIGINT, interrupted.set)
    try:
        params = {"name": name, "calls": calls, "session_id": session_id, "call_id": call_id}
        batch = await ask(client, ToolAnswers, "tool.map", **params)
        if not batch.truncated:
            return batch.message, batch.results
        whole = ToolCompleted.model_validate(await client.payload(await following))
        return batch.message, list(batch_answers(whole, len(calls)))
    finally:
        loop.remove_signal_handler(signal.SIGINT)
        following.cancel()
        stopping.cancel()
        await asyncio.gather(following, stopping, return_exceptions=True)
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _show(progress: ToolProgressed) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{printable(progress.in_words())}", end="", file=sys.stderr, flush=True)
    else:
        remark(progress.in_words())


def write_lines(calls: Sequence[Json], answers: Sequence[ToolAnswer], file: TextIO) -> None:
    for arguments, answer in zip(calls, answers, strict=True):
        row = {"arguments": arguments, **answer.model_dump(exclude={"truncated"})}
        # A terminal obeys some characters that JSON leaves as they are.
        file.write(json.dumps(row, ensure_ascii=file.isatty()) + "\n")


def write_csv(calls: Sequence[Json], answers: Sequence[ToolAnswer], file: TextIO) -> None:
    """Write the arguments, a column for each field of the results, and `error`."""
    given = list(calls[0])
    results = [_fields(answer) for answer in answers]
    fields = list(dict.fromkeys(field for result in results for field in result))
    headings = [f"result.{field}" if field in (*given, "error") else field for field in fields]
    rows: list[list[Any]] = [
        [*arguments.values(), *map(result.get, fields), None if answer.success else answer.message]
        for arguments, answer, result in zip(calls, answers, results, strict=True)
    ]
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    for row in [[*given, *headings, "error"], *rows]:
        writer.writerow(_cell(value, shown=file.isatty()) for value in row)


def _fields(answer: ToolAnswer) -> Json:
    if not answer.success:
        return {}
    if isinstance(answer.data, dict):
        return answer.data
    return {"result": answer.message if answer.data is None and answer.message != "null" else answer.data}


def _cell(value: object, *, shown: bool) -> object:
    if isinstance(value, list | dict | bool):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    # A spreadsheet would run it, quoted or not.
    text = f"'{value}" if _FORMULA.match(value) and not _NEGATIVE.fullmatch(value) else value
    return printable(text) if shown else text
