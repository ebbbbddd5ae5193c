"""One request to a child, and its untrusted reply."""

import asyncio
import json
from typing import Any

from agentevolver.capability import InvalidRequest

from .process import Child, describe_exit
from .types import MIB, CommandResult, Fault, ResourceLimits, Serve

MAX_DEPTH = 48
"""With an event's envelope around it, a reply still fits the 64 levels of a protocol frame."""
_MAX_ERROR_CHARS = 2000
_QUESTION = b'{"question":'


def encode(request: Any, **envelope: Any) -> bytes:
    try:
        return json.dumps({"request": request, **envelope}).encode() + b"\n"
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"The request is not JSON: {error}") from None


async def exchange(
    child: Child,
    message: bytes,
    limits: ResourceLimits,
    timeout_s: float,
    *,
    last: bool,
    serve: Serve | None = None,
) -> Any:
    """Return the reply's value or raise `Fault`. After a `last` one the child is confirmed gone.

    Before it replies the child may write `{"question": …}` lines, each of which gets an `{"answer": …}`
    from `serve`, or null without one. The time that those take is not counted against the child.
    """
    child.watch()
    try:
        async with asyncio.timeout(timeout_s) as clock:
            line = await child.round_trip(message, limits.reply_bytes)
            while line and line.startswith(_QUESTION) and len(line) <= limits.reply_bytes:
                answer = await _answer(line, child, serve, clock) if serve else None
                line = await child.round_trip(
                    json.dumps({"answer": answer}).encode() + b"\n", limits.reply_bytes
                )
            if line and len(line) > limits.reply_bytes:
                outcome = await child.stop()
                raise Fault(
                    "flood", f"Its answer was larger than {limits.reply_bytes:,} bytes.", outcome.output
                )
            if line is None or last:
                await child.ended.wait()
    except TimeoutError:
        raise _fault(await child.stop("timeout"), limits, timeout_s) from None
    except BaseException:
        child.halt()
        raise
    if child.ended.is_set() and (line is None or child.outcome().fault):
        raise _fault(child.outcome(), limits, timeout_s)
    return _decode(line or b"", child, limits)


async def _answer(line: bytes, child: Child, serve: Serve, clock: asyncio.Timeout) -> Any:
    """Serve one question with the child's clock stopped. If the child ends, so does the work for it."""
    try:
        question = _checked(json.loads(line), MAX_DEPTH + 1)["question"]
    except (ValueError, RecursionError):
        question = None
    now = asyncio.get_running_loop().time
    left_s = (clock.when() or 0) - now()
    clock.reschedule(None)
    serving, ending = asyncio.ensure_future(serve(question)), asyncio.create_task(child.ended.wait())
    try:
        await asyncio.wait([serving, ending], return_when=asyncio.FIRST_COMPLETED)
    finally:
        serving.cancel()
        ending.cancel()
        await asyncio.wait([serving, ending])
    clock.reschedule(now() + left_s)
    return None if serving.cancelled() else serving.result()


def _decode(line: bytes, child: Child, limits: ResourceLimits) -> Any:
    try:
        reply = _checked(json.loads(line), MAX_DEPTH + 1)
    except (ValueError, RecursionError) as error:
        reply = {"error": f"Its answer is not usable JSON: {error}"}
    match reply:
        case {"value": value}:
            return value
        case {"memory": True}:
            raise Fault("memory", _out_of_memory(limits), child.output.take())
        case {"error": str(message)}:
            raise Fault("error", message[:_MAX_ERROR_CHARS], child.output.take())
    raise Fault("error", "Its answer was not a reply.", child.output.take())


def _checked(value: Any, depth: int) -> Any:
    """Return `value` with any lone surrogate replaced. Raises `ValueError` for what JSON cannot carry on."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, float) and value - value != 0:
        raise ValueError("it holds NaN or infinity")
    if not isinstance(value, list | dict):
        return value
    if depth == 0:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, list):
        return [_checked(item, depth - 1) for item in value]
    return {_checked(key, 0): _checked(item, depth - 1) for key, item in value.items()}


def _fault(outcome: CommandResult, limits: ResourceLimits, timeout_s: float) -> Fault:
    return Fault(outcome.fault or "death", explain(outcome, limits, timeout_s), outcome.output)


def explain(outcome: CommandResult, limits: ResourceLimits, timeout_s: float) -> str:
    """Say in a sentence why a process ended."""
    match outcome.fault:
        case "timeout":
            return f"It timed out after {timeout_s:g} s and was stopped."
        case "memory":
            return _out_of_memory(limits)
        case "processes":
            return f"It started more than {limits.processes} processes and was stopped."
        case "flood":
            return f"It printed more than {limits.output_bytes:,} bytes of output and was stopped."
    return f"The process {describe_exit(outcome.exit_code)}."


def _out_of_memory(limits: ResourceLimits) -> str:
    return f"It needed more than {limits.memory_bytes // MIB} MiB of memory."
