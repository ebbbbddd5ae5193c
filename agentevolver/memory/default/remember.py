"""The tool by which an agent adds to its memory, corrects it, or forgets."""

from datetime import timedelta
from typing import ClassVar

from pydantic import Field

from agentevolver.capability import Context, InvalidRequest, Response
from agentevolver.tool import Tool

from ..page import today
from ..server import Memories
from ..types import MAX_FACT_CHARS, Fact

MAX_DAYS = 36_500


class RememberTool(Tool):
    name: str = Field(default="remember")
    description: str = Field(
        default="Keep a fact for later sessions. `replaces` quotes one to drop. "
        "`project`: true if it holds only in this project."
    )
    mutates: bool = Field(default=True)
    writes_workspace = False
    repeatable: ClassVar[bool] = True

    async def is_available(self, ctx: Context) -> bool:
        memories = ctx.optional(Memories)
        return memories is not None and bool(memories.stores(ctx))

    async def __call__(
        self,
        fact: str,
        replaces: str | None = None,
        days: int | None = None,
        project: bool | None = None,
        *,
        ctx: Context,
    ) -> Response:
        memories = ctx.require(Memories)
        if len(fact) > MAX_FACT_CHARS or not (fact.strip() or replaces):
            raise InvalidRequest(f"A fact is one line of 1 to {MAX_FACT_CHARS:,} characters.")
        if days is not None and not 0 < days <= MAX_DAYS:
            raise InvalidRequest(f"`days` is from 1 to {MAX_DAYS:,}. Leave it out to keep the fact.")
        if replaces and not await memories.has_line(replaces, ctx):
            raise InvalidRequest("`replaces` must quote one line of your memory. Nothing was changed.")
        until = today() + timedelta(days) if days else None
        await memories.add([Fact(fact, replaces or "", until, about_project=project)], ctx)
        return Response(message="Remembered." if fact.strip() else "Forgotten.")
