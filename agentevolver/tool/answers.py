"""Answering what sandboxed code asks through `tools`. Nothing that it sends is trusted."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any

from agentevolver.capability import AgentEvolverError, Context, TooLarge
from agentevolver.model import ToolCall
from agentevolver.sandbox import Serve
from agentevolver.store import Disconnected, new_id
from agentevolver.workspace import EnvSecrets

from .batch import map_tool, nested_call
from .callers import Caller
from .executor import Executor
from .progress import Progress
from .questions import Call, Map, Report, read_question
from .results import BatchItem

MAX_ASKED = 1000
"""How often one cell, call or action may use `tools.call` and `tools.map`."""
MAX_PROGRESS_CHARS = 200


@contextmanager
def serving(ctx: Context, uses: Collection[str] | None = None) -> Iterator[Serve]:
    """Yield what answers the code of the running call. Given `uses`, that code can call nothing else."""
    with closing(Progress(ctx)) as progress:
        yield _Questions(ctx, uses, progress).answer


class _Questions:
    def __init__(self, ctx: Context, uses: Collection[str] | None, progress: Progress) -> None:
        self._ctx = ctx
        self._uses = uses
        self._progress = progress
        self._below: Context | None = None
        self._asked = 0

    async def answer(self, sent: object) -> dict[str, Any]:
        try:
            question = read_question(sent)
            if isinstance(question, Report):
                return await self._report(question)
            self._asked += 1
            if self._asked > MAX_ASKED:
                raise TooLarge(f"Code may make {MAX_ASKED:,} calls one by one. For more, use tools.map.")
            self._below = self._below or Caller.running(self._ctx, self._uses).below(self._ctx)
            return await _run(question, self._below)
        except Disconnected:
            raise
        except AgentEvolverError as error:
            return {"error": error.message}

    async def _report(self, report: Report) -> dict[str, Any]:
        redactor = await self._ctx.require(EnvSecrets).redactor(self._ctx.workspace, changed=False)
        message = redactor.redact(report.message)[:MAX_PROGRESS_CHARS]
        self._progress.report(report.done, report.total, message)
        return {"data": None}


async def _run(question: Call | Map, ctx: Context) -> dict[str, Any]:
    executor = ctx.require(Executor)
    if isinstance(question, Call):
        call = ToolCall(id=new_id("c"), name=question.name, arguments=question.arguments)
        return BatchItem.of(await nested_call(executor, call, ctx)).for_code()
    result = await map_tool(executor, question.name, question.calls, ctx)
    if result.data is None:
        return {"error": result.message}
    return {"results": [BatchItem(**each).for_code() for each in result.data["results"]]}
