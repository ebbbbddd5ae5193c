"""Schedules, from a conversation. Nothing starts or is erased until a person has allowed it."""

import json
from typing import Any, ClassVar, Literal

from pydantic import Field, ValidationError

from agentevolver.approval import Approvals
from agentevolver.capability import Context, InvalidRequest, NotFound, Response, describe_invalid
from agentevolver.channel import chat_of
from agentevolver.event import Log
from agentevolver.session import SCHEDULED
from agentevolver.store import now_ms
from agentevolver.tool import Tool, Tools

from ..checks import Checks
from ..overview import list_schedules
from ..pruning import Pruning
from ..results import ScheduleInfo
from ..server import Schedules
from ..tables import require_free_name
from ..times import in_words, local_zone, next_in_words
from ..types import Definition

MAX_LISTED = 100
_LISTED = {"schedule_id", "name", "owner", "when", "next_at", "tool", "paused_reason", "delivery_error"}
_RESULTS = {
    "always": "Each result goes",
    "failure": "Failures go",
    "changed": "Changed results and failures go",
}


class _SchedulingTool(Tool):
    writes_workspace: ClassVar[bool] = False

    async def is_available(self, ctx: Context) -> bool:
        schedules = ctx.optional(Schedules)
        return bool(schedules and schedules.kept_by_a_gateway and ctx.task_id and ctx.source != SCHEDULED)


class ScheduleTool(_SchedulingTool):
    name: str = Field(default="schedule")
    description: str = Field(
        default="Have work run later or again and again, in this workspace, once the user agrees. "
        "Prefer `tool` to `content`: it costs no tokens. Give one of `cron`, `every_s` and `at`."
    )
    mutates: bool = Field(default=True)
    repeatable: ClassVar[bool] = True

    async def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str:
        definition, own_chat = await _proposed(arguments, ctx)
        await _refuse_a_draft(definition, ctx)
        checked = await ctx.require(Checks).checked(definition, ctx.user, own_chat=own_chat)
        await ctx.require(Log).store.read(lambda tx: require_free_name(tx, ctx.user.name, checked.name))
        return _question(checked, own_chat)

    async def __call__(
        self,
        name: str,
        cron: str | None = None,
        timezone: str | None = None,
        every_s: float | None = None,
        at: str | None = None,
        tool: str | None = None,
        arguments: dict[str, Any] | None = None,
        content: str | None = None,
        repair: bool = False,
        deliver: Literal["always", "failure", "changed"] = "always",
        deliver_to: str | None = None,
        allow_hosts: list[str] | None = None,
        *,
        ctx: Context,
    ) -> Response:
        """
        Args:
            cron: Five fields, such as `0 8 * * MON-FRI`.
            timezone: The user's, such as Europe/Berlin. Default: the server's.
            at: One time, in ISO 8601.
            content: A request for an agent, who will know nothing of this conversation.
            repair: If the tool crashes, have an agent propose a fix.
            deliver_to: Such as `email:kim@example.com`. Default: this chat, if it is in a chat app.
            allow_hosts: Hosts that a run may reach without asking.
        """
        given: dict[str, Any] = {
            "name": name,
            "cron": cron,
            "timezone": timezone,
            "every_s": every_s,
            "at": at,
        }
        given |= {"tool": tool, "arguments": arguments, "content": content, "repair": repair}
        given |= {"deliver": deliver, "deliver_to": deliver_to, "allow_hosts": allow_hosts}
        definition, own_chat = await _proposed(given, ctx)
        key = f"{ctx.task_id}/{ctx.call_id}/{name}"
        saved = await ctx.require(Schedules).create(ctx.user, definition, key=key, own_chat=own_chat)
        results = "" if saved.delivery else " Its results are on the dashboard's Schedules page."
        return Response(
            message=f"Scheduled as {saved.schedule_id}. {saved.when}, first at {saved.next_at}.{results}",
            data={"schedule_id": saved.schedule_id, "next_at": saved.next_at},
        )


class ListSchedulesTool(_SchedulingTool):
    name: str = Field(default="list_schedules")
    description: str = Field(default="List the user's schedules, and how each last ran.")
    mutates: bool = Field(default=False)

    async def __call__(self, ctx: Context) -> Response:
        shown = dict.fromkeys(_LISTED, True) | {"last_run": {"due_at", "status"}}
        return Response(
            data=[each.model_dump(include=shown, exclude_none=True) for each in await _listed(ctx)]
        )


class ChangeScheduleTool(_SchedulingTool):
    name: str = Field(default="change_schedule")
    description: str = Field(default="Pause, resume or delete a schedule.")
    mutates: bool = Field(default=True)

    async def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str:
        definition = (await ctx.require(Schedules).get(arguments["schedule_id"], ctx.user)).definition
        action, name = arguments["action"], _quoted(definition.name)
        return f"This will {action} the schedule {name}. {in_words(definition)}."

    async def __call__(
        self, schedule_id: str, action: Literal["pause", "resume", "delete"], ctx: Context
    ) -> Response:
        if action == "delete":
            await ctx.require(Pruning).delete(ctx.user, schedule_id)
        else:
            await ctx.require(Schedules).pause(ctx.user, schedule_id, action == "pause")
        return Response(message=f"It is {action}d.")


async def _proposed(arguments: dict[str, Any], ctx: Context) -> tuple[Definition, bool]:
    """Return what the arguments define, and whether it delivers to this conversation's own chat."""
    fields = {name: value for name, value in arguments.items() if value is not None}
    when, target = fields.pop("deliver"), fields.pop("deliver_to", None)
    own_chat = await ctx.require(Log).store.read(lambda tx: chat_of(tx, ctx.session_id or ""))
    chat = tuple(target.partition(":")[::2]) if target else own_chat
    fields |= {"session_id": ctx.session_id, "mode": await ctx.require(Approvals).modes.get(ctx.session_id)}
    fields |= {"delivery": chat and {"channel": chat[0], "chat": chat[1], "when": when}}
    fields["timezone"] = fields.get("timezone") or local_zone()
    try:
        return Definition.model_validate(fields), chat == own_chat
    except ValidationError as error:
        raise InvalidRequest(describe_invalid(error)) from None


async def _refuse_a_draft(definition: Definition, ctx: Context) -> None:
    if definition.tool is None:
        return
    # Also holds an agent to its own tools: a schedule is no way to one that it may not call.
    tool = await ctx.require(Tools).get(definition.tool, ctx)
    if tool.source == "draft":
        raise NotFound(f"This version of {tool.name} answers only here. An operator must promote it first.")


async def _listed(ctx: Context) -> list[ScheduleInfo]:
    return (
        await ctx.require(Log).store.read(lambda tx: list_schedules(tx, ctx.user, None, MAX_LISTED))
    ).schedules


def _question(definition: Definition, own_chat: bool) -> str:
    work = f"call {definition.tool}, with no model" if definition.tool else "give an agent this request"
    lines = [f"The schedule {_quoted(definition.name)} will {work}.", f"{in_words(definition)}."]
    if not definition.at:
        lines.append(f"It runs first {next_in_words(definition, now_ms())}.")
    if delivery := definition.delivery:
        lines.append(f"{_RESULTS[delivery.when]} to {'this chat' if own_chat else delivery.target}.")
    if definition.allow_hosts:
        lines.append(f"It may reach {', '.join(definition.allow_hosts)} without asking.")
    if definition.repair:
        lines.append("If the tool crashes, an agent is asked to repair it.")
    return " ".join(lines)


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
