"""Logging changes to the briefings and the tools, so that each request begins with the one before."""

from collections.abc import Sequence
from contextlib import suppress

from agentevolver.capability import AgentEvolverError
from agentevolver.config import REDACTED
from agentevolver.event import encode
from agentevolver.model import Stop, ToolSchema
from agentevolver.tool import Executor, Handle

from .events import PromptFixed, PromptUpdated
from .offering import schemas, with_call_tool
from .prompt import FixedPrompt
from .run import Run
from .types import Agent


async def current_prompt(run: Run, executor: Executor, offered: Sequence[Handle]) -> FixedPrompt:
    """Return what the next request begins with, having logged whatever the model has yet to be told."""
    history = run.history
    tools = schemas(offered, run.agent.deferred_tools, history.wanted_tools)
    prompt = history.prompt
    if prompt is not None and prompt.fixed.model == run.model.id:
        paused = history.last_reply is not None and history.last_reply.stop is Stop.PAUSE
        # A paused reply must go back with nothing after it. Schemas are kept, so they compare by identity.
        if tools == prompt.compared or (paused and prompt.compared is not None):
            return prompt
    if event := await _change(run, executor, tools):
        told = [event.text] if isinstance(event, PromptUpdated) else event.paragraphs
        masked = event.masked or any(REDACTED in text for text in told)
        run.journal.post(event.model_copy(update={"masked": masked}))
        await run.catch_up()
    assert history.prompt is not None
    history.prompt.compared = tools
    return history.prompt


async def _change(
    run: Run, executor: Executor, tools: list[ToolSchema]
) -> PromptFixed | PromptUpdated | None:
    prompt, paragraphs = run.history.prompt, await run.paragraphs()
    now = _as_logged(run, paragraphs, tools)
    if prompt is None or not prompt.can_become(now):
        if _needs_no_call_tool(run.agent, tools):
            return now
        return now.model_copy(update={"tools": with_call_tool(now.tools)})
    # A source lists only so many tools. One that has made way for another can still be called.
    unlisted = []
    for name in sorted(prompt.tools.keys() - {tool.name for tool in tools}):
        with suppress(AgentEvolverError):
            tool = await executor.tools.get(name, run.ctx.providing(run))
            unlisted += schemas([tool], (), ())
    if unlisted:
        now = _as_logged(run, paragraphs, [*tools, *unlisted])
    return prompt.update_to(now.paragraphs, now.tools)


def _needs_no_call_tool(agent: Agent, tools: Sequence[ToolSchema]) -> bool:
    """Whether there is no tool, or a small model has all that its agent names. One more would distract it."""
    named, given = agent.tool_names, {tool.name for tool in tools}
    return not given or (agent.short_prompt and named is not None and given.issuperset(named))


def _as_logged(run: Run, paragraphs: Sequence[str], tools: Sequence[ToolSchema]) -> PromptFixed:
    """Mask them as the log would, or a secret in one would look like a change at every task."""
    now = PromptFixed(agent=run.agent.name, model=run.model.id, paragraphs=(*paragraphs,), tools=(*tools,))
    return PromptFixed.model_validate_json(encode(now, run.journal.log.redactor_of(run.journal.task_id)))
