"""Calling any version of a tool, for an operator to see what it does."""

from agentevolver.capability import Unavailable
from agentevolver.component import (
    Broken,
    Case,
    CaseFiles,
    Json,
    StoredFile,
    Version,
    canonical,
    clip,
)
from agentevolver.kinds import ToolRunner, answers_of, as_case_keys, check_http, held_back

from .results import TryResult

MAX_TRIED_BYTES = 250_000
MAX_MESSAGE_CHARS = 16_000


async def try_version(
    runner: ToolRunner,
    version: Version,
    arguments: Json,
    given: dict[str, StoredFile],
    files: CaseFiles,
    http: list[Json],
) -> TryResult:
    """Call a version in a scratch workspace. Return its answer, and the case that would expect it."""
    canonical([arguments, http])
    check_http({"http": http})
    answers = answers_of(Case("", {"http": http})) if http else None
    contents = await files.read(given)
    timeout_s = runner.settings.call_timeout_s
    try:
        async with runner.scratch(offline=False) as scratch:
            answer = await scratch.run(
                version, arguments, timeout_s=timeout_s, files=contents, answers=answers, sends="reads"
            )
    except Broken as error:
        raise Unavailable(str(error)) from None
    case: Json = {
        "arguments": arguments,
        **({"files": given} if given else {}),
        **as_case_keys(answer.requests),
    }
    held = held_back(answer.requests)
    case |= {"expect": answer.data} if answer.success else {"expect_failure": True}
    fits = len(canonical(case).encode()) <= MAX_TRIED_BYTES
    return TryResult(
        outcome=answer.outcome,
        success=answer.success,
        message=clip(
            "\n".join(filter(None, (held, answer.message, answer.trace))).strip(), MAX_MESSAGE_CHARS
        ),
        data=answer.data if fits else None,
        case=case if fits and answer.outcome != "blocked" and not held else None,
        requests=answer.requests.lines(),
    )
